// Package finito is a bundled plugin.
package finito

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "finito", Version: sdk.Version}
