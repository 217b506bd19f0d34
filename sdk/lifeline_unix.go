//go:build unix

package sdk

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/hashicorp/go-plugin"

	"github.com/lurie-toolbox/lurie/sdk/internal/wire"
)

// endWithHost waits until the host has gone, even by SIGKILL, and then removes
// the socket and ends this process and its children.
func endWithHost() {
	fd, err := strconv.Atoi(os.Getenv(wire.LifelineKey))
	if err != nil {
		return
	}
	gone, leave := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(fd), "lifeline"))
		leave()
	}()
	<-gone.Done()

	if folder := os.Getenv(plugin.EnvUnixSocketDir); folder != "" {
		sockets, _ := filepath.Glob(filepath.Join(folder, "plugin*"))
		for _, path := range append(sockets, folder) {
			_ = os.Remove(path)
		}
	}
	// The host made a process group for this plugin alone.
	_ = syscall.Kill(0, syscall.SIGKILL)
}
