package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/wire"
)

var messageTable = table[wire.MessageRecord]{"MESSAGE\tCREATED\tSTATUS\tUSER\tCONTENT", func(m wire.MessageRecord) []any {
	return []any{m.MessageID, m.CreatedAt, m.Status, m.Context.UserID, content(m.Message)}
}}

var attemptTable = table[wire.Attempt]{"ATTEMPT\tTOOK\tERROR", func(a wire.Attempt) []any {
	return []any{a.At, time.Duration(a.DurationMS) * time.Millisecond, a.Error}
}}

func content(m wire.Message) string {
	switch {
	case m.Asset != nil:
		return fmt.Sprintf("%s %s %s", m.Asset.Kind, m.Asset.Code, m.Asset.URL)
	case m.Action != nil:
		return fmt.Sprintf("%s %s %s", m.Action.Mode, m.Action.Code, m.Action.Arguments)
	case m.Confirmation != nil:
		return fmt.Sprintf("confirm %s %s", m.Confirmation.Code, m.Confirmation.Arguments)
	}
	return m.Text
}

type messagesCommand struct {
	Message      filter `arg:"" optional:"" help:"A messageId."`
	Status       filter `xor:"list" help:"Only DEAD ones, or only RETRYING ones."`
	Conversation filter `xor:"list" placeholder:"ID" help:"List all of one conversation's messages instead."`
	output
}

func (c *messagesCommand) Validate() error {
	if c.Message != "" && c.Status+c.Conversation != "" {
		return errors.New("--status and --conversation are for the list; leave them out, or the messageId")
	}
	return nil
}

func (c *messagesCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	if c.Message != "" {
		return c.one(ctx, io, api)
	}
	return messageTable.print(io.out, c.output, pages(func(p wire.Paging) (wire.Page[wire.MessageRecord], error) {
		if c.Conversation != "" {
			return api.Messages(ctx, string(c.Conversation), wire.MessagePoll{Paging: p})
		}
		return api.Troubled(ctx, wire.MessageFilter{Paging: p, Status: wire.MessageStatus(strings.ToUpper(string(c.Status)))})
	}))
}

func (c *messagesCommand) one(ctx context.Context, io streams, api *client.Client) error {
	m, err := api.Message(ctx, string(c.Message))
	if err != nil {
		return err
	} else if err := messageTable.print(io.out, c.output, each(m)); err != nil || c.JSON || len(m.Attempts) == 0 {
		return err
	}
	fmt.Fprintln(io.out)
	return attemptTable.print(io.out, c.output, each(m.Attempts...))
}

type redeliverCommand struct {
	Message string `arg:"" optional:"" help:"A messageId."`
	Since   moment `placeholder:"TIME" help:"Instead, all that died at or after this time, UTC day or age (2h)."`
	output
}

func (c *redeliverCommand) Validate() error {
	if (c.Message == "") == c.Since.at.IsZero() {
		return errors.New("give either a messageId or --since")
	}
	return nil
}

func (c *redeliverCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	if c.Message == "" {
		since := c.Since.at.UTC()
		if err := api.RedeliverDead(ctx, since); err != nil {
			return err
		}
		return c.show(io.out, wire.Redelivery{Status: wire.Dead, Since: since}, "The messages that died since %s are being queued again.", since.Format(time.RFC3339))
	}
	if err := api.Redeliver(ctx, c.Message); err != nil {
		return err
	}
	m, err := api.Message(ctx, c.Message)
	if err != nil {
		return err
	}
	return c.show(io.out, m, "%s is queued again.", m.MessageID)
}
