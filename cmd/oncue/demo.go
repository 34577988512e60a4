package main

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"

	"github.com/oncue-chat/oncue/shared/demo"
	"github.com/oncue-chat/oncue/shared/wire"
)

type demoCommand struct {
	Keep     bool           `help:"After the story, leave the shop running until Ctrl-C."`
	Listen   string         `placeholder:"ADDR" help:"Where the API listens; a free port on 127.0.0.1 by default."`
	ModelURL string         `placeholder:"URL" and:"model" help:"A real OpenAI-compatible model's URL: the part before /chat/completions."`
	Model    string         `placeholder:"NAME" and:"model" help:"That model's name."`
	AllowNet []netip.Prefix `placeholder:"CIDR" help:"Open a private range to that model. Loopback is open already."`
}

func (*demoCommand) Help() string {
	return "The model is a scripted one unless you name another, whose key is taken from ONCUE_MODEL_KEY."
}

func (c *demoCommand) Run(ctx context.Context, io streams) (err error) {
	// The transcript tells what the server would log, but for its errors.
	slog.SetDefault(slog.New(slog.NewTextHandler(io.err, &slog.HandlerOptions{Level: slog.LevelError})))
	options := demo.Options{Out: io.out, Listen: c.Listen, AllowNet: c.AllowNet}
	if c.ModelURL != "" || c.Model != "" {
		options.Model = &wire.Model{Provider: wire.OpenAI, BaseURL: c.ModelURL, Model: c.Model, APIKey: new(io.getenv("ONCUE_MODEL_KEY"))}
	}
	d, err := demo.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if err := d.Play(ctx); err != nil || !c.Keep {
		return err
	}
	if err := d.Invite(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
