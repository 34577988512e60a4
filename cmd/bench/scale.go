package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"
)

const (
	// newStoreMessages gives every list on the new store a full page, so that like is compared with like.
	newStoreMessages = 1200
	largeStoreTools  = 200
	namedTools       = 4 // send_gift, and those of the furniture
)

// compareStores times every path but the turn's on a new store and on a large one.
func (p plan) compareStores(ctx context.Context, t target) (err error) {
	parties := newStandIn()
	defer parties.Close()
	var stages [2]*stage
	var paths [2][]path
	for i, size := range []struct{ messages, tools int }{{newStoreMessages, 50}, {p.scale, largeStoreTools}} {
		if stages[i], err = p.setUp(ctx, t, gift); err != nil {
			return err
		}
		defer func() { err = stages[i].tearDown(err) }()
		if err := stages[i].fill(ctx, size.messages, size.tools); err != nil {
			return err
		}
		sc, err := newScene(ctx, stages[i], parties)
		if err != nil {
			return err
		}
		if paths[i], err = sc.paths(); err != nil {
			return err
		}
	}
	if err := timeInTurn(paths); err != nil {
		return err
	}
	return p.timeBulk(ctx, t)
}

func timeInTurn(paths [2][]path) error {
	if !slices.EqualFunc(paths[0], paths[1], func(a, b path) bool { return a.name == b.name }) {
		return errors.New("the two stores' consoles link to different pages")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush() // What was timed before a failure is still worth having.
	fmt.Fprintln(w, "path\tnew ms\tlarge ms\tlarge/new")
	for i, onNew := range paths[0] {
		var took [2][]time.Duration
		for range onNew.repeats { // In turn, so that a slow moment costs both alike.
			for store := range paths {
				d, err := paths[store][i].time()
				if err != nil {
					return fmt.Errorf("%s: %w", onNew.name, err)
				}
				took[store] = append(took[store], d)
			}
		}
		small, large := medianMillis(took[0]), medianMillis(took[1])
		fmt.Fprintf(w, "%s\t%s\t%s\t%.1f\n", onNew.name, figure(small), figure(large), large/small)
	}
	return nil
}

func medianMillis(took []time.Duration) float64 {
	slices.Sort(took)
	return millis(took[len(took)/2])
}

// fill plays real gift turns until the store holds so many messages, in a tenth as many conversations.
func (st *stage) fill(ctx context.Context, messages, tools int) error {
	const perConversation = 2 * turnsPerConversation
	played := messages / perConversation
	err := inParallel(played, func(int) error {
		c := client{chat: st.chat, book: st.book, patience: turnLimit}
		defer c.hangUp()
		id, finished := st.book.open()
		for turn := range turnsPerConversation {
			if err := c.submit(marker{id, turn}, fmt.Sprint(turn)); err != nil {
				return err
			}
			select {
			case <-finished:
			case <-time.After(turnLimit):
				return errors.New("a turn was lost")
			}
		}
		return ctx.Err()
	})
	return cmp.Or(err, st.book.err(),
		st.admin("PUT", "/v1/events/opened", eventBody, nil),
		inParallel(tools-namedTools, func(i int) error {
			return st.admin("PUT", fmt.Sprint("/v1/tools/tool_", i), toolBody, nil)
		}),
		inParallel(messages/10-played, func(i int) error { return st.admin("POST", "/v1/chat", recordedEvent(fmt.Sprint("quiet-", i)), nil) }),
	)
}

func recordedEvent(user string) string {
	return fmt.Sprintf(`{"personaUid":%q,"userId":%q,"type":"event","event":{"code":"opened"}}`, personaUID, user)
}

func (p *process) admin(method, path, body string, answer any) error {
	return p.call(method, path, p.adminKey, body, answer)
}

// inParallel does n things, 64 at a time, until one fails.
func inParallel(n int, do func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	var workers sync.WaitGroup
	for range 64 {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(n) && failure.Load() == nil; i = next.Add(1) {
				if err := do(int(i - 1)); err != nil {
					failure.Store(&err)
				}
			}
		})
	}
	workers.Wait()
	return *cmp.Or(failure.Load(), new(error))
}
