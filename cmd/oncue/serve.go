package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/oncue-chat/oncue/shared/console"
	"github.com/oncue-chat/oncue/shared/server"
)

type serveCommand struct {
	Data          string         `default:"oncue-data" placeholder:"DIR" help:"The folder that holds everything; ${default} by default."`
	Listen        string         `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where the API listens; ${default} by default."`
	MetricsListen string         `placeholder:"ADDR" env:"ONCUE_METRICS_LISTEN" help:"Where to serve Prometheus metrics."`
	AllowNet      []netip.Prefix `placeholder:"CIDR" help:"Open a private range, over http or https, to callbacks, tools and models."`
	LogLevel      slog.Level     `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
}

func (*serveCommand) Help() string {
	return "The root key is taken from ONCUE_ROOT_KEY. Without that, the first start makes one and prints it once."
}

func (c *serveCommand) Run(ctx context.Context, io streams) error {
	tuneRuntime()
	slog.SetDefault(slog.New(slog.NewJSONHandler(io.err, &slog.HandlerOptions{Level: c.LogLevel})))
	s, err := server.Start(ctx, server.Options{
		Data: c.Data, Listen: c.Listen, MetricsListen: c.MetricsListen, AllowNet: c.AllowNet, RootKey: os.Getenv("ONCUE_ROOT_KEY"),
	})
	if err != nil {
		return err
	}
	if s.MadeRootKey != "" {
		fmt.Fprintf(io.out, "Root key (shown only this once): %s\n", s.MadeRootKey)
	}
	fmt.Fprintf(io.out, "OnCue is listening on %s\nThe console is at %[1]s%s\n", s.URL, console.Path)
	<-ctx.Done()
	slog.Info("stopping; calls in flight will finish first")
	return s.Close()
}

// tuneRuntime sets what the environment leaves unset.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" {
		// Most of what is live is the table's cache and waiting turns' stacks, which make no garbage
		// and so need no room to double.
		debug.SetGCPercent(70)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		// Under load one goroutine is nearly always in an fsync, and Go is slow to hand its processor
		// to another. Without a spare, a core idles meanwhile.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}
