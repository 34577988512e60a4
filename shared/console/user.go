package console

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// A user's id is free text, so it goes in the query: a gateway may decode a path.

func (c *console) showUser(r *request) error {
	userID := r.query.Get("userId")
	if userID == "" {
		return oncue.NotFound.Errorf("The address names no user; open one from a conversation.")
	}
	if r.did("erase", func() error { return c.conversations.Erase(r.ctx, r.by, userID) }) {
		return r.redirect(address("/conversations"), "The user is erased.")
	}
	list, err := c.conversations.List(r.ctx, r.by, wire.ConversationFilter{Paging: r.newest(), UserID: userID})
	if err != nil {
		return err
	}
	return r.render(page{Template: "user", Section: "conversations", Title: userID, Parent: conversationsHome}, struct {
		UserID string
		List   listing[wire.Conversation]
	}{userID, listed(r, list)})
}

// exportUser writes one wire.Exported a line.
func (c *console) exportUser(r *request) error {
	var lines bytes.Buffer
	encoder := jsontext.NewEncoder(&lines)
	f := wire.UserFilter{Paging: wire.Paging{After: r.query.Get("after")}, User: wire.User{UserID: r.query.Get("userId")}}
	for range audit.ResponsePages {
		page, err := c.conversations.Export(r.ctx, r.by, f)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := json.MarshalEncode(encoder, item); err != nil {
				return err
			}
		}
		f.After = page.Next
		if f.After == "" || lines.Len() > audit.ResponseBytes {
			break
		}
	}
	return r.download("user.jsonl", "application/jsonl", lines.Bytes(), f.After)
}
