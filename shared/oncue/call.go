package oncue

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A Call is one use of an ACTION, from the moment when it passes the gate.
type Call struct {
	Stored
	wire.Call
	Life     int       `json:"life,omitzero"`
	Metadata wire.JSON `json:"metadata,omitzero"`
	Charge   Charge    `json:"charge,omitzero"`
	Events   []string  `json:"events,omitzero"` // of a HELD call: the events that its turn took, for its rule
	// Deadline is when a DISPATCHED call's answer is given up on, or a HELD call lapses.
	Deadline time.Time `json:"deadline,omitzero"`
	Decision string    `json:"decision,omitzero"` // a token of the request that approved or declined it
}

// A Charge is what a call has reserved of its user's budget.
type Charge struct {
	Day    string `json:"day"`
	Amount string `json:"amount"` // exact, as big.Rat writes it
}

// Notifies reports whether the call is owed a NOTIFY message.
func (c *Call) Notifies() bool {
	return c.Status == wire.Succeeded && slices.Contains(c.Delivery, wire.ByCallback) && slices.Contains(c.Delivery, wire.ByMessage)
}

// Action is the call as a callback carries it.
func (c *Call) Action(mode wire.Mode) wire.Action {
	return wire.Action{CallID: c.CallID, Code: c.Code, Name: c.Name, Mode: mode, Arguments: c.Arguments, Result: c.Result}
}

// A Verdict is a change of a call's status.
type Verdict struct {
	wire.Outcome
	Actor    string
	Reason   string // why OnCue concluded so, if it did
	Response string // what came back, if it was no business result
}

// Conclude returns a verdict that OnCue reached itself, with the reason as its result's message.
func Conclude(status wire.CallStatus, format string, args ...any) Verdict {
	reason := Clip(fmt.Sprintf(format, args...), KB)
	result, _ := json.Marshal(wire.Result{Status: status, Message: reason})
	return Verdict{Outcome: wire.Outcome{Status: status, Result: result}, Actor: ByOnCue, Reason: reason}
}

// Verdict reads the answer to an EXECUTE. Only a business result is believed; short of one, the
// outcome is unknown unless it is certain that nothing was sent.
func (a Answer) Verdict() Verdict {
	var v Verdict
	switch {
	case a.Unsent:
		return Conclude(wire.Failed, "Nothing was sent: %v", a.Err)
	case a.Err != nil:
		v = Conclude(wire.Unknown, "No whole answer came: %v", a.Err)
	case !a.Accepted():
		v = Conclude(wire.Unknown, "The receiver answered HTTP %d", a.StatusCode)
	default:
		outcome, err := wire.ParseResult(a.Body)
		if err == nil {
			return Verdict{Outcome: outcome, Actor: ByReceiver}
		}
		v = Conclude(wire.Unknown, "The answer is no business result: %v", err)
	}
	v.Response = Clip(string(a.Body), KB)
	return v
}

// Answered reports whether the verdict is the receiver's own business result.
func (v Verdict) Answered() bool { return v.Actor == ByReceiver }
