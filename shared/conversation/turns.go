package conversation

import (
	"context"
	"strconv"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/wire"
)

// Turns lists a conversation's turns, the one that is running included.
func (s *Service) Turns(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Turn], error) {
	return fit(p, func(p wire.Paging) (wire.Page[wire.Turn], error) { return s.turns(ctx, by, id, p) })
}

func (s *Service) turns(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Turn], error) {
	return read(ctx, s, by, id, func(h *oncue.Head) (wire.Page[wire.Turn], error) {
		page, err := s.Store.TurnPage(ctx, h, p)
		if err != nil {
			return wire.Page[wire.Turn]{}, err
		}
		after, _ := strconv.Atoi(p.After)
		if running := runningTurn(h); running != nil && p.Order == wire.Newest && p.After == "" {
			page.Items = append([]*oncue.Turn{running}, page.Items...)
		} else if running != nil && p.Order != wire.Newest && page.Next == "" && after < running.Number {
			page.Items = append(page.Items, running)
		}
		limit, _ := store.Limit(p)
		return s.viewTurns(ctx, cut(page, limit), func(*oncue.Turn) (*oncue.Head, error) { return h, nil })
	})
}

// runningTurn is the turn in hand. One that has written nothing yet is shown with all that waits.
func runningTurn(h *oncue.Head) *oncue.Turn {
	if h.Open != nil {
		inputs := oncue.Run{First: h.Taken + 1, Last: h.Open.Through}
		return &oncue.Turn{Number: h.Turns + 1, Inputs: inputs, StartedAt: h.Open.StartedAt, Steps: len(h.Open.Steps), Error: h.Open.Failing.Reason}
	} else if h.Waiting() > 0 && h.Silent <= h.Taken {
		return &oncue.Turn{Number: h.Turns + 1, Inputs: oncue.Run{First: h.Taken + 1, Last: min(h.Accepted, h.Taken+oncue.MaxTurnInputs)}}
	}
	return nil
}

// cut ends a page at its limit, which the running turn may have pushed it past, or at maxPageBytes.
func cut(page wire.Page[*oncue.Turn], limit int) wire.Page[*oncue.Turn] {
	size := 0
	for i, turn := range page.Items {
		if i == limit || size > maxPageBytes {
			return wire.Page[*oncue.Turn]{Items: page.Items[:i], Next: strconv.Itoa(page.Items[i-1].Number)}
		}
		size += turn.Size
	}
	return page
}

// FailedTurns lists the workspace's FAILED turns by the time when they ended.
func (s *Service) FailedTurns(ctx context.Context, by oncue.Caller, p wire.Paging) (wire.Page[wire.Turn], error) {
	return fit(p, func(p wire.Paging) (wire.Page[wire.Turn], error) {
		page, err := s.Store.FailedTurnPage(ctx, by.Workspace, p)
		if err != nil {
			return wire.Page[wire.Turn]{}, err
		}
		return s.viewTurns(ctx, page, func(turn *oncue.Turn) (*oncue.Head, error) {
			return s.Store.Head(ctx, oncue.Ref{Workspace: by.Workspace, ID: turn.Of})
		})
	})
}

func (s *Service) viewTurns(ctx context.Context, page wire.Page[*oncue.Turn], headOf func(*oncue.Turn) (*oncue.Head, error)) (wire.Page[wire.Turn], error) {
	views := wire.Page[wire.Turn]{Items: make([]wire.Turn, len(page.Items)), Next: page.Next}
	reads := make([]func() error, len(page.Items))
	for i, turn := range page.Items {
		reads[i] = func() error {
			h, err := headOf(turn)
			if err == nil {
				views.Items[i], err = s.viewTurn(ctx, h, turn)
			}
			return err
		}
	}
	return views, s.Runtime.Parallel(reads...)
}

func (s *Service) viewTurn(ctx context.Context, h *oncue.Head, turn *oncue.Turn) (wire.Turn, error) {
	view := wire.Turn{
		ID: h.TurnID(turn.Number), ConversationID: h.ID, Status: wire.TurnCommitted, Error: turn.Error,
		Reply: turn.Reply, StartedAt: turn.StartedAt, EndedAt: turn.EndedAt,
	}
	if turn.EndedAt.IsZero() {
		view.Status = wire.TurnRunning
	} else if turn.Error != "" {
		view.Status = wire.TurnFailed
	}
	if !h.Exists() {
		return view, nil // Its user is being erased.
	}

	inputs, err := s.Store.Inputs(ctx, h, turn.Inputs)
	if err != nil {
		return view, err
	}
	view.InputIDs = oncue.InputIDs(inputs)
	for _, in := range inputs {
		view.Inputs = append(view.Inputs, in.Input)
		if view.StartedAt.IsZero() {
			view.StartedAt = in.At
		}
	}
	if turn.Steps > 0 {
		if err := s.viewSteps(ctx, h, turn.Number, &view); err != nil {
			return view, err
		}
	}
	if last := turn.Last; !last.EndedAt.IsZero() {
		if turn.LastIsReply {
			last.Text = turn.Reply
		}
		view.Steps = append(view.Steps, last)
	}
	for _, step := range view.Steps {
		view.Tokens.Input += step.Tokens.Input
		view.Tokens.Output += step.Tokens.Output
	}
	return view, nil
}

func (s *Service) viewSteps(ctx context.Context, h *oncue.Head, turn int, view *wire.Turn) error {
	steps, err := s.Store.Steps(ctx, h, turn)
	for i, step := range steps {
		view.Steps = append(view.Steps, wire.Step{Model: step.Model, Text: step.Text, Tokens: step.Tokens, StartedAt: step.StartedAt, EndedAt: step.EndedAt})
		for j, use := range step.Uses {
			c := wire.TurnCall{Step: i, CallID: use.CallID, Code: step.Calls[j].Name, Arguments: step.Calls[j].Object(), Refused: use.Refused}
			if q := use.Query; q != nil {
				c.Status, c.Result, c.StartedAt, c.EndedAt = q.Status, q.Result, q.StartedAt, q.EndedAt
			} else if use.Asset != nil {
				c.Status = wire.Succeeded
			} else if call, err := s.Store.Call(ctx, h.Workspace, use.CallID); err != nil {
				return err
			} else if call != nil {
				c.Status, c.Result, c.StartedAt = call.Status, call.Result, call.CreatedAt
				if call.Result != nil {
					c.EndedAt = call.History[len(call.History)-1].At
				}
			}
			view.Calls = append(view.Calls, c)
		}
	}
	return err
}
