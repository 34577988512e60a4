package main

import (
	"context"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/wire"
)

type usageCommand struct {
	From filter `placeholder:"DAY" help:"The first UTC day, such as 2027-01-31; 30 days before the last by default."`
	To   filter `placeholder:"DAY" help:"The last; today by default."`
	output
}

func (c *usageCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	t := table[wire.Usage]{"DAY\tPERSONA\tTURNS\tCALLS\tTOKENS", func(u wire.Usage) []any { return []any{u.Day, u.PersonaUID, u.Turns, u.Calls, u.Tokens} }}
	return t.print(io.out, c.output, pages(func(p wire.Paging) (wire.Page[wire.Usage], error) {
		return api.Usage(ctx, wire.UsageFilter{Paging: p, From: string(c.From), To: string(c.To)})
	}))
}
