// Package ocp is a bundled plugin.
package ocp

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "ocp", Version: sdk.Version}
