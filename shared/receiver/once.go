package receiver

// Every decision here is one INSERT on a primary key. Of the requests that race for an id, one
// inserts it; the database makes the others wait for that transaction, and they read what it left.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/oncue-chat/oncue/shared/wire"
)

// Schema makes the kit's two tables, on PostgreSQL or SQLite. Put it in a migration, or run it at
// start. A deleted row lets its call run again, so keep rows for as long as OnCue keeps messages.
const Schema = `
CREATE TABLE IF NOT EXISTS oncue_calls (
	call_id    TEXT PRIMARY KEY,
	status     TEXT NOT NULL,
	result     TEXT NOT NULL,
	created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE IF NOT EXISTS oncue_messages (
	message_id TEXT PRIMARY KEY,
	created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
);`

const (
	insertCall = `INSERT INTO oncue_calls (call_id, status, result) VALUES ($1, $2, $3) ON CONFLICT (call_id) `
	claimCall  = insertCall + `DO NOTHING`
	settleCall = insertCall + `DO UPDATE SET status = excluded.status, result = excluded.result WHERE oncue_calls.status = 'UNKNOWN'`
	selectCall = `SELECT status, result FROM oncue_calls WHERE call_id = $1`

	claimMessage = `INSERT INTO oncue_messages (message_id) VALUES ($1) ON CONFLICT (message_id) DO NOTHING`
)

var (
	// unfinished holds a call's place while it runs. Others see it only if a handler commits by itself.
	unfinished = stated(wire.Unknown, "The call began, and its outcome was not recorded.")
	neverRan   = stated(wire.Failed, "The call did not run, and now never will.")

	errClaimed = errors.New("the id is taken")
)

// execute runs an action unless its callId has an outcome, and returns the outcome that stands.
func (r *Receiver) execute(ctx context.Context, who wire.Context, action wire.Action) (wire.Outcome, error) {
	var outcome wire.Outcome
	err := r.once(ctx, func(tx *sql.Tx) (err error) {
		if _, err = tx.ExecContext(ctx, `SAVEPOINT oncue_work`); err != nil {
			return err
		}
		if outcome, err = r.run(ctx, tx, who, action); err != nil {
			return err
		}
		return r.record(ctx, tx, action.CallID, outcome)
	}, claimCall, row(action.CallID, unfinished)...)
	if err == nil {
		return outcome, nil
	}
	if outcome.Status == wire.Unknown { // The claim went with the transaction, and the doubt must outlive it.
		r.log.ErrorContext(ctx, "an Unsure action's transaction was lost", "code", action.Code, "callId", action.CallID, "error", err)
		_, unsaved := r.db.ExecContext(ctx, claimCall, row(action.CallID, outcome)...)
		err = errors.Join(err, unsaved)
	}
	return r.stored(ctx, action.CallID, err)
}

// record stores an outcome with the handler's work, or in place of it. Undoing the work keeps the
// claim, so that no duplicate can slip in between.
func (r *Receiver) record(ctx context.Context, tx *sql.Tx, callID string, outcome wire.Outcome) error {
	keep := outcome.Status != wire.Failed
	if keep {
		// This fails if the work is spoilt: by any failed statement on PostgreSQL, or by an interrupted
		// one on SQLite, which would then store the outcome outside any transaction.
		if _, err := tx.ExecContext(ctx, `RELEASE SAVEPOINT oncue_work`); err != nil && outcome.Status == wire.Succeeded {
			return err
		} else if err != nil {
			r.log.ErrorContext(ctx, "an Unsure action's work was lost", "callId", callID, "error", err)
			keep = false
		}
	}
	if !keep {
		if _, err := tx.ExecContext(ctx, `ROLLBACK TO SAVEPOINT oncue_work`); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, settleCall, row(callID, outcome)...)
	return err
}

// status answers a status check. A call never seen is stored as FAILED first, because FAILED
// promises that it will never run, and its request may still be on the way.
func (r *Receiver) status(ctx context.Context, callID string) (wire.Outcome, error) {
	_, err := r.db.ExecContext(ctx, claimCall, row(callID, neverRan)...)
	return r.stored(ctx, callID, err)
}

// Settle records a verdict on a call, unless the call has SUCCEEDED or FAILED already, and returns
// the outcome that stands. Reconcile the call in OnCue with that outcome, not with the verdict: a
// request that arrives late is then answered with it, and does not run.
func (r *Receiver) Settle(ctx context.Context, callID string, verdict wire.Result) (wire.Outcome, error) {
	if callID == "" || (verdict.Status != wire.Succeeded && verdict.Status != wire.Failed) {
		return wire.Outcome{}, errors.New("receiver: a verdict needs a callId, and the status SUCCEEDED or FAILED")
	}
	outcome, err := encode(verdict)
	if err != nil {
		return wire.Outcome{}, fmt.Errorf("receiver: the verdict is no business result: %w", err)
	}
	if _, err := r.db.ExecContext(ctx, settleCall, row(callID, outcome)...); err != nil {
		return wire.Outcome{}, err
	}
	return r.stored(ctx, callID, nil)
}

// stored reads a call's outcome after a write that may have failed with cause. It looks even then:
// above READ COMMITTED the loser of a race gets an error, and a failed commit may have gone through.
func (r *Receiver) stored(ctx context.Context, callID string, cause error) (wire.Outcome, error) {
	var status, result string
	if err := r.db.QueryRowContext(ctx, selectCall, callID).Scan(&status, &result); err != nil {
		if cause != nil && errors.Is(err, sql.ErrNoRows) {
			return wire.Outcome{}, cause
		}
		return wire.Outcome{}, errors.Join(cause, err)
	}
	return wire.Outcome{Status: wire.CallStatus(status), Result: wire.JSON(result)}, nil
}

// display gives a message to its handler, unless it has been handled.
func (r *Receiver) display(ctx context.Context, m wire.Message) error {
	if r.onMessage == nil {
		return nil
	}
	err := r.once(ctx, func(tx *sql.Tx) error { return r.onMessage(ctx, tx, m) }, claimMessage, m.MessageID)
	if errors.Is(err, errClaimed) {
		return nil
	}
	return err
}

// once commits work together with the row that claim inserts, or returns errClaimed. The claim
// comes first also for SQLite's sake, where a transaction that has read can't wait to write.
func (r *Receiver) once(ctx context.Context, work func(*sql.Tx) error, claim string, args ...any) error {
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to roll back
	result, err := tx.ExecContext(ctx, claim, args...)
	if err != nil {
		return fmt.Errorf("storing the id in a table of receiver.Schema: %w", err)
	}
	inserted, err := result.RowsAffected()
	if err != nil {
		return err
	}
	if inserted == 0 {
		return errClaimed
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func row(callID string, o wire.Outcome) []any {
	return []any{callID, string(o.Status), string(o.Result)}
}
