package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync/atomic"
	"text/tabwriter"
	"time"
)

// timeBulk drains, exports and erases one user's messages: a tenth of the scale, and a hundredth.
func (p plan) timeBulk(ctx context.Context, t target) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nwork\tmessages\tseconds\tµs a message\tpeak live heap MB")
	for _, n := range []int{p.scale / 100, p.scale / 10} {
		st, err := p.setUp(ctx, t, text)
		if err != nil {
			return err
		}
		if err := st.tearDown(st.bulk(ctx, n, w)); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (st *stage) bulk(ctx context.Context, n int, w *tabwriter.Writer) error {
	var received atomic.Int64
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var c struct {
			Challenge string `json:"challenge"`
		}
		if json.NewDecoder(r.Body).Decode(&c) == nil && c.Challenge == "" {
			received.Add(1)
		}
		_ = json.NewEncoder(w).Encode(c)
	}))
	defer sink.Close()
	var accepted struct{ ConversationID string }
	err := cmp.Or(
		st.admin("PUT", "/v1/callbacks/message", fmt.Sprintf(`{"url":%q}`, sink.URL), nil),
		st.admin("POST", "/v1/callbacks/message/verify", "", nil),
		st.admin("POST", "/v1/callbacks/message/pause", "", nil),
		st.admin("PUT", "/v1/events/opened", eventBody, nil),
		st.admin("POST", "/v1/chat", recordedEvent("heavy"), &accepted),
		inParallel(n, func(int) error {
			return st.admin("POST", "/v1/conversations/"+accepted.ConversationID+"/messages", `{"text":"Thank you, that is kind of you."}`, nil)
		}),
	)
	report := func(work string, begin func() error, done func() (bool, error)) {
		began, peak := time.Now(), 0
		err = cmp.Or(err, begin())
		for finished := false; !finished && err == nil; {
			m, unread := st.metrics()
			peak = max(peak, m["go_gc_heap_live_bytes"])
			finished, err = done()
			err = cmp.Or(err, unread, ctx.Err())
		}
		took := time.Since(began)
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%d\n", work, n, figure(took.Seconds()), took.Microseconds()/int64(n), peak>>20)
	}
	const poll = 50 * time.Millisecond

	report("drain", func() error { return st.admin("POST", "/v1/callbacks/message/resume", "", nil) }, func() (bool, error) {
		sleep(ctx, poll)
		return received.Load() >= int64(n), nil
	})
	after := ""
	report("export", func() error { return nil }, func() (bool, error) {
		var page struct{ Next string }
		err := st.admin("GET", "/v1/users/export?userId=heavy&after="+url.QueryEscape(after), "", &page)
		after = page.Next
		return after == "", err
	})
	report("erase", func() error { return st.admin("DELETE", "/v1/users?userId=heavy", "", nil) }, func() (bool, error) {
		sleep(ctx, poll)
		m, err := st.metrics()
		return m["oncue_erasures_finished_total"] > 0, err
	})
	return err
}
