package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oncue-chat/oncue/shared/embedded"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/oncue/queuetest"
)

const grace = 30 * time.Second

// run runs a queue until stop is called or the test ends. Like Run, stop waits for the jobs.
func run(t *testing.T, q *embedded.Queue, handler oncue.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { q.Run(ctx, handler, grace) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestQueue(t *testing.T) {
	t.Parallel()
	queuetest.Run(t, func(t *testing.T, handle func(oncue.Wake)) oncue.Queue {
		q := embedded.NewQueue()
		run(t, q, func(_ context.Context, job oncue.Job) error { handle(job.Wake); return nil })
		return q
	})
}

// A stage is a queue in fake time, with a record of when each job began.
type stage struct {
	*testing.T
	queue *embedded.Queue
	mu    sync.Mutex
	began []string
}

func onStage(t *testing.T, test func(s *stage)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(&stage{T: t, queue: embedded.NewQueue()}) })
}

func (s *stage) run(handler oncue.Handler) (stop func()) {
	start := time.Now()
	return run(s.T, s.queue, func(ctx context.Context, job oncue.Job) error {
		s.mu.Lock()
		s.began = append(s.began, fmt.Sprintf("%v %s %s/%s", time.Since(start), job.Kind, job.Workspace, job.ID))
		s.mu.Unlock()
		return handler(ctx, job)
	})
}

// wake names its target as workspace/id.
func (s *stage) wake(kind oncue.Kind, target string, delay time.Duration) {
	workspace, id, _ := strings.Cut(target, "/")
	must(s.T, s.queue.Wake(s.Context(), oncue.Wake{Kind: kind, Workspace: workspace, ID: id}, delay))
	synctest.Wait()
}

// after lets time pass, and returns the jobs that began since it was last called.
func (s *stage) after(d time.Duration) (began []string) {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	began, s.began = s.began, nil
	return began
}

func (s *stage) want(want ...string) {
	s.Helper()
	if got := s.after(time.Hour); !slices.Equal(got, want) {
		s.Fatalf("got jobs %q, want %q", got, want)
	}
}

func lasting(d time.Duration) oncue.Handler {
	return func(ctx context.Context, _ oncue.Job) error { return oncue.System{}.Sleep(ctx, d, nil) }
}

func TestWakeUpsDuringAJobMergeIntoOne(t *testing.T) {
	onStage(t, func(s *stage) {
		s.run(lasting(time.Second))
		for _, kind := range []oncue.Kind{oncue.KindTurn, oncue.KindTurn, oncue.KindRecover, oncue.KindTurn} {
			s.wake(kind, "a/1", 0)
		}
		s.want("0s turn a/1", "1s recover a/1")
	})
}

func TestWakeUpsWaitForRun(t *testing.T) {
	onStage(t, func(s *stage) {
		s.wake(oncue.KindDeliver, "a/1", 0)
		s.wake(oncue.KindDeliver, "a/1", 0)
		s.run(lasting(0))
		s.want("0s deliver a/1")
	})
}

func TestOnlyTheEarliestTimerIsKept(t *testing.T) {
	onStage(t, func(s *stage) {
		s.run(lasting(0))
		for _, seconds := range []time.Duration{5, 2, 9, 0} {
			s.wake(oncue.KindRetry, "a/1", seconds*time.Second)
		}
		s.wake(oncue.KindTurn, "a/1", 3*time.Second)
		s.wake(oncue.KindRecover, "a/1", 4*time.Second)
		s.wake(oncue.KindChore, "a/longest", oncue.MaxDelay)
		s.wake(oncue.KindChore, "a/dropped", oncue.MaxDelay+1)
		s.want("0s retry a/1", "2s retry a/1", "3s recover a/1", "15m0s chore a/longest")
	})
}

func TestAFailedJobComesAgainFiveTimes(t *testing.T) {
	onStage(t, func(s *stage) {
		s.run(func(_ context.Context, job oncue.Job) error {
			if job.Kind == oncue.KindMemory {
				panic("a bug")
			}
			return errors.New("a fault")
		})
		s.wake(oncue.KindTurn, "a/1", 0)
		s.want("0s turn a/1", "1s recover a/1", "3s recover a/1", "7s recover a/1", "15s recover a/1", "31s recover a/1")
		s.wake(oncue.KindMemory, "a/1", 0)
		s.want("1h0m0s memory a/1", "1h0m1s memory a/1", "1h0m3s memory a/1", "1h0m7s memory a/1", "1h0m15s memory a/1", "1h0m31s memory a/1")
	})
}

func TestAnUnknownKindIsRefused(t *testing.T) {
	t.Parallel()
	if err := embedded.NewQueue().Wake(t.Context(), oncue.Wake{Kind: "nap"}, 0); err == nil {
		t.Fatal("got no error")
	}
}

func TestWorkspacesTakeTurns(t *testing.T) {
	onStage(t, func(s *stage) {
		s.queue.SetLimit(oncue.KindTurn, 1, 1)
		for _, target := range []string{"a/1", "a/2", "a/3", "a/4", "b/1", "b/2", "c/1"} {
			s.wake(oncue.KindTurn, target, 0)
		}
		s.run(lasting(time.Second))
		s.want("0s turn a/1", "1s turn b/1", "2s turn c/1", "3s turn a/2", "4s turn b/2", "5s turn a/3", "6s turn a/4")
	})
}

func TestAHangingWorkspaceStarvesNobody(t *testing.T) {
	for kind, limit := range map[oncue.Kind]int{
		oncue.KindTurn: 4096, oncue.KindDeliver: 512, oncue.KindRetry: 64, oncue.KindStatus: 64, oncue.KindNotice: 64, oncue.KindRenotice: 64, oncue.KindChore: 64, oncue.KindMemory: 16,
	} {
		t.Run(string(kind), func(t *testing.T) {
			onStage(t, func(s *stage) {
				for i := range limit + 10 {
					s.wake(kind, "hangs/"+strconv.Itoa(i), 0)
				}
				s.run(lasting(90 * time.Minute))
				if began := len(s.after(0)); began != limit {
					s.Fatalf("%d jobs began, want %d", began, limit)
				}
				s.wake(kind, "other/1", 0)
				s.want(fmt.Sprintf("0s %s other/1", kind))
				if began := len(s.after(time.Hour)); began != 10 {
					s.Fatalf("%d jobs began once there was room, want 10", began)
				}
			})
		})
	}
}

func TestAFullLaneHoldsUpNoOther(t *testing.T) {
	onStage(t, func(s *stage) {
		s.run(lasting(2 * time.Hour))
		for i := range 500 {
			s.wake(oncue.KindRetry, fmt.Sprint(i%10, "/", i), 0)
		}
		if began := len(s.after(0)); began != 4*64 {
			s.Fatalf("%d retries began, want %d", began, 4*64)
		}
		s.wake(oncue.KindDeliver, "0/0", 0)
		s.want("0s deliver 0/0")
	})
}

func TestStoppingLetsJobsFinishAndStartsNone(t *testing.T) {
	for work, want := range map[time.Duration]time.Duration{10 * time.Second: 10 * time.Second, time.Hour: grace} {
		t.Run(work.String(), func(t *testing.T) {
			onStage(t, func(s *stage) {
				var fits []bool
				stop := s.run(func(ctx context.Context, job oncue.Job) error {
					fits = append(fits, job.Fits(time.Hour))
					err := lasting(work)(ctx, job)
					fits = append(fits, job.Fits(0))
					return errors.Join(err, s.queue.Wake(ctx, job.Wake, 0))
				})
				s.wake(oncue.KindTurn, "a/1", 0)
				s.wake(oncue.KindTurn, "a/1", 0)
				s.wake(oncue.KindTurn, "a/2", time.Second)
				start := time.Now()
				stop()
				if took := time.Since(start); took != want || !slices.Equal(fits, []bool{true, false}) {
					s.Fatalf("stopped after %v, and Fits said %v; want %v, and true then false", took, fits, want)
				}
				s.want("0s turn a/1")
			})
		})
	}
}
