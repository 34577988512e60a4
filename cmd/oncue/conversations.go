package main

import (
	"context"
	"strings"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/wire"
)

type conversationsCommand struct {
	Persona filter `placeholder:"UID" help:"Only this persona's."`
	User    filter `placeholder:"ID" help:"Only this user's."`
	output
}

func (c *conversationsCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	t := table[wire.Conversation]{"CONVERSATION\tPERSONA\tUSER\tTHREAD\tSTATE", func(c wire.Conversation) []any {
		var state []string
		if c.Test {
			state = append(state, "test")
		}
		if c.TakenOver {
			state = append(state, "taken over")
		}
		for _, lock := range c.Locks {
			state = append(state, lock.Tool+" locked")
		}
		return []any{c.ID, c.PersonaUID, c.UserID, c.Thread, strings.Join(state, ", ")}
	}}
	return t.print(io.out, c.output, pages(func(p wire.Paging) (wire.Page[wire.Conversation], error) {
		return api.Conversations(ctx, wire.ConversationFilter{Paging: p, PersonaUID: string(c.Persona), UserID: string(c.User)})
	}))
}

type conversationArgument struct {
	Conversation string `arg:"" help:"Its id, as oncue conversations shows it."`
}

type takeoverCommand struct{ conversationArgument }

func (c *takeoverCommand) Run(ctx context.Context, api *client.Client) error {
	_, err := api.TakeOver(ctx, c.Conversation)
	return err
}

type releaseCommand struct{ conversationArgument }

func (c *releaseCommand) Run(ctx context.Context, api *client.Client) error {
	_, err := api.Release(ctx, c.Conversation)
	return err
}

type sayCommand struct {
	conversationArgument
	Text string `arg:""`
	output
}

func (c *sayCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	m, err := api.Say(ctx, c.Conversation, c.Text)
	if err != nil {
		return err
	}
	return c.show(io.out, m, "%s is %s.", m.MessageID, m.Status)
}

type memoryCommand struct {
	conversationArgument
	Set   *string `xor:"format" placeholder:"TEXT" help:"Replace it."`
	Clear bool    `xor:"format" help:"Forget all that has left the history window."`
	output
}

func (c *memoryCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	if c.Clear {
		return api.DeleteMemory(ctx, c.Conversation)
	} else if c.Set != nil {
		return api.PutMemory(ctx, c.Conversation, *c.Set)
	}
	memory, err := api.Memory(ctx, c.Conversation)
	if err != nil {
		return err
	}
	return c.show(io.out, memory, "%s", memory.Text)
}

type scheduledCommand struct {
	conversationArgument
	Cancel *string `xor:"format" placeholder:"INPUT" help:"Cancel the input with this id."`
	output
}

func (c *scheduledCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	if c.Cancel != nil {
		return api.Unschedule(ctx, c.Conversation, *c.Cancel)
	}
	t := table[wire.Input]{"INPUT\tAT\tUNLESS USER WRITES\tCONTENT", func(in wire.Input) []any {
		if in.Event != nil {
			in.Text = "event " + in.Event.Code + " " + string(in.Event.Parameters)
		}
		return []any{in.ID, in.At, in.UnlessUserWrites, in.Text}
	}}
	return t.print(io.out, c.output, pages(func(p wire.Paging) (wire.Page[wire.Input], error) { return api.Scheduled(ctx, c.Conversation, p) }))
}
