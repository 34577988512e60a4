package client

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A Session follows one conversation by polling, an exchange at a time. It needs an admin key, and
// is for one goroutine.
type Session struct {
	client   *Client
	base     wire.Chat
	id       string // empty until the conversation exists
	sequence int    // of the last message seen
	turnID   string // of the last turn seen to end
	held     []string
}

// News is what has happened in a conversation since it was last asked.
type News struct {
	Messages  []wire.MessageRecord
	Turn      wire.Turn // the newest to end; zero if none has
	TakenOver bool
}

// Join follows the conversation that base names, from now on. Every input starts from base.
func (c *Client) Join(ctx context.Context, base wire.Chat) (*Session, error) {
	s := &Session{client: c, base: base}
	for found, err := range wire.All("", func(after string) (wire.Page[wire.Conversation], error) {
		return c.Conversations(ctx, wire.ConversationFilter{Paging: wire.Paging{After: after}, PersonaUID: base.PersonaUID, UserID: base.UserID})
	}) {
		if err != nil {
			return nil, err
		} else if found.Thread == base.Thread && found.Test == base.Test {
			s.id = found.ID
			return s, s.skipPast(ctx)
		}
	}
	return s, nil
}

var newest = wire.Paging{Order: wire.Newest, Limit: 1}

func (s *Session) skipPast(ctx context.Context) error {
	messages, err := s.client.Messages(ctx, s.id, wire.MessagePoll{Paging: newest})
	if err != nil {
		return err
	} else if len(messages.Items) > 0 {
		s.sequence = messages.Items[0].Sequence
	}
	_, err = s.newTurn(ctx)
	return err
}

// newTurn returns the newest turn, unless it has been seen to end before.
func (s *Session) newTurn(ctx context.Context) (wire.Turn, error) {
	turns, err := s.client.Turns(ctx, s.id, newest)
	if err != nil || len(turns.Items) == 0 || turns.Items[0].ID == s.turnID {
		return wire.Turn{}, err
	}
	turn := turns.Items[0]
	if turn.Status != wire.TurnRunning {
		s.turnID = turn.ID
	}
	return turn, nil
}

// Say submits the user's text.
func (s *Session) Say(ctx context.Context, text string) error {
	input := s.base
	input.Type, input.Text = wire.InputMessage, text
	return s.submit(ctx, input)
}

// Fire submits an event.
func (s *Session) Fire(ctx context.Context, event wire.Occurrence) error {
	input := s.base
	input.Type, input.Event = wire.InputEvent, &event
	return s.submit(ctx, input)
}

func (s *Session) submit(ctx context.Context, input wire.Chat) error {
	accepted, err := s.client.Chat(ctx, input, "")
	if err == nil {
		s.id = accepted.ConversationID
	}
	return err
}

// Confirm answers the last confirmation that Await has returned and that has no answer yet.
func (s *Session) Confirm(ctx context.Context, approved bool) error {
	if len(s.held) == 0 {
		return errors.New("no confirmation is waiting")
	}
	last := len(s.held) - 1
	_, err := s.client.Confirm(ctx, s.held[last], approved)
	// Unless the user now hears that it is over, it stays, so that trying again can't answer another one.
	if err == nil || s.refusedForGood(ctx, s.held[last], err) {
		s.held = s.held[:last]
	}
	return err
}

// refusedForGood looks at the call, since a takeover also gives a conflict, and leaves it HELD.
func (s *Session) refusedForGood(ctx context.Context, callID string, err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Status != http.StatusConflict {
		return ok && refusal.Status == http.StatusNotFound
	}
	call, err := s.client.Call(ctx, callID)
	return err == nil && call.Status != wire.Held
}

// Await returns once no input waits for the persona. Meanwhile, failing is told each new reason why
// the model is being tried again.
func (s *Session) Await(ctx context.Context, failing func(reason string)) (news News, err error) {
	for reason := ""; s.id != ""; {
		now, err := s.client.Conversation(ctx, s.id)
		if err != nil {
			return news, err
		}
		turn, err := s.newTurn(ctx)
		if err != nil {
			return news, err
		}
		if turn.Status == wire.TurnRunning && turn.Error != "" && turn.Error != reason {
			reason = turn.Error
			failing(reason)
		} else if !turn.EndedAt.IsZero() {
			news.Turn = turn
		}
		news.TakenOver = now.TakenOver
		if now.WaitingInputs == 0 || now.TakenOver {
			return news, s.collect(ctx, &news, 0)
		} else if err := s.collect(ctx, &news, 1); err != nil { // Briefly, since a turn may end with no message.
			return news, err
		}
	}
	return news, nil
}

func (s *Session) collect(ctx context.Context, news *News, waitSeconds int) error {
	for m, err := range wire.All(strconv.Itoa(s.sequence), func(after string) (wire.Page[wire.MessageRecord], error) {
		return s.client.Messages(ctx, s.id, wire.MessagePoll{Paging: wire.Paging{After: after}, Wait: waitSeconds})
	}) {
		if err != nil {
			return err
		}
		news.Messages, s.sequence = append(news.Messages, m), m.Sequence
		if m.Confirmation != nil {
			s.held = append(s.held, m.Confirmation.CallID)
		}
	}
	return nil
}
