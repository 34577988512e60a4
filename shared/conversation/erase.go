package conversation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/wire"
)

// maxNamedCalls bounds the error that names unsettled calls.
const maxNamedCalls = 20

// Erase erases a user. Once it returns, nothing of theirs can be read as a conversation or written
// by a running turn; tasks delete the items moments later. It is refused while money may still move.
func (s *Service) Erase(ctx context.Context, by oncue.Caller, userID string) error {
	if err := checkUserID(userID); err != nil {
		return err
	}
	// Look at them all first, so that a refusal leaves the user whole.
	var calls []string
	err := s.Store.UserConversations(ctx, by.Workspace, userID, "", func(ids []string) (bool, error) {
		unsettled := make([][]string, len(ids))
		err := s.eachOf(ids, func(i int) (err error) {
			unsettled[i], err = read(ctx, s, by, ids[i], func(h *oncue.Head) ([]string, error) { return s.unsettled(ctx, h) })
			return err
		})
		calls = append(calls, slices.Concat(unsettled...)...)
		return len(calls) < maxNamedCalls, err
	})
	if err != nil || len(calls) > 0 {
		return refuseErasure(calls, err)
	}
	return s.Store.UserConversations(ctx, by.Workspace, userID, "", func(ids []string) (bool, error) {
		return true, s.eachOf(ids, func(i int) error { return s.erase(ctx, by, ids[i]) })
	})
}

func (s *Service) erase(ctx context.Context, by oncue.Caller, id string) error {
	life := -1
	return s.update(ctx, by, id, func(tx *store.Tx) error {
		if life >= 0 && tx.Head.Life != life {
			return store.NoWrite // An earlier try landed, and the user has come back since.
		} else if tx.Head.Unsettled > 0 {
			return refuseErasure(s.unsettled(ctx, tx.Head))
		}
		life = tx.Head.Life
		tx.Erase()
		return nil
	})
}

// eachOf does something to each conversation, side by side, and passes over any that is gone.
func (s *Service) eachOf(ids []string, do func(i int) error) error {
	jobs := make([]func() error, len(ids))
	for i := range ids {
		jobs[i] = func() error {
			if err := do(i); !errors.Is(err, store.ErrNoConversation) {
				return err
			}
			return nil
		}
	}
	return s.Runtime.Parallel(jobs...)
}

func (s *Service) unsettled(ctx context.Context, h *oncue.Head) (callIDs []string, err error) {
	wanted := min(h.Unsettled, maxNamedCalls)
	for p := (wire.Paging{Limit: wire.MaxLimit, Order: wire.Newest}); len(callIDs) < wanted; {
		page, err := s.Store.ConversationCallPage(ctx, h, p, func(c *oncue.Call) bool { return !c.Status.Settled() })
		if err != nil {
			return nil, err
		}
		for _, call := range page.Items {
			callIDs = append(callIDs, call.CallID)
		}
		p.After = page.Next
		if p.After == "" && len(callIDs) < wanted {
			return nil, store.ErrStale
		}
	}
	return callIDs, nil
}

func refuseErasure(callIDs []string, err error) error {
	if err != nil {
		return err
	}
	return oncue.Conflict.Errorf("The user has calls that are not settled; reconcile them, or let them finish, first: %s",
		strings.Join(callIDs[:min(len(callIDs), maxNamedCalls)], ", "))
}
