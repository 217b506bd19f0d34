// Package lqr is a bundled plugin.
package lqr

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "lqr", Version: sdk.Version}
