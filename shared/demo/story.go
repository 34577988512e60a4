package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/terminal"
	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	user = "u-1001"
	// pollInterval paces the wait for a scene's end, for which the API has no long poll.
	pollInterval = 10 * time.Millisecond
)

// A scene is one lesson. Only what the shop does is scripted: the rest is printed as it happens.
type scene struct {
	lesson string
	play   func(*Demo, context.Context) error
}

var story = []scene{
	{"An event tells the persona what happened, and can start a turn.", (*Demo).enter},
	{"A QUERY is called within the turn, and the reply is written from its result.", says("What's my balance?")},
	{"An ACTION is sent at most once. With CALLBACK and MESSAGE, a NOTIFY follows its success.", says("A rose, please")},
	{"The shop has the last word. A refusal is FAILED, and no NOTIFY follows.", says("Now a rocket!")},
	{"With MESSAGE alone an action is only planned. It follows the reply: text, assets, actions.", says("Send me a selfie")},
	{"This time the shop does not answer. The outcome is UNKNOWN, which locks the tool.", says("Here's a cake for you")},
	{"The lock refuses a second try. Nothing is sent, so nobody pays twice.", says("Nothing happened? Send the cake again")},
	{"The operator asks the shop's books and reconciles. The lock lifts, and the late NOTIFY goes out.", (*Demo).reconcile},
	{"At its next turn the persona knows the outcome.", says("How many coins do I have now?")},
}

// Play plays the story, and ends by checking the shop's ledger.
func (d *Demo) Play(ctx context.Context) error {
	d.transcript.printf("Mia is an AI persona, and %s is a viewer with %d coins in a gift shop.\n"+
		"The shop is the operator's backend. Every request to it is signed, and it checks each one.\n", user, openingCoins)
	for i, s := range story {
		d.transcript.printf("\n%d. %s\n", i+1, s.lesson)
		if err := s.play(d, ctx); err != nil {
			return fmt.Errorf("scene %d: %w", i+1, err)
		}
	}
	return d.checkLedger(ctx)
}

func (d *Demo) enter(ctx context.Context) error {
	event := &wire.Occurrence{Code: roomEntered, Parameters: wire.JSON(`{"nickname":"Sam"}`)}
	return d.submit(ctx, wire.Chat{Type: wire.InputEvent, Event: event}, fmt.Sprintf("event %s %s", event.Code, event.Parameters))
}

func says(text string) func(*Demo, context.Context) error {
	return func(d *Demo, ctx context.Context) error {
		return d.submit(ctx, wire.Chat{Type: wire.InputMessage, Text: text}, "message “"+text+"”")
	}
}

// submit plays one turn.
func (d *Demo) submit(ctx context.Context, chat wire.Chat, shown string) error {
	d.transcript.line(toOnCue, "POST /v1/chat", shown)
	chat.PersonaUID, chat.UserID = persona, user
	accepted, err := d.API.Chat(ctx, chat, "")
	if err != nil {
		return err
	}
	d.conversation = accepted.ConversationID
	if _, err := d.idle(ctx); err != nil {
		return err
	}
	turn, err := d.turnOf(ctx, d.conversation, accepted.InputID)
	if turn.Status == wire.TurnFailed {
		return fmt.Errorf("the turn failed: %s", terminal.Line(turn.Error))
	}
	return err
}

// turnOf returns the recent turn that took an input.
func (d *Demo) turnOf(ctx context.Context, conversationID, inputID string) (wire.Turn, error) {
	turns, err := d.API.Turns(ctx, conversationID, wire.Paging{Order: wire.Newest, Limit: 10})
	for _, turn := range turns.Items {
		if slices.Contains(turn.InputIDs, inputID) {
			return turn, nil
		}
	}
	return wire.Turn{}, cmp.Or(err, errors.New("no recent turn took the input"))
}

// tell prints an exchange. Before a reply, it adds what the shop could not see of that turn.
func (d *Demo) tell(ctx context.Context, x exchange) {
	if len(x.ReplyTo) > 0 {
		turn, _ := d.turnOf(ctx, x.ConversationID, x.ReplyTo[0]) // the reply is worth printing without it
		for _, call := range turn.Calls {
			if call.Refused != "" {
				d.transcript.line(inOnCue, "refused", call.Code+": "+call.Refused)
			} else if call.Status == wire.Unknown && call.Code != getBalance {
				d.transcript.line(inOnCue, "UNKNOWN", call.Code+" is locked in this conversation")
			}
		}
	}
	x.print(d.transcript)
}

// idle waits until every input is answered and every message delivered.
func (d *Demo) idle(ctx context.Context) (wire.Conversation, error) {
	for {
		c, err := d.API.Conversation(ctx, d.conversation)
		if err != nil || c.WaitingInputs+c.WaitingMessages == 0 {
			return c, err
		}
		time.Sleep(pollInterval)
	}
}

// reconcile does it in the right order: the shop records its verdict first, and OnCue is told
// the outcome that stands there.
func (d *Demo) reconcile(ctx context.Context) error {
	c, err := d.idle(ctx)
	if err != nil {
		return err
	}
	if len(c.Locks) == 0 {
		d.transcript.line(inOnCue, "no lock", "the model left nothing to reconcile")
	}
	for _, lock := range c.Locks {
		outcome, err := d.shop.Settle(ctx, lock.CallID, wire.Result{Status: wire.Failed, Message: "The request never arrived"})
		if err != nil {
			return err
		}
		d.transcript.line(toOnCue, "POST …/reconcile", string(outcome.Result))
		err = d.API.Send(ctx, client.Request{Method: http.MethodPost, Path: client.Path("calls", lock.CallID, "reconcile"), Body: outcome.Result})
		if err != nil {
			return err
		}
	}
	_, err = d.idle(ctx)
	return err
}

// Invite prints how to go on with the story's conversation by hand.
func (d *Demo) Invite(ctx context.Context) error {
	sent, err := d.API.Messages(ctx, d.conversation, wire.MessagePoll{Paging: wire.Paging{Limit: wire.MaxLimit}})
	if err != nil {
		return err
	}
	d.transcript.printf(`
The shop stays open until Ctrl-C, which also removes its data.

  Console    %[1]s/console
  Admin key  %[2]s

Say something. A cake always times out, and leaves you a call to reconcile.

  curl %[1]s/v1/chat -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"personaUid":"%[3]s","userId":"%[4]s","type":"message","text":"A rose, please"}'

Read the reply:

  curl '%[1]s/v1/conversations/%[5]s/messages?after=%[6]d&wait=20' -H 'Authorization: Bearer %[2]s'

`, d.API.URL, d.API.Key, persona, user, d.conversation, len(sent.Items))
	return nil
}
