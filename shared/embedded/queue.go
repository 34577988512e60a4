package embedded

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/oncue-chat/oncue/shared/oncue"
)

// A Queue is an oncue.Queue in memory. It forgets everything when it stops, which loses nothing:
// the table's Due index knows what is left to do.
//
// Wake-ups for one id in one lane run one at a time, and those that wait merge into one. Of its
// delayed wake-ups only the earliest is kept, since the worker that it wakes asks for the next.
type Queue struct {
	mu      sync.Mutex
	lanes   map[oncue.Kind]*lane
	slots   map[oncue.Wake]*slot
	crew    *crew // nil until Run
	stopped bool
}

// NewQueue returns a queue that holds its wake-ups until Run.
func NewQueue() *Queue {
	return &Queue{
		slots: map[oncue.Wake]*slot{},
		lanes: map[oncue.Kind]*lane{
			oncue.KindTurn:     newLane(4096), // a turn mostly waits for its model
			oncue.KindDeliver:  newLane(512),
			oncue.KindRetry:    newLane(64), // these receivers have failed once, and may well hang
			oncue.KindStatus:   newLane(64),
			oncue.KindNotice:   newLane(64),
			oncue.KindRenotice: newLane(64),
			oncue.KindChore:    newLane(64),
			oncue.KindMemory:   newLane(16),
		},
	}
}

// Wake implements oncue.Queue.
func (q *Queue) Wake(_ context.Context, w oncue.Wake, delay time.Duration) error {
	lane := q.lanes[w.Kind.Lane()]
	if lane == nil {
		return fmt.Errorf("embedded: no lane for wake-ups of kind %q", w.Kind)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped || delay > oncue.MaxDelay {
		return nil
	}
	key := oncue.Wake{Kind: w.Kind.Lane(), Workspace: w.Workspace, ID: w.ID}
	s := q.slots[key]
	if s == nil {
		s = &slot{key: key, lane: lane}
		q.slots[key] = s
	}
	if delay > 0 {
		q.wakeLater(s, w.Kind, delay)
	} else {
		q.wakeNow(s, w.Kind)
	}
	return nil
}

func (q *Queue) wakeNow(s *slot, kind oncue.Kind) {
	if s.next == "" && !s.running {
		s.lane.add(s)
	}
	s.next = merge(s.next, kind)
	q.dispatch(s.lane)
}

func (q *Queue) wakeLater(s *slot, kind oncue.Kind, delay time.Duration) {
	s.timerKind = merge(s.timerKind, kind)
	at := time.Now().Add(delay)
	if s.timer != nil {
		if !at.Before(s.timerAt) {
			return
		}
		s.timer.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if s.timer == timer { // or else it was replaced just as it fired
			q.wakeNow(s, s.timerKind)
			s.timer, s.timerKind = nil, ""
		}
	})
	s.timer, s.timerAt = timer, at
}

// merge keeps KindRecover, so that an attempt that must be counted can't hide behind a plain turn.
func merge(waiting, arriving oncue.Kind) oncue.Kind {
	if waiting == oncue.KindRecover {
		return waiting
	}
	return arriving
}

// Run gives wake-ups to handler until ctx ends, and is called once. From then on no job starts,
// and Job.Fits is false. Run returns when the jobs in flight have: their context outlives ctx by
// grace.
func (q *Queue) Run(ctx context.Context, handler oncue.Handler, grace time.Duration) {
	jobs, cancelJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelJobs()
	c := &crew{ctx: jobs, handler: handler, fits: func(time.Duration) bool { return ctx.Err() == nil }}

	q.mu.Lock()
	q.crew = c
	for _, lane := range q.lanes {
		q.dispatch(lane)
	}
	q.mu.Unlock()

	<-ctx.Done()
	q.stop()
	defer time.AfterFunc(grace, cancelJobs).Stop()
	c.workers.Wait()
}

func (q *Queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	for _, s := range q.slots {
		if s.timer != nil {
			s.timer.Stop()
		}
	}
	q.crew.dismiss(0)
}
