// Package queuetest is the suite that every driver of oncue.Queue passes.
package queuetest

import (
	"strings"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/oncue"
)

const (
	// delay is not a whole second, to catch a driver that rounds down.
	delay = 300 * time.Millisecond
	// patience is only ever used up by a test that fails.
	patience = time.Minute
)

// Run tests a driver. It calls start for each of its parallel subtests, to get an empty queue whose
// workers call handle until that subtest ends. A job lasts as long as its call.
func Run(t *testing.T, start func(t *testing.T, handle func(oncue.Wake)) oncue.Queue) {
	for name, test := range map[string]func(suite){
		"every kind arrives as it was sent":     everyKind,
		"a repeated wake-up is not dropped":     repeated,
		"a delayed wake-up is never early":      delayed,
		"a long delay wakes nobody":             tooLong,
		"one id runs one job at a time":         oneAtATime,
		"a busy id holds up no other":           apart,
		"a timer outlasts an immediate wake-up": timerAndImmediate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite{T: t, jobs: make(chan job)}
			s.queue = start(t, s.handle)
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	queue oncue.Queue
	jobs  chan job
}

// A job runs until the test calls finish.
type job struct {
	oncue.Wake
	finish func()
}

func (s suite) handle(w oncue.Wake) {
	finished := make(chan struct{})
	select {
	case s.jobs <- job{w, func() { close(finished) }}:
	case <-s.Context().Done():
	}
	select {
	case <-finished:
	case <-s.Context().Done():
	}
}

func (s suite) wake(w oncue.Wake, delay time.Duration) {
	s.Helper()
	if err := s.queue.Wake(s.Context(), w, delay); err != nil {
		s.Fatalf("wake %v after %v: %v", w, delay, err)
	}
}

// next wants the next job to be for want.
func (s suite) next(want oncue.Wake) (got job) {
	s.Helper()
	select {
	case got = <-s.jobs:
	case <-time.After(patience):
	}
	if got.Wake != want {
		s.Fatalf("got job %v, want %v", got.Wake, want)
	}
	return got
}

// quiet wants no job to start before one that is sent now, with a delay.
func (s suite) quiet() {
	s.Helper()
	marker := turn("marker")
	s.wake(marker, delay)
	s.next(marker).finish()
}

func turn(id string) oncue.Wake { return oncue.Wake{Kind: oncue.KindTurn, Workspace: "shop", ID: id} }

func everyKind(s suite) {
	for _, kind := range []oncue.Kind{
		oncue.KindTurn, oncue.KindRecover, oncue.KindDeliver, oncue.KindRetry, oncue.KindMemory, oncue.KindChore,
		oncue.KindNotice, oncue.KindRenotice, oncue.KindStatus,
	} {
		for _, id := range []string{"c1", strings.Repeat("long", 50)} {
			w := oncue.Wake{Kind: kind, Workspace: "shop", ID: id}
			s.wake(w, 0)
			s.next(w).finish()
		}
	}
}

func repeated(s suite) {
	for _, delay := range []time.Duration{0, 0, -time.Hour} {
		s.wake(turn("c1"), delay)
		s.next(turn("c1")).finish()
	}
}

func delayed(s suite) {
	w := oncue.Wake{Kind: oncue.KindRetry, Workspace: "shop", ID: "c1"}
	sent := time.Now()
	s.wake(w, delay)
	s.next(w).finish()
	if waited := time.Since(sent); waited < delay {
		s.Fatalf("woken after %v, want at least %v", waited, delay)
	}
}

func tooLong(s suite) {
	s.wake(turn("longest"), oncue.MaxDelay)
	s.wake(turn("too long"), oncue.MaxDelay+1)
	s.quiet()
}

func oneAtATime(s suite) {
	recovery := oncue.Wake{Kind: oncue.KindRecover, Workspace: "shop", ID: "c1"}
	s.wake(turn("c1"), 0)
	first := s.next(turn("c1"))
	s.wake(recovery, 0)
	s.quiet()
	first.finish()
	s.next(recovery).finish()
}

func apart(s suite) {
	for _, w := range []oncue.Wake{
		turn("c1"),
		turn("c2"),
		{Kind: oncue.KindTurn, Workspace: "other", ID: "c1"},
		{Kind: oncue.KindMemory, Workspace: "shop", ID: "c1"},
		{Kind: oncue.KindDeliver, Workspace: "shop", ID: "c1"},
		{Kind: oncue.KindChore, Workspace: "shop", ID: "c1"},
		{Kind: oncue.KindRetry, Workspace: "shop", ID: "c1"},
	} {
		s.wake(w, 0)
		s.next(w) // and it never finishes
	}
}

func timerAndImmediate(s suite) {
	sent := time.Now()
	s.wake(turn("c1"), delay)
	s.wake(turn("c1"), 0)
	// On a slow machine the two may merge, so wait for whichever job is late enough.
	for early := true; early; {
		running := s.next(turn("c1"))
		early = time.Since(sent) < delay
		running.finish()
	}
}
