package receiver

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A Call is one use of a tool, with its arguments decoded.
type Call[A any] struct {
	wire.Context        // whose conversation it is: trust this, never an argument, for the user
	ID           string // the callId
	Args         A
}

// A tool is a handler with its types erased. A query is given no transaction.
type tool struct {
	query bool
	run   func(context.Context, *sql.Tx, wire.Context, wire.Action) (data any, err error)
}

// Action registers the handler of an ACTION, whether it arrives synchronously or as a message.
// The handler does its work in tx, and neither commits nor rolls back. What it returns decides:
//
//   - data and no error: the work is committed, and the call has SUCCEEDED;
//   - [Refuse]: the work is rolled back, and the call has FAILED;
//   - [Unsure]: the work is committed if it still can be, and the call is UNKNOWN until [Receiver.Settle];
//   - any other error: nothing is kept and the answer is a 500, so the call may yet run or fail.
//
// In the first three cases a repeat gets the same answer, and the handler does not run again.
func Action[A, D any](r *Receiver, code string, handle func(ctx context.Context, tx *sql.Tx, call Call[A]) (D, error)) {
	r.register(code, tool{run: typed(handle)})
}

// Query registers the handler of a QUERY. It must only read: it runs for every request, and
// nothing is stored. It may [Refuse].
func Query[A, D any](r *Receiver, code string, handle func(ctx context.Context, call Call[A]) (D, error)) {
	r.register(code, tool{query: true, run: typed(func(ctx context.Context, _ *sql.Tx, call Call[A]) (D, error) {
		return handle(ctx, call)
	})})
}

func (r *Receiver) register(code string, t tool) {
	if _, taken := r.tools[code]; taken {
		panic(fmt.Sprintf("receiver: the tool %q is registered twice", code))
	}
	r.tools[code] = t
}

func typed[A, D any](handle func(context.Context, *sql.Tx, Call[A]) (D, error)) func(context.Context, *sql.Tx, wire.Context, wire.Action) (any, error) {
	return func(ctx context.Context, tx *sql.Tx, who wire.Context, action wire.Action) (any, error) {
		call := Call[A]{Context: who, ID: action.CallID}
		if len(action.Arguments) > 0 {
			if err := json.Unmarshal(action.Arguments, &call.Args); err != nil {
				return nil, Refuse("The arguments do not fit this tool: " + err.Error())
			}
		}
		return handle(ctx, tx, call)
	}
}

// run gives a call to its handler. An error means that the handler reached no outcome.
func (r *Receiver) run(ctx context.Context, tx *sql.Tx, who wire.Context, action wire.Action) (wire.Outcome, error) {
	t, known := r.tools[action.Code]
	if !known {
		return stated(wire.Failed, "The receiver has no handler for the tool "+action.Code+"."), nil
	}
	deadline, _ := ctx.Deadline()
	working, cancel := context.WithDeadline(ctx, deadline.Add(-saveMargin))
	defer cancel()
	data, err := t.run(working, tx, who, action)
	if err != nil {
		return statedBy(err)
	}
	outcome, err := succeeded(data)
	if err == nil {
		return outcome, nil
	}
	// OnCue would read such a result as UNKNOWN, while we had stored SUCCEEDED. An action's status
	// is what matters, so it goes without its data. A query without its data has failed.
	r.log.ErrorContext(ctx, "a tool's data cannot be sent", "code", action.Code, "callId", action.CallID, "error", err)
	if t.query {
		return stated(wire.Failed, "The answer cannot be sent: "+err.Error()), nil
	}
	return stated(wire.Succeeded, "It is done, but its data cannot be sent: "+err.Error()), nil
}
