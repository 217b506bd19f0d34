// Package saga is a bundled plugin.
package saga

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "saga", Version: sdk.Version}
