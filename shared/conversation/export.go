package conversation

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/wire"
)

// A section lists one kind of thing that a conversation keeps.
type section func(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Exported], error)

func sectionOf[T any](list func(context.Context, oncue.Caller, string, wire.Paging) (wire.Page[T], error), wrap func(*T) wire.Exported) section {
	return func(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Exported], error) {
		page, err := list(ctx, by, id, p)
		return store.MapPage(page, func(item T) wire.Exported { return wrap(&item) }), err
	}
}

func (s *Service) sections() []section {
	input := func(in *wire.Input) wire.Exported { return wire.Exported{Input: in} }
	return []section{
		s.exportProfile,
		sectionOf(s.Inputs, input),
		sectionOf(s.Recorded, input),
		s.exportScheduled,
		sectionOf(s.Turns, func(t *wire.Turn) wire.Exported { return wire.Exported{Turn: t} }),
		sectionOf(s.callsOf, func(c *wire.Call) wire.Exported { return wire.Exported{Call: c} }),
		sectionOf(s.messages, func(m *wire.MessageRecord) wire.Exported { return wire.Exported{Message: m} }),
	}
}

// Export lists everything that is kept on a user, conversation by conversation. Its cursor reads
// CONVERSATION.SECTION.CURSOR, so that a heavy user takes more pages and no more memory.
func (s *Service) Export(ctx context.Context, by oncue.Caller, f wire.UserFilter) (page wire.Page[wire.Exported], err error) {
	f.Limit = cmp.Or(f.Limit, wire.MaxLimit)
	limit, err := store.Limit(f.Paging)
	if err := cmp.Or(err, checkUserID(f.UserID)); err != nil {
		return page, err
	}
	sections := s.sections()
	from, rest, _ := strings.Cut(cmp.Or(f.After, ".0."), ".")
	digit, after, _ := strings.Cut(rest, ".")
	at, err := strconv.Atoi(digit)
	if err != nil || at < 0 || at >= len(sections) || (f.After != "" && !oncue.ValidID(from)) {
		return page, store.ErrCursor
	}
	size := 0
	err = s.Store.UserConversations(ctx, by.Workspace, f.UserID, from, func(ids []string) (bool, error) {
		for _, id := range ids {
			if id != from {
				at, after = 0, ""
			}
			for at < len(sections) {
				if len(page.Items) == limit || size > maxPageBytes {
					page.Next = id + "." + strconv.Itoa(at) + "." + after
					return false, nil
				}
				part, err := sections[at](ctx, by, id, wire.Paging{After: after, Limit: limit - len(page.Items)})
				if err != nil && !errors.Is(err, store.ErrNoConversation) {
					return false, err
				}
				for _, item := range part.Items {
					item.ConversationID = id
					page.Items = append(page.Items, item)
				}
				size, after = size+encodedSize(part), part.Next
				if after == "" {
					at++
				}
			}
		}
		return true, nil
	})
	return page, err
}

func (s *Service) exportProfile(ctx context.Context, by oncue.Caller, id string, _ wire.Paging) (wire.Page[wire.Exported], error) {
	return read(ctx, s, by, id, func(h *oncue.Head) (page wire.Page[wire.Exported], err error) {
		item := wire.Exported{Conversation: new(viewConversation(h))}
		if item.User, err = s.Store.Attributes(ctx, h); err != nil {
			return page, err
		}
		memory, err := s.Store.Memory(ctx, h)
		if err != nil {
			return page, err
		}
		item.Memory = memory.Text
		return wire.Page[wire.Exported]{Items: []wire.Exported{item}}, nil
	})
}

func (s *Service) exportScheduled(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Exported], error) {
	return read(ctx, s, by, id, func(h *oncue.Head) (wire.Page[wire.Exported], error) {
		page, err := s.Store.ScheduledPage(ctx, h, p, nil)
		return store.MapPage(page, func(in *oncue.Input) wire.Exported { return wire.Exported{Scheduled: &in.Input, User: in.User} }), err
	})
}

func (s *Service) callsOf(ctx context.Context, by oncue.Caller, id string, p wire.Paging) (wire.Page[wire.Call], error) {
	return read(ctx, s, by, id, func(h *oncue.Head) (wire.Page[wire.Call], error) {
		page, err := s.Store.ConversationCallPage(ctx, h, p, func(*oncue.Call) bool { return true })
		return store.MapPage(page, viewCall), err
	})
}
