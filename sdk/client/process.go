// Package client is the host's end of the plugin protocol. It starts a plugin,
// checks all that the plugin says, and sees that no process or socket outlives it.
package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/lurie-toolbox/lurie/sdk/internal/pb"
	"github.com/lurie-toolbox/lurie/sdk/internal/wire"
)

// DefaultTimeout is how long a plugin has to start, and to answer each call.
const DefaultTimeout = 30 * time.Second

// grace is how long a plugin has to leave by itself, and its pipes to close once it is killed.
const grace = 100 * time.Millisecond

// Options say which plugin to start, and how.
type Options struct {
	Name    string   // for messages
	Command []string // the executable and its arguments
	Env     []string // added to this process's environment
	SHA256  []byte   // if set, the executable must have this digest
	Timeout time.Duration
	Logger  hclog.Logger
}

// A Plugin is a running plugin process. Its methods may be called at the same time.
type Plugin struct {
	options  Options
	cmd      *exec.Cmd
	kill     context.CancelFunc // ends the process and its children
	client   *plugin.Client
	rpc      pb.PluginClient
	log      tail
	lifeline *os.File
	sockets  string // a folder that only this user can enter
	closing  sync.Once
	closed   chan struct{}
	reaped   bool // cmd.ProcessState may be read
}

// Start runs a plugin and connects to it. The process is killed when ctx ends.
func Start(ctx context.Context, options Options) (*Plugin, error) {
	if options.Timeout == 0 {
		options.Timeout = DefaultTimeout
	}
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	p := &Plugin{options: options, closed: make(chan struct{})}
	if err := p.connect(ctx); err != nil {
		p.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, p.fault(p.explainStart(err))
	}
	return p, nil
}

func (p *Plugin) connect(ctx context.Context) error {
	ctx, p.kill = context.WithCancel(ctx)
	p.cmd = exec.CommandContext(ctx, p.options.Command[0], p.options.Command[1:]...)
	p.cmd.Env = append(os.Environ(), p.options.Env...)
	release, err := p.confine()
	if err != nil {
		return err
	}
	defer release()

	p.client = plugin.NewClient(p.config())
	// go-plugin's own timeout covers the handshake line, but not a socket that never answers.
	watchdog := time.AfterFunc(p.options.Timeout+grace, p.kill)
	defer watchdog.Stop()
	connection, err := p.client.Client()
	if err != nil {
		return err
	}
	service, err := connection.Dispense("lurie")
	if err != nil {
		return err
	}
	p.rpc = service.(pb.PluginClient)
	// The connection stands without the socket's name, so not even SIGKILL leaves one from here on.
	return os.RemoveAll(p.sockets)
}

func (p *Plugin) config() *plugin.ClientConfig {
	// go-plugin logs as errors what a Fault says better.
	logger := hclog.NewNullLogger()
	if p.options.Logger.IsDebug() {
		logger = p.options.Logger
	}
	config := &plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake(),
		Plugins:          wire.Service(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              p.cmd,
		SkipHostEnv:      true,
		StartTimeout:     p.options.Timeout,
		AutoMTLS:         p.sockets == "", // loopback TCP is open to every user
		Logger:           logger,
		Stderr:           &p.log,
		SyncStdout:       &p.log,
		SyncStderr:       &p.log,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithIdleTimeout(0), // there is no socket to come back to
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
			grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window),
		},
	}
	if p.options.SHA256 != nil {
		config.SecureConfig = &plugin.SecureConfig{Checksum: p.options.SHA256, Hash: sha256.New()}
	}
	return config
}

// explainStart puts go-plugin's errors, which guess at libraries and architectures, in our terms.
func (p *Plugin) explainStart(err error) string {
	text := err.Error()
	rest, unrecognised := strings.CutPrefix(text, "Unrecognized remote plugin message: ")
	line, _, _ := strings.Cut(rest, "\n")
	switch {
	case errors.Is(err, plugin.ErrChecksumsDoNotMatch):
		return "has changed since it was installed (its SHA-256 differs); install it again if you trust it"
	case unrecognised && line != "":
		return fmt.Sprintf("printed %.200q before its handshake; a plugin may print only to standard error until then", line)
	case unrecognised || strings.HasPrefix(text, "plugin exited"):
		return "ended before its handshake" + p.exitStatus()
	case strings.HasPrefix(text, "timeout"):
		return fmt.Sprintf("gave no handshake in %v (--plugin-timeout)", p.options.Timeout)
	case strings.HasPrefix(text, "incompatible API version"):
		var version int
		_, _ = fmt.Sscanf(text, "incompatible API version with plugin. Plugin version: %d", &version)
		return fmt.Sprintf("speaks protocol version %d, and this lurie speaks version %d", version, wire.Version)
	}
	return "could not be started: " + text
}

// exitStatus may be called once Close has returned.
func (p *Plugin) exitStatus() string {
	if !p.reaped || p.cmd.ProcessState == nil {
		return ""
	}
	return fmt.Sprintf(" (%v)", p.cmd.ProcessState)
}

// Closed reports whether the process has been ended, by Close or after a fault.
func (p *Plugin) Closed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

// Close ends the process and its children. It returns within a quarter of a
// second, even if the plugin is stopped or a child holds its pipes.
func (p *Plugin) Close() {
	p.closing.Do(func() {
		close(p.closed)
		if p.client != nil {
			done := make(chan struct{})
			go func() { p.client.Kill(); close(done) }()
			force := time.AfterFunc(grace, p.kill)
			defer force.Stop()
			select {
			case <-done:
				p.reaped = true
			case <-time.After(2 * grace):
			}
			if p.cmd.Process != nil {
				_ = p.cmd.Cancel() // for children that outlived a clean exit
			}
		}
		p.kill()
		_ = p.lifeline.Close()
		_ = os.RemoveAll(p.sockets)
	})
}
