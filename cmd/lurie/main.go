// Command lurie is the toolbox: the host, with the bundled plugins linked in.
package main

import (
	"os"

	"github.com/lurie-toolbox/lurie/host"
	"github.com/lurie-toolbox/lurie/plugins/equations"
	"github.com/lurie-toolbox/lurie/plugins/finito"
	"github.com/lurie-toolbox/lurie/plugins/gradient"
	"github.com/lurie-toolbox/lurie/plugins/gtd"
	"github.com/lurie-toolbox/lurie/plugins/katyusha"
	"github.com/lurie-toolbox/lurie/plugins/lqr"
	"github.com/lurie-toolbox/lurie/plugins/mjls"
	"github.com/lurie-toolbox/lurie/plugins/ocp"
	"github.com/lurie-toolbox/lurie/plugins/omd"
	"github.com/lurie-toolbox/lurie/plugins/sag"
	"github.com/lurie-toolbox/lurie/plugins/saga"
	"github.com/lurie-toolbox/lurie/plugins/sdca"
	"github.com/lurie-toolbox/lurie/plugins/sep"
	"github.com/lurie-toolbox/lurie/plugins/sg"
	"github.com/lurie-toolbox/lurie/plugins/svrg"
	"github.com/lurie-toolbox/lurie/plugins/td"
)

func main() {
	os.Exit(host.Main(
		gradient.Plugin, sg.Plugin, saga.Plugin, sag.Plugin, finito.Plugin, sdca.Plugin, svrg.Plugin, katyusha.Plugin, equations.Plugin,
		td.Plugin, gtd.Plugin, mjls.Plugin,
		omd.Plugin, lqr.Plugin, sep.Plugin, ocp.Plugin,
	))
}
