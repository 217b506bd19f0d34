// Command lurie is the toolbox: the host, with the bundled plugins linked in.
package main

import (
	"os"

	"github.com/lurie-toolbox/lurie/host"
	"github.com/lurie-toolbox/lurie/plugins"
)

func main() { os.Exit(host.Main(plugins.All()...)) }
