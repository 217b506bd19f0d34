// Package sep is a bundled plugin.
package sep

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "sep", Version: sdk.Version}
