//go:build unix

package client

import (
	"os"
	"syscall"

	"github.com/hashicorp/go-plugin"

	"github.com/lurie-toolbox/lurie/sdk/internal/wire"
)

// longestTempDir leaves room for our folder and the socket in the 104 bytes that a socket's path may have.
const longestTempDir = 64

// confine gives the plugin a process group, a private folder for its socket, and
// a pipe that ends when this process does. Call release once it has started.
func (p *Plugin) confine() (release func(), err error) {
	parent := os.TempDir()
	if len(parent) > longestTempDir {
		parent = "/tmp"
	}
	if p.sockets, err = os.MkdirTemp(parent, "lurie"); err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.lifeline = ours
	p.cmd.ExtraFiles = []*os.File{theirs}
	p.cmd.Env = append(p.cmd.Env, wire.LifelineKey+"=3", plugin.EnvUnixSocketDir+"="+p.sockets)
	p.cmd.SysProcAttr = processAttributes()
	p.cmd.Cancel = func() error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }
	return func() { theirs.Close() }, nil
}
