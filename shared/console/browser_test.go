//go:build browser

package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/console"
	"github.com/oncue-chat/oncue/shared/wire"
)

// TestBrowserDrawsEveryPage also saves a screenshot of each, if SCREENSHOTS names a folder.
func TestBrowserDrawsEveryPage(t *testing.T) {
	folder, taint := os.Getenv("SCREENSHOTS"), markup+strings.Repeat("w", 120)
	if folder != "" {
		taint = ""
	}
	sh := newSite(t).busyShop(taint)
	b := sh.tab()
	visit := func(name, path string) {
		b.open(path)
		b.sees()
		for _, look := range []struct {
			name, scheme string
			width        int64
		}{{"phone", "light", 375}, {"dark", "dark", 1280}, {"light", "light", 1280}} {
			b.do("resize", chromedp.EmulateViewport(look.width, 860))
			if over := eval[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
				t.Errorf("%s is %d px too wide at %d px", path, over, look.width)
			}
			if folder != "" {
				must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}}))
				b.do("resize", chromedp.EmulateViewport(look.width, eval[int64](b, "document.documentElement.scrollHeight")))
				check(os.WriteFile(filepath.Join(folder, look.name+strings.ReplaceAll(name, "/", "-")+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o600))
			}
		}
	}
	visitAll := func(role wire.Role) {
		for _, route := range console.Routes(sh.Workspaces) {
			if route.Role == role && filepath.Ext(route.Path) == "" {
				visit(route.Path, sh.address(route))
			}
		}
	}
	visitAll(wire.RoleAdmin)
	visitAll("")
	b.signIn(rootKey)
	visitAll(wire.RoleRoot)
	b.signIn(sh.emptyShop(taint).key)
	b.do("use a phone", chromedp.EmulateViewport(375, 860))
	b.click("[popovertarget]")
	b.follow(`#menu [href$="/inbox"]`)
	b.sees("There is nobody to chat with yet")
	visit("/first-run", "")
	visit("/no-tools", "/tools")
	visit("/not-found", "/nowhere")
}

func TestBrowserSavesAnUntouchedFormUnchanged(t *testing.T) {
	sh := newSite(t).shop(markup)
	w := sh.Workspaces
	put(sh, w.Models, "spare", `{"provider":"anthropic","model":"m","baseUrl":"https://models.example","apiKey":"sk","timeoutSeconds":9,"maxTokens":300}`)
	put(sh, w.Events, "viewed", `{"description":"a\nb","behavior":"RECORD","cooldownSeconds":5,"enabled":false,"parameters":{"properties":{"2":{"type":"number","minimum":0.10},"1":{"type":"boolean"}},"type":"object"}}`)
	put(sh, w.Personas, "luna", `{"name":"Luna~","instructions":"\n One\n\nTwo~\n","model":"main","fallbackModel":"spare","tools":["send_gift","launch"],"assets":["selfie"],"fallbackText":"Sorry","quietSeconds":2,"memory":true}`)
	put(sh, w.Tools, "send_gift", `{"name":"Gift","description":"d","delivery":["MESSAGE","CALLBACK"],"url":"/g","statusUrl":"/s","timeoutSeconds":3,"sampleResult":{"status":"FAILED","data":1.0},
		"parameters":{"type":"object","properties":{"n":{"anyOf":[{"const":9007199254740993},{"type":"null"}]}}},
		"conditions":{"when":"w","maxPerTurn":2,"rule":"true &&\n true","cooldownSeconds":7,"budget":{"argument":"n","perUserPerDay":0.10},"confirm":true}}`)
	check(w.Tools.Delete(sh.ctx, sh.by, "launch")) // The persona still lists it.
	stored := func() string {
		c := must(w.Fresh(sh.ctx, sh.by.Workspace))
		spare := must(c.Endpoint("spare"))
		return fmt.Sprint(spare) + string(must(json.Marshal([]any{c.Events["viewed"].Event, c.Personas["luna"], c.Tools["send_gift"].Tool, c.Assets["selfie"], c.Settings})))
	}
	before, b := stored(), sh.tab()
	for _, path := range []string{"/models/spare", "/events/viewed", "/personas/luna", "/tools/send_gift", "/assets/selfie", "/settings"} {
		b.open(path)
		b.submit("save")
		if b.sees("Saved."); stored() != before {
			t.Fatalf("saving %s made\n%s\nof\n%s", path, stored(), before)
		}
	}
}

func TestBrowserEditsParametersWithoutHarm(t *testing.T) {
	sh := newSite(t).shop("")
	b := sh.tab()
	withSchema := func(schema string) {
		put(sh, sh.Workspaces.Events, "e", `{"parameters":`+schema+`}`)
		b.open("/events/e")
	}
	withSchema(`{"type":"object","additionalProperties":true,"properties":{"2":{"type":"integer","maximum":9007199254740993},"__proto__":{"type":"number","enum":[0.10,1e3]}},"required":["__proto__","2"]}`)
	b.write("[data-part=description]", `a "count"`)
	b.click("[data-add]")
	b.write(".parameter:last-child [data-part=name]", "2")
	if eval[bool](b, `document.querySelector(".parameter").closest("form").checkValidity()`) {
		t.Error("two parameters may have one name")
	}
	b.write(".parameter:last-child [data-part=name]", "gift")
	b.write(".parameter:last-child [data-part=enum]", "rose, boat")
	b.submit("save")
	equalJSON(t, must(sh.Workspaces.Events.Get(sh.ctx, sh.by, "e")).Parameters, `{"type":"object","additionalProperties":true,"properties":{
		"2":{"type":"integer","description":"a \"count\"","maximum":9007199254740993},"__proto__":{"type":"number","enum":[0.10,1e3]},
		"gift":{"type":"string","enum":["rose","boat"]}},"required":["__proto__","2"]}`)

	for _, property := range []string{
		`{"type":"array"}`, `{"type":["string","null"]}`, `true`, `{"type":"string","pattern":"^a"}`, `{"type":"string","enum":["a,b"]}`,
		`{"type":"string","enum":[1]}`, `{"type":"string","description":"two\nlines"}`, `{"type":"string","minimum":1}`,
	} {
		withSchema(`{"type":"object","properties":{"p":` + property + `}}`)
		if b.click("[data-view=fields]"); b.visible("[data-editor]") || !b.visible("[data-beyond]") || !b.visible("[name=parameters]") {
			t.Errorf("the field editor took %s", property)
		}
	}
}

func TestBrowserOffersOnlyToolsThatCanWork(t *testing.T) {
	sh := newSite(t).shop("")
	b := sh.tab()
	b.open("/new/tool")
	b.fill("code", "balance", "name", "Balance", "url", "/balance", "statusUrl", "/status")
	b.click(`[name="conditions.confirm"]`)
	if b.click("[value=MESSAGE]"); b.visible("[name=url]") {
		t.Error("a MESSAGE tool is offered a URL")
	}
	if b.click("[value=QUERY]"); b.visible("[value=MESSAGE]") {
		t.Error("a QUERY is offered MESSAGE")
	}
	b.submit("save")
	equalJSON(t, must(sh.Workspaces.Tools.Get(sh.ctx, sh.by, "balance")), `{"code":"balance","name":"Balance","kind":"QUERY","delivery":["CALLBACK"],"url":"/balance","timeoutSeconds":10,"enabled":true}`)

	b.open("/tools/balance")
	b.click("[value=delete]")
	b.click("dialog[open] [value=no]")
	b.open("/tools/balance") // There is a tool to delete only if cancelling kept it.
	// The question is asked again before the dialog has told of its closing.
	b.attempt("cancel and ask again", func(ctx context.Context) error {
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`new Promise((closed) => {
			document.querySelector("dialog").addEventListener("close", () => closed(true));
			for (const button of ["[value=delete]", "dialog [value=no]", "[value=delete]"]) document.querySelector(button).click();
		})`, chromedp.EvalAwaitPromise))
		return err
	})
	b.follow("dialog[open] [value=yes]")
	b.sees("Deleted the tool balance")
}

func TestBrowserFollowsAChatWhileSomebodyTypes(t *testing.T) {
	sh := newSite(t).shop(markup)
	b := sh.tab()
	b.open("/inbox")
	b.fill("text", "half a thought")
	sh.say("tester", "A rocket, please")
	b.sees("Asks the user")
	if draft := eval[string](b, `document.querySelector("[name=text]").value`); draft != "half a thought" {
		t.Errorf("the draft became %q", draft)
	}
	b.submit("approve")
	b.sees(`"simulated": true`)
}

func TestBrowserJoinsTheParts(t *testing.T) {
	const lines = 1100
	sh, folder := newSite(t).shop(""), t.TempDir()
	sh.importLines(lines)
	b := sh.tab()
	b.open("/user?userId=" + sh.user)
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder, EventsEnabled: new(true),
	}))
	b.attempt("download", func(ctx context.Context) error {
		progress := chromedp.BrowserEvents(ctx, browser.DownloadProgress)
		b.click("[data-download]")
		for p, err := range progress {
			if err != nil || p.State == browser.DownloadProgressStateCompleted {
				return err
			}
		}
		return nil
	})
	if got := strings.Count(string(must(os.ReadFile(filepath.Join(folder, "user.jsonl")))), `"input":{`); got != lines {
		t.Errorf("the file holds %d of %d lines", got, lines)
	}
}

func TestBrowserKeepsAnOldTabOutOfTheNextWorkspace(t *testing.T) {
	s := newSite(t)
	staging, production := s.shop(""), s.shop("")
	b := staging.tab()
	b.open("/callbacks/tool")
	must(chromedp.Run(b.ctx, chromedp.Evaluate[int](
		fmt.Sprintf(`fetch("/console/sign-in", {method: "POST", body: new URLSearchParams({do: "sign-in", key: %q})}).then((a) => a.status)`, production.key),
		chromedp.EvalAwaitPromise)))
	b.submit("pause")
	if b.sees("That page was of another workspace"); must(s.Workspaces.Callback(production.ctx, production.by, wire.ToolCallback)).Paused {
		t.Error("it paused the other workspace")
	}
}
