package store

import (
	"context"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/table"
	"github.com/oncue-chat/oncue/shared/wire"
)

// SetAttributes replaces what the persona may know of the user. It writes only what has changed.
func (tx *Tx) SetAttributes(attributes wire.JSON) {
	if attributes == nil {
		return
	}
	if digest := oncue.Digest(string(attributes)); digest != tx.Head.Attributes {
		tx.Head.Attributes = digest
		tx.putProfile(attributes)
	}
}

// putProfile also lists the conversation, so that the head's many writes touch no list.
func (tx *Tx) putProfile(attributes wire.JSON) {
	h := tx.Head
	var in indexed
	sort := stamp(h.CreatedAt) + "#" + h.ID
	allOf("conversations", h.Workspace).place(&in, h.ID, sort)
	groupOf("conversations", h.Workspace, h.PersonaUID).place(&in, h.ID, sort)
	usersOwn("conversations", h.Workspace, h.UserID).place(&in, h.ID, sort)
	tx.putIf(table.Always, profileKey(h), &oncue.Profile{ConversationID: h.ID, Attributes: attributes}, in)
}

// Attributes returns what the persona may know of the user, or nil.
func (s *Store) Attributes(ctx context.Context, h *oncue.Head) (wire.JSON, error) {
	if h.Attributes == "" {
		return nil, nil
	}
	profile, err := fetch[oncue.Profile](ctx, s, profileKey(h))
	if err != nil {
		return nil, err
	} else if profile == nil || oncue.Digest(string(profile.Attributes)) != h.Attributes {
		return nil, ErrStale
	}
	return profile.Attributes, nil
}

// userBatch is how many of a user's conversations are listed, and then handled, at a time.
const userBatch = 32

// UserConversations passes on the ids of a user's conversations in batches, in order from a given
// id, until each returns false. Its reads are consistent.
func (s *Store) UserConversations(ctx context.Context, workspace, userID, from string, each func(ids []string) (more bool, err error)) error {
	r := between(userKey(workspace, userID, profilePrefix+from), profilePrefix+last)
	r.Limit = userBatch
	for {
		items, left, err := s.table.Range(ctx, r)
		if err != nil {
			return unread(err)
		}
		ids := make([]string, len(items))
		for i, item := range items {
			ids[i], r.From = strings.TrimPrefix(item.Sort, profilePrefix), item.Sort+" "
		}
		if more, err := each(ids); !more || !left || err != nil {
			return err
		}
	}
}

// ConversationPage lists the conversations that pass the filter and that the caller may see.
func (s *Store) ConversationPage(ctx context.Context, by oncue.Caller, f wire.ConversationFilter) (wire.Page[*oncue.Head], error) {
	w, err := newWalk(everything, f.Paging)
	if err != nil || (f.PersonaUID != "" && !oncue.ValidID(f.PersonaUID)) {
		return wire.Page[*oncue.Head]{}, err
	}
	sh := allOf("conversations", by.Workspace)
	if f.UserID != "" {
		sh = usersOwn("conversations", by.Workspace, f.UserID)
	} else if f.PersonaUID != "" {
		sh = groupOf("conversations", by.Workspace, f.PersonaUID)
	}
	itsHead := func(e table.Entry) (table.Key, bool) {
		return headKey(oncue.Ref{Workspace: by.Workspace, ID: strings.TrimPrefix(e.Item.Sort, profilePrefix)}), true
	}
	return collect(ctx, s, w, s.shelved(itsHead, sh), func(h *oncue.Head) bool {
		h.Ref = h.In(by.Workspace)
		return by.Sees(h) && (f.PersonaUID == "" || h.PersonaUID == f.PersonaUID)
	})
}
