// Package sdca is a bundled plugin.
package sdca

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "sdca", Version: sdk.Version}
