package receiver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/receiver"
	"github.com/oncue-chat/oncue/shared/wire"
)

const first = `{"status":"SUCCEEDED","data":1}`

func TestFiftyDuplicatesRunOnce(t *testing.T) {
	t.Parallel()
	duplicatesRunOnce(t, openDB(t))
}

// duplicatesRunOnce keeps the winner's transaction open until all 50 have a connection. They go to
// two receivers, which share nothing but the database, in both of the forms that an EXECUTE takes.
func duplicatesRunOnce(t *testing.T, db *sql.DB) {
	const duplicates = 50
	shops := []*shop{shopOn(t, db), shopOn(t, db)}
	for _, s := range shops {
		s.then = func(ctx context.Context, _ *sql.Tx) (any, error) { return 1, inUse(ctx, db, duplicates) }
	}
	var wg sync.WaitGroup
	for i := range duplicates {
		body := []string{work("c"), message(fmt.Sprint("m", i), "c", "EXECUTE")}[i/2%2]
		wg.Go(func() { shops[i%2].answers(body, first) })
	}
	wg.Wait()
	shops[0].runs.Add(shops[1].runs.Load())
	shops[0].did(1, 1)
}

// inUse waits until n requests are in the database. There is no signal for that.
func inUse(ctx context.Context, db *sql.DB, n int) error {
	for db.Stats().InUse < n && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

func TestRefusalUndoesTheWorkAndIsKept(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.then = func(ctx context.Context, tx *sql.Tx) (any, error) {
		// On PostgreSQL a failed statement, such as a broken CHECK, also spoils the transaction.
		_, err := tx.ExecContext(ctx, `INSERT INTO oncue_messages (message_id) VALUES ('x'), ('x')`)
		return nil, errors.Join(err, receiver.Refuse("Insufficient balance"))
	}
	for _, body := range []string{work("c"), work("c"), status("c")} {
		s.answers(body, `{"status":"FAILED","message":"Insufficient balance"}`)
	}
	s.did(1, 0)
}

func TestErrorOrPanicKeepsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.then = func(context.Context, *sql.Tx) (any, error) { return nil, errors.New("password is hunter2") }
	if got := post(s, work("c")); got.Code != http.StatusInternalServerError || strings.Contains(got.Body.String(), "hunter2") {
		t.Errorf("got %d %s", got.Code, got.Body)
	}
	s.then = func(context.Context, *sql.Tx) (any, error) { panic("bug") }
	func() {
		defer func() { _ = recover() }()
		post(s, work("c"))
	}()
	s.did(2, 0)
	s.then = nil
	s.answers(work("c"), `{"status":"SUCCEEDED","data":3}`)
	s.did(3, 1)
}

func TestHandlerThatCommitsLeavesTheCallUnknown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.then = func(_ context.Context, tx *sql.Tx) (any, error) { return nil, tx.Commit() }
	for _, body := range []string{work("c"), work("c"), status("c")} {
		if got := s.outcome(body); got.Status != wire.Unknown {
			t.Errorf("got %s", got.Result)
		}
	}
	s.did(1, 1)
}

func TestWorkGoesOnWhenOnCueHangsUp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	ctx, hangUp := context.WithCancel(t.Context())
	s.then = func(context.Context, *sql.Tx) (any, error) { hangUp(); return 1, nil }
	serve(s, signed(work("c"), toolSecret, time.Now()).WithContext(ctx))
	s.answers(status("c"), first)
	s.did(1, 1)
}

func TestUnsureIsKeptAfterAFailedStatement(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.then = func(ctx context.Context, tx *sql.Tx) (any, error) {
		_, err := tx.ExecContext(ctx, `INSERT INTO oncue_messages (message_id) VALUES ('x'), ('x')`)
		return nil, errors.Join(err, receiver.Unsure("Charged, and not booked"))
	}
	for _, body := range []string{work("c"), status("c"), work("c")} {
		s.answers(body, `{"status":"UNKNOWN","message":"Charged, and not booked"}`)
	}
}

// A statement that is interrupted ends the whole transaction, as the ROLLBACK does here.
func TestALostTransactionNeverSucceedsAndKeepsItsDoubt(t *testing.T) {
	t.Parallel()
	losing := func(outcome error) *shop {
		s := newShop(t)
		s.then = func(ctx context.Context, tx *sql.Tx) (any, error) {
			_, err := tx.ExecContext(ctx, `ROLLBACK`)
			return "done", errors.Join(err, outcome)
		}
		return s
	}
	s := losing(nil)
	if got := post(s, work("c")); got.Code != http.StatusInternalServerError {
		t.Errorf("got %d %s for work that was rolled back", got.Code, got.Body)
	}
	s.answers(status("c"), `{"status":"FAILED","message":"The call did not run, and now never will."}`)
	s.did(1, 0)

	s = losing(receiver.Unsure("Charged, and not booked"))
	for _, body := range []string{work("c"), status("c"), work("c")} {
		s.answers(body, `{"status":"UNKNOWN","message":"Charged, and not booked"}`)
	}
	s.did(1, 0)
}

func TestEveryAnswerIsOneThatOnCueCanRead(t *testing.T) {
	t.Parallel()
	fits := strings.Repeat("x", wire.MaxResultBytes-len(`{"status":"SUCCEEDED","data":""}`))
	for name, c := range map[string]struct {
		data          any
		err           error
		action, query wire.CallStatus
		holds         string
		rows          int64
	}{
		"8,000 bytes":    {fits, nil, wire.Succeeded, wire.Succeeded, fits, 1},
		"8,001 bytes":    {fits + "x", nil, wire.Succeeded, wire.Failed, "longer than 8000 bytes", 1},
		"not JSON":       {math.NaN(), nil, wire.Succeeded, wire.Failed, "cannot be written as JSON", 1},
		"broken UTF-8":   {"a\xff", nil, wire.Succeeded, wire.Succeeded, "a\uFFFD", 1},
		"a long refusal": {nil, receiver.Refuse("No\xff" + strings.Repeat("\x00", 9000)), wire.Failed, wire.Failed, "No", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.then = func(context.Context, *sql.Tx) (any, error) { return c.data, c.err }
			receiver.Query(s.Receiver, "ask", func(context.Context, receiver.Call[struct{}]) (any, error) { return c.data, c.err })
			action, query := s.outcome(work("c")), s.outcome(execute("q", "ask", `{}`))
			if action.Status != c.action || query.Status != c.query ||
				!strings.Contains(string(action.Result), c.holds) || !strings.Contains(string(query.Result), c.holds) {
				t.Errorf("the action got %.200s and the query %.200s", action.Result, query.Result)
			}
			s.answers(status("c"), string(action.Result))
			s.did(1, c.rows)
		})
	}
}

func TestStatusCheckBarsTheLateRequest(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for _, body := range []string{status("c"), work("c"), message("m", "c", "EXECUTE")} {
		s.answers(body, `{"status":"FAILED","message":"The call did not run, and now never will."}`)
	}
	s.did(0, 0)
}

func TestStatusCheckWaitsForTheRequestInFlight(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	var wg sync.WaitGroup
	s.then = func(ctx context.Context, _ *sql.Tx) (any, error) {
		wg.Go(func() { s.answers(status("c"), first) })
		return 1, inUse(ctx, s.db, 2)
	}
	s.answers(work("c"), first)
	wg.Wait()
	s.did(1, 1)
}

func TestStatusCheckRacingItsRequestAgreesWithIt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	var succeeded int64
	for i := range 50 {
		id := fmt.Sprint("c", i)
		bodies := []string{work(id), status(id)}
		var got [2]wire.Outcome
		var wg sync.WaitGroup
		for j := range got {
			wg.Go(func() { got[j] = s.outcome(bodies[(i+j)%2]) })
		}
		wg.Wait()
		if string(got[0].Result) != string(got[1].Result) {
			t.Errorf("one call has two outcomes: %s and %s", got[0].Result, got[1].Result)
		}
		if got[0].Status == wire.Succeeded {
			succeeded++
		}
	}
	s.did(succeeded, succeeded)
}

func TestSettleReturnsTheOutcomeThatStands(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const refunded = `{"status":"FAILED","message":"Refunded"}`
	settles := func(id, want string) {
		t.Helper()
		got, err := s.Settle(t.Context(), id, wire.Result{Status: wire.Failed, Message: "Refunded"})
		if err != nil || string(got.Result) != want {
			t.Errorf("%s: got %s, %v; want %s", id, got.Result, err, want)
		}
		s.answers(work(id), want)
		s.answers(status(id), want)
	}
	settles("late", refunded)
	s.did(0, 0)

	s.answers(work("done"), first)
	settles("done", first)

	s.then = func(context.Context, *sql.Tx) (any, error) { return nil, receiver.Unsure("No word from the bank") }
	for _, body := range []string{work("open"), status("open"), work("open")} {
		s.answers(body, `{"status":"UNKNOWN","message":"No word from the bank"}`)
	}
	settles("open", refunded)
	s.did(2, 2)

	for _, bad := range []wire.Result{{}, {Status: wire.Unknown}, {Status: wire.Failed, Message: strings.Repeat("x", 8000)}} {
		if _, err := s.Settle(t.Context(), "bad", bad); err == nil {
			t.Errorf("the verdict %.40v was taken", bad)
		}
	}
}
