//go:build browser

package console_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/oncue-chat/oncue/shared/console"
)

// A tab is a real browser at one console. A script's error or a breach of the CSP fails its test.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func newTab(t *testing.T, server string) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 860),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, end := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			// The browser also logs each 4xx, which is how a refused form comes back.
			refused := m.Source == "network" && strings.Contains(m.Text, "status of 4") && !strings.Contains(m.URL, "/static/")
			if err == nil && !refused && (m.IsException() || m.Type == chromedp.ConsoleError) {
				t.Errorf("%s: %s", m.URL, m)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); quit(); end(); <-heard })
	return &tab{t, ctx, server + console.Path}
}

// tab signs in to the shop.
func (s *shop) tab() *tab {
	server := httptest.NewServer(s.site)
	s.t.Cleanup(server.Close)
	b := newTab(s.t, server.URL)
	b.signIn(s.key)
	return b
}

// attempt gives a step far longer than it needs, and says where the page stood if that was not enough.
func (b *tab) attempt(what string, step func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 90*time.Second)
	defer cancel()
	if err := step(ctx); err != nil {
		page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		b.t.Fatalf("%s: %v, at %s", what, err, page)
	}
}

func (b *tab) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.attempt(what, func(ctx context.Context) error { return chromedp.Do(ctx, steps...) })
}

// loads is do for steps that lead to another page.
func (b *tab) loads(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.attempt(what, func(ctx context.Context) error { _, err := chromedp.RunResponse(ctx, steps...); return err })
}

func eval[T any](b *tab, script string) (value T) {
	b.t.Helper()
	b.attempt(script, func(ctx context.Context) (err error) {
		value, err = chromedp.Run(ctx, chromedp.Evaluate[T](script))
		return err
	})
	return value
}

func (b *tab) open(path string) { b.t.Helper(); b.do("open "+path, chromedp.Navigate(b.base+path)) }

func (b *tab) signIn(key string) {
	b.t.Helper()
	b.open("/sign-in")
	b.loads("sign in", chromedp.SendKeys(chromedp.CSS("[name=key]"), key+"\r"))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	// In the middle of the window, nothing is under the bar that sticks to its bottom.
	eval[bool](b, fmt.Sprintf(`document.querySelector(%q).scrollIntoView({block: "center"}), true`, selector))
	b.do("click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) follow(selector string) {
	b.t.Helper()
	b.loads("follow "+selector, chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) submit(action string) { b.t.Helper(); b.follow("button[value=" + action + "]") }

// confirm is submit for a form that asks first.
func (b *tab) confirm(action string) {
	b.t.Helper()
	b.click("button[value=" + action + "]")
	b.follow("dialog[open] [value=yes]")
}

// write types over what a control holds.
func (b *tab) write(selector, text string) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf(`document.querySelector(%q).select(), true`, selector))
	b.do("type in "+selector, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// fill takes names and values.
func (b *tab) fill(fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.write(fmt.Sprintf("[name=%q]", fields[i]), fields[i+1])
	}
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
}

func (b *tab) visible(selector string) bool {
	b.t.Helper()
	return eval[bool](b, fmt.Sprintf(`document.querySelector(%q).checkVisibility()`, selector))
}

// sees waits, without loading the page again, until it shows each text.
func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.attempt("see "+text, func(ctx context.Context) error {
			// PollFunction would name the script context that it last heard of, which may be the page before.
			_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](fmt.Sprintf(`new Promise((seen) => {
				const look = () => document.body.innerText.includes(%q) && seen(true);
				new MutationObserver(look).observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
				look();
			})`, text), chromedp.EvalAwaitPromise))
			return err
		})
	}
	if eval[bool](b, `document.querySelector("#injected") !== null`) {
		b.t.Errorf("markup came alive in %s", b.text("h1"))
	}
}
