// Package gtd is a bundled plugin.
package gtd

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "gtd", Version: sdk.Version}
