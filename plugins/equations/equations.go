// Package equations is a bundled plugin.
package equations

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "equations", Version: sdk.Version}
