// Package mjls is a bundled plugin.
package mjls

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "mjls", Version: sdk.Version}
