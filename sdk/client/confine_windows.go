package client

// confine has nothing to set up on Windows, where go-plugin listens on loopback
// under mutual TLS and the plugin waits on its parent's handle.
func (p *Plugin) confine() (release func(), err error) { return func() {}, nil }
