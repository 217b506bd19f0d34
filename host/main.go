// Package host is the lurie command: it reads the command line and the user's
// files, runs a plugin and an engine, and reports.
package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/machine"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/sdk"
)

// windDown is how long an interrupted command has to return before it is abandoned.
const windDown = 300 * time.Millisecond

// Main runs the command in os.Args with the given plugins built in, and returns
// its exit status. To serve one of them, the executable starts itself again.
func Main(bundled ...sdk.Plugin) int {
	for _, plugin := range bundled {
		if len(os.Args) == 3 && os.Args[1] == plugins.ServeCommand && os.Args[2] == plugin.Name {
			sdk.Serve(plugin)
			return fault.Done
		}
	}
	if status, done, err := machine.Supervise(); err != nil {
		fmt.Fprintln(os.Stderr, "lurie:", err)
		return fault.BadInput
	} else if done {
		return status
	}
	defer runtime.KeepAlive(machine.TuneCollector())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	catalog := &plugins.Catalog{Bundled: bundled}
	defer catalog.Close()

	err := execute(ctx, catalog)
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
		fmt.Fprintln(os.Stderr, "lurie: interrupted")
	} else if err != nil && !errors.Is(err, fault.ErrNo) {
		fmt.Fprintln(os.Stderr, "lurie:", report.Printable(err.Error()))
	}
	return fault.Status(err)
}

// execute returns soon after ctx ends, whatever the command is in the middle of.
func execute(ctx context.Context, catalog *plugins.Catalog) error {
	finished := make(chan error, 1)
	go func() {
		var err error
		defer func() { finished <- err }()
		defer fault.Recover(&err)
		err = runCommand(ctx, catalog)
	}()
	select {
	case err := <-finished:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-finished:
		return err
	case <-time.After(windDown):
		return ctx.Err()
	}
}
