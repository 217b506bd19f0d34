// Package lurie is a toolbox of control theory for learning algorithms.
//
// The command is in cmd/lurie. To write a plugin, start at package sdk. To call
// the engines from Go, see core/dissipation, core/moments and core/lagrangian.
package lurie

import "embed"

// SDK holds the source of the SDK and of all that it imports from this module, so
// that a new plugin builds without a checkout.
//
//go:embed go.mod go.sum LICENSE sdk core/constrained core/exact core/firstorder core/input core/markov
var SDK embed.FS
