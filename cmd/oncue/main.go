// Oncue runs OnCue on one machine, and is the command line of any deployment.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/oncue-chat/oncue/shared/terminal"
)

type cli struct {
	Demo    demoCommand    `cmd:"" group:"Run" help:"Play a gift shop's story on a temporary store."`
	Serve   serveCommand   `cmd:"" group:"Run" help:"Run the API and its workers on a data folder."`
	Backup  backupCommand  `cmd:"" group:"Run" help:"Save a consistent copy of a running server."`
	Restore restoreCommand `cmd:"" group:"Run" help:"Unpack a backup into a new data folder."`
	RootKey rootKeyCommand `cmd:"" group:"Run" help:"Replace a stopped server's root key."`

	Workspace workspaceCommand `cmd:"" group:"Set up" help:"Make and list workspaces, with the root key."`
	Key       keyCommand       `cmd:"" group:"Set up" help:"Make, list and revoke a workspace's keys."`
	Init      initCommand      `cmd:"" group:"Set up" help:"Write a commented workspace file."`
	Diff      diffCommand      `cmd:"" group:"Set up" help:"Show what apply would change."`
	Apply     applyCommand     `cmd:"" group:"Set up" help:"Make the workspace match its file."`
	Export    exportCommand    `cmd:"" group:"Set up" help:"Print the workspace as a file."`
	Doctor    doctorCommand    `cmd:"" group:"Set up" help:"Try a receiver against what a receiver must do."`

	Calls     callsCommand     `cmd:"" group:"Operate" help:"List actions, or show one with its history."`
	Reconcile reconcileCommand `cmd:"" group:"Operate" help:"Settle a call whose outcome is unknown."`
	Messages  messagesCommand  `cmd:"" group:"Operate" help:"List RETRYING and DEAD messages, or show one with its attempts."`
	Redeliver redeliverCommand `cmd:"" group:"Operate" help:"Send a message again, or all that died."`
	Pause     pauseCommand     `cmd:"" group:"Operate" help:"Stop sending to a callback, as for a deploy."`
	Resume    resumeCommand    `cmd:"" group:"Operate" help:"Send to a paused callback again."`
	Usage     usageCommand     `cmd:"" group:"Operate" help:"List turns, calls and tokens by day and persona."`

	Chat          chatCommand          `cmd:"" group:"Converse" help:"Chat with a persona."`
	Conversations conversationsCommand `cmd:"" group:"Converse" help:"List conversations."`
	Takeover      takeoverCommand      `cmd:"" group:"Converse" help:"Give a conversation to a person."`
	Say           sayCommand           `cmd:"" group:"Converse" help:"Speak as the persona."`
	Release       releaseCommand       `cmd:"" group:"Converse" help:"Give a conversation back to its persona."`
	Memory        memoryCommand        `cmd:"" group:"Converse" help:"Show, replace or clear a conversation's memory."`
	Scheduled     scheduledCommand     `cmd:"" group:"Converse" help:"List or cancel the inputs that are held for later."`
	Import        importCommand        `cmd:"" group:"Converse" help:"Add earlier histories from JSON Lines."`
	User          userCommand          `cmd:"" group:"Converse" help:"Export or erase all that is kept on a user."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `AI personas that chat with your users and act in your business, safely.

ONCUE_URL names the deployment (` + defaultURL + ` by default), and ONCUE_KEY holds an admin key.`

// streams are where a command reads and writes.
type streams struct {
	in          io.Reader
	out, err    io.Writer
	getenv      func(string) string
	interactive bool // a person is typing
}

// An exit is an error with its own exit code. Any other gives exitFailed.
type exit struct {
	code   int
	reason error // or nil, if the output has said it all
}

func (e exit) Error() string { return fmt.Sprint(e.reason) }

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// After the first signal a second one has its usual effect, so a stop can be forced.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	stdin, err := os.Stdin.Stat()
	os.Exit(run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr, os.Getenv, err == nil && stdin.Mode()&os.ModeCharDevice != 0}))
}

func run(ctx context.Context, args []string, io streams) (code int) {
	io.out, io.err = terminal.Safe(io.out), terminal.Safe(io.err)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	answered := false // by --help or --version
	command, err := kong.Must(&cli{},
		kong.Name("oncue"), kong.Description(description), kong.Vars{"version": version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.TypeMapper(reflect.TypeFor[netip.Prefix](), kong.MapperFunc(decodeRange)),
		kong.TypeMapper(reflect.TypeFor[slog.Level](), kong.MapperFunc(decodeLevel)),
		kong.Writers(io.out, io.err), kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.BindToProvider(io.adminClient), kong.BindToProvider(io.rootClient),
	).Parse(args)
	if answered {
		return 0
	} else if err != nil {
		fmt.Fprintf(io.err, "oncue: %v; see --help\n", err)
		return exitUsage
	}
	if err = command.Run(io); err == nil {
		return 0
	}
	ending := exit{exitFailed, err}
	if errors.As(err, &ending); ending.reason != nil {
		fmt.Fprintln(io.err, "oncue:", explain(ending.reason))
	}
	return ending.code
}

// release is set by make dist. Go itself records the version of what go install builds.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo()
	return "oncue " + cmp.Or(release, info.Main.Version)
}
