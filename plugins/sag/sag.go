// Package sag is a bundled plugin.
package sag

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "sag", Version: sdk.Version}
