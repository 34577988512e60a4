package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A probe is one request. The fields after body make it other than OnCue would send it.
type probe struct {
	to        *endpoint
	what      string // for a finding: "a challenge"
	event, id string
	body      []byte

	age       time.Duration
	signature func(right string) string
	unsigned  string // sent after the bytes that are signed
}

func newID() string { return "doctor-" + rand.Text() }

func newProbe(to *endpoint, what, event, id string, body any) probe {
	encoded, err := json.Marshal(body, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // the only JSON that comes from outside, the arguments, has been checked
	}
	return probe{to: to, what: what, event: event, id: id, body: encoded}
}

func (e *exam) context() wire.Context {
	const id = "oncue-doctor"
	return wire.Context{WorkspaceID: id, ConversationID: id, PersonaID: id, PersonaUID: id, UserID: e.UserID}
}

// challenge returns a challenge whose id is also the value to be echoed.
func challenge(cb *callback) probe {
	id := newID()
	return newProbe(cb.own(), "a challenge", wire.EventVerify, id, wire.Challenge{Type: wire.TypeVerify, Challenge: id})
}

func (e *exam) asMessage(what string, m wire.Message) probe {
	m.Context, m.MessageID = e.context(), newID()
	m.ConversationID = m.Context.ConversationID
	if m.Action != nil {
		m.ActionID = newID()
	}
	return newProbe(e.message.own(), what, wire.EventChatMessage, m.MessageID, m)
}

func (e *exam) text() probe {
	return e.asMessage("a text", wire.Message{Type: wire.TypeText, Text: "Hello from oncue doctor 🌹 <&>", ReplyTo: []string{newID()}})
}

func (t Tool) action(callID string, mode wire.Mode) wire.Action {
	return wire.Action{CallID: callID, Code: t.Code, Name: t.Code, Mode: mode, Arguments: wire.JSON(t.Arguments)}
}

func (e *exam) execute(to *endpoint, t Tool, callID string) probe {
	what, action := "an EXECUTE of "+t.Code, t.action(callID, wire.Execute)
	if to.callback == e.message {
		return e.asMessage(what, wire.Message{Type: wire.TypeAction, Action: &action})
	}
	return newProbe(to, what, wire.EventToolExecute, callID, wire.ToolRequest{Type: wire.TypeAction, Context: e.context(), Action: action})
}

func (e *exam) statusCheck(callID string) probe {
	request := wire.StatusRequest{Type: wire.TypeStatus, Context: e.context(), CallID: callID, Code: cmp.Or(e.Action.Code, "oncue_doctor")}
	return newProbe(e.status, "a status check", wire.EventToolStatus, newID(), request)
}

// An answer is what came back. Its String is safe to print.
type answer struct {
	code int
	body []byte
}

func (a answer) accepted() bool { return a.code/100 == 2 }

func (a answer) String() string { return fmt.Sprintf("%d %s", a.code, quote(a.body)) }

// quote shows the start of a receiver's text, with nothing that a terminal would obey.
func quote(text []byte) string { return fmt.Sprintf("%#.120q", bytes.TrimSpace(text)) }

func (e *exam) send(ctx context.Context, p probe) (answer, error) {
	at := time.Now().Add(-p.age)
	signature, err := p.to.signer.Sign(p.id, at, p.body)
	if err != nil {
		return answer{}, err
	}
	if p.signature != nil {
		signature = p.signature(signature)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.to.address, bytes.NewBufferString(string(p.body)+p.unsigned))
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(wire.HeaderEventType, p.event)
	req.Header.Set(wire.HeaderEventID, p.id)
	req.Header.Set(wire.HeaderIdempotencyKey, p.id)
	if p.event == wire.EventChatMessage {
		req.Header.Set(wire.HeaderSequence, "1")
	}
	req.Header.Set(standardwebhooks.HeaderWebhookID, p.id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(at.Unix(), 10))
	if signature != "" {
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return answer{}, fmt.Errorf("%s got no answer: %#q", p.what, err.Error())
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, wire.MaxResultBytes+1))
	if err != nil {
		return answer{}, fmt.Errorf("%s got half an answer: %#q", p.what, err.Error())
	}
	return answer{resp.StatusCode, body}, nil
}

// accepted sends a probe that must get a 2xx.
func (e *exam) accepted(ctx context.Context, p probe) (answer, error) {
	a, err := e.send(ctx, p)
	if err == nil && !a.accepted() {
		err = fmt.Errorf("%s got %s", p.what, a)
	}
	return a, err
}

// outcome sends a probe that must get a business result.
func (e *exam) outcome(ctx context.Context, p probe) (wire.Outcome, error) {
	a, err := e.accepted(ctx, p)
	if err != nil {
		return wire.Outcome{}, err
	}
	outcome, err := wire.ParseResult(a.body)
	if err != nil {
		return outcome, fmt.Errorf("%s got %s, which OnCue reads as UNKNOWN: %w", p.what, a, err)
	}
	return outcome, nil
}
