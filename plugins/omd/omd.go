// Package omd is a bundled plugin.
package omd

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "omd", Version: sdk.Version}
