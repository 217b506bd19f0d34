// Package sg is a bundled plugin.
package sg

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "sg", Version: sdk.Version}
