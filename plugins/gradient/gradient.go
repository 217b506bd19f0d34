// Package gradient is a bundled plugin.
package gradient

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "gradient", Version: sdk.Version}
