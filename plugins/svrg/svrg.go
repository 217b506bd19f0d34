// Package svrg is a bundled plugin.
package svrg

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "svrg", Version: sdk.Version}
