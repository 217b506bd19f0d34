// Package td is a bundled plugin.
package td

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "td", Version: sdk.Version}
