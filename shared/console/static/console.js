// @ts-check
// What every page gets. Pages are drawn by the server and their forms are plain forms; this adds to them.

import { all, one } from "./dom.js";
import "./download.js";
import "./form.js";
import "./live.js";
import "./schema.js";

// Reloading the answer to a form must not send it again: that would rotate a secret twice.
if ("posted" in document.body.dataset) history.replaceState(null, "", location.href);

/** Asks the question that a form carries. @param {string} question @param {string} verb @returns {Promise<boolean>} */
function ask(question, verb) {
  const dialog = one(document, "#confirm", HTMLDialogElement);
  one(dialog, "#question", HTMLElement).textContent = question;
  one(dialog, "[value=yes]", HTMLElement).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    // The event comes a frame late, so one that finds the dialog open belongs to the question before.
    dialog.onclose = () => {
      if (!dialog.open) resolve(dialog.returnValue === "yes");
    };
  });
}

/** @type {WeakSet<HTMLFormElement>} */
const confirmed = new WeakSet();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy) {
    event.preventDefault(); // A double click sends once.
  } else if (form.dataset.confirm && !confirmed.delete(form)) {
    event.preventDefault();
    if (await ask(form.dataset.confirm, event.submitter?.textContent ?? "Yes")) {
      confirmed.add(form);
      form.requestSubmit(event.submitter);
    }
  } else {
    form.ariaBusy = "true";
  }
});

// The server turns a form down if another tab has signed in to another workspace meanwhile.
document.addEventListener("formdata", (event) => {
  const posts = event.target instanceof HTMLFormElement && event.target.method === "post";
  if (posts) event.formData.set("drawnFor", document.body.dataset.workspace ?? "");
});

addEventListener("pageshow", () => all(document, "[aria-busy]", HTMLElement).forEach((busy) => (busy.ariaBusy = null)));

for (const button of all(document, "[data-copy]", HTMLElement)) {
  const source = one(document, `#${button.dataset.copy}`, HTMLElement);
  button.hidden = !isSecureContext; // Over plain http a page has no clipboard.
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  });
}
