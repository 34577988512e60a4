package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/terminal"
	"github.com/oncue-chat/oncue/shared/wire"
)

var callTable = table[wire.Call]{"CALL\tCREATED\tTOOL\tSTATUS\tUSER\tARGUMENTS", func(c wire.Call) []any {
	if c.Test {
		c.Status += " (test)"
	}
	return []any{c.CallID, c.CreatedAt, c.Code, c.Status, c.UserID, c.Arguments}
}}

var historyTable = table[wire.Change]{"AT\tSTATUS\tBY\tRESPONSE", func(c wire.Change) []any { return []any{c.At, c.Status, c.Actor, c.Response} }}

type callsCommand struct {
	Call   filter `arg:"" optional:"" help:"A callId."`
	Status filter `help:"Only calls with this status, such as UNKNOWN."`
	Code   filter `help:"Only calls of this tool."`
	User   filter `placeholder:"ID" help:"Only this user's."`
	From   moment `placeholder:"TIME" help:"Made at or after this time, UTC day or age (2h)."`
	To     moment `placeholder:"TIME" help:"Made before it."`
	CSV    bool   `xor:"format" help:"Print CSV, in which no cell can act as a formula."`
	output
}

func (c *callsCommand) Validate() error {
	if c.Call != "" && *c != (callsCommand{Call: c.Call, output: c.output}) {
		return errors.New("filters and --csv are for the list; leave them out, or the callId")
	}
	return nil
}

func (c *callsCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	if c.Call != "" {
		return c.one(ctx, io, api)
	}
	wanted := wire.CallFilter{
		Status: wire.CallStatus(strings.ToUpper(string(c.Status))), Code: string(c.Code), UserID: string(c.User), From: c.From.at, To: c.To.at,
	}
	if c.CSV {
		_, err := audit.WriteCSV(io.out, wanted, 0, func(f wire.CallFilter) (wire.Page[wire.Call], error) { return api.Calls(ctx, f) })
		return err
	}
	return callTable.print(io.out, c.output, pages(func(p wire.Paging) (wire.Page[wire.Call], error) {
		wanted.Paging = p
		return api.Calls(ctx, wanted)
	}))
}

func (c *callsCommand) one(ctx context.Context, io streams, api *client.Client) error {
	call, err := api.Call(ctx, string(c.Call))
	if err != nil {
		return err
	} else if err := callTable.print(io.out, c.output, each(call)); err != nil || c.JSON {
		return err
	}
	fmt.Fprintln(io.out)
	if call.Result != nil {
		fmt.Fprintf(io.out, "Result: %s\n\n", terminal.Line(string(call.Result)))
	}
	return historyTable.print(io.out, c.output, each(call.History...))
}

type reconcileCommand struct {
	Call    string   `arg:"" help:"The callId."`
	Status  string   `arg:"" help:"SUCCEEDED or FAILED: what your own records say."`
	Message string   `help:"Words for the persona."`
	Data    jsonText `placeholder:"JSON" help:"The result's data."`
	output
}

func (*reconcileCommand) Help() string {
	return "Record the verdict in your receiver under the callId first: the request may still arrive late."
}

func (c *reconcileCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	call, err := api.Reconcile(ctx, c.Call, wire.Result{Status: wire.CallStatus(strings.ToUpper(c.Status)), Message: c.Message, Data: c.Data.value})
	if err != nil {
		return err
	}
	return c.show(io.out, call, "%s is %s.", call.CallID, call.Status)
}
