package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/terminal"
	"github.com/oncue-chat/oncue/shared/wire"
)

const chatCommands = `/event CODE [JSON] fires an event, /approve and /decline answer a confirmation, and /quit ends. Begin with // to say something that starts with a slash.`

type chatCommand struct {
	Persona    string   `arg:"" help:"The personaUid."`
	User       string   `default:"oncue-cli" placeholder:"ID" help:"The userId; ${default} by default."`
	Thread     string   `help:"The thread. A new one is a new conversation."`
	Attributes jsonText `placeholder:"JSON" help:"What the persona may know of the user."`
	Real       bool     `help:"Have a real conversation: tools run, and replies go to the message callback."`
	output
}

func (*chatCommand) Help() string {
	return "It is a test conversation unless you say --real: the model is real, and every call is simulated. Each line is one input. " + chatCommands
}

func (c *chatCommand) Run(ctx context.Context, io streams, api *client.Client) error {
	session, err := api.Join(ctx, wire.Chat{PersonaUID: c.Persona, UserID: c.User, Thread: c.Thread, User: c.Attributes.value, Test: !c.Real})
	if err != nil {
		return err
	}
	if io.interactive {
		kind := "A test conversation: every call is simulated."
		if c.Real {
			kind = "A REAL conversation: calls run."
		}
		fmt.Fprintln(io.err, kind, chatCommands)
	}
	lines := bufio.NewScanner(asText(io.in))
	lines.Buffer(nil, oncue.MaxRequestBytes)
	for number := 1; ; number++ {
		if io.interactive {
			fmt.Fprint(io.err, "> ")
		}
		if more, err := scan(ctx, lines); errors.Is(err, bufio.ErrTooLong) {
			return fmt.Errorf("line %d: it is over %d KB; shorten it to %d KB at most", number, oncue.MaxRequestBytes/oncue.KB, oncue.MaxTextBytes/oncue.KB)
		} else if !more || strings.TrimSpace(lines.Text()) == "/quit" {
			return err
		}
		err := c.exchange(ctx, io, session, strings.TrimSpace(lines.Text()))
		if err != nil && (!io.interactive || ctx.Err() != nil) {
			return fmt.Errorf("line %d: %w", number, err)
		} else if err != nil {
			fmt.Fprintln(io.err, explain(err))
		}
	}
}

// scan is Scanner.Scan that Ctrl-C can end.
func scan(ctx context.Context, lines *bufio.Scanner) (more bool, err error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case more = <-scanned:
		return more, lines.Err()
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// exchange sends one line and prints what comes of it. An empty line only looks for new messages.
func (c *chatCommand) exchange(ctx context.Context, io streams, session *client.Session, line string) error {
	if err := send(ctx, session, line); err != nil {
		return err
	}
	// What came before a failure is shown too: it will not come again, and /approve may answer it.
	news, failure := session.Await(ctx, func(reason string) {
		fmt.Fprintf(io.err, "  [the model is being tried again: %s]\n", terminal.Line(reason))
	})
	if news.TakenOver {
		fmt.Fprintln(io.err, "  [a person has taken this conversation over, so the persona is silent]")
	}
	notes := io.out
	if c.JSON {
		notes = io.err
	}
	for _, call := range news.Turn.Calls {
		outcome := string(call.Status)
		if call.Refused != "" {
			outcome = "refused: " + call.Refused
		}
		fmt.Fprintf(notes, "  [%s]\n", terminal.Line(fmt.Sprintf("call %s %s: %s", call.Code, call.Arguments, outcome)))
	}
	for _, m := range news.Messages {
		if err := c.show(io.out, m, "%s", c.spoken(m.Message)); err != nil {
			return err
		}
	}
	if news.Turn.Status == wire.TurnFailed {
		return errors.New("the turn failed: " + terminal.Line(news.Turn.Error))
	}
	return failure
}

// spoken marks every line of a text as the persona's, so that none can pass for a call or a prompt.
func (c *chatCommand) spoken(m wire.Message) string {
	switch m.Type {
	case wire.TypeText:
		return c.Persona + ": " + strings.ReplaceAll(m.Text, "\n", "\n"+c.Persona+": ")
	case wire.TypeConfirmation:
		return "  [" + terminal.Line(content(m)) + "? /approve or /decline]"
	}
	return "  [" + terminal.Line(content(m)) + "]"
}

func send(ctx context.Context, session *client.Session, line string) error {
	command, rest, _ := strings.Cut(line, " ")
	switch {
	case line == "":
		return nil
	case !strings.HasPrefix(line, "/") || strings.HasPrefix(line, "//"):
		return session.Say(ctx, strings.TrimPrefix(line, "/"))
	case line == "/approve" || line == "/decline":
		return session.Confirm(ctx, line == "/approve")
	case command == "/event":
		code, text, given := strings.Cut(strings.TrimSpace(rest), " ")
		var parameters jsonText
		if given {
			if err := parameters.UnmarshalText([]byte(text)); err != nil {
				return fmt.Errorf("the event's parameters %w", err)
			}
		}
		return session.Fire(ctx, wire.Occurrence{Code: code, Parameters: parameters.value})
	}
	return fmt.Errorf("there is no such command: %s", chatCommands)
}
