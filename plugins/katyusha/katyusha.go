// Package katyusha is a bundled plugin.
package katyusha

import "github.com/lurie-toolbox/lurie/sdk"

// Plugin offers the methods of this package.
var Plugin = sdk.Plugin{Name: "katyusha", Version: sdk.Version}
