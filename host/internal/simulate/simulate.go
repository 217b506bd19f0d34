// Package simulate is the command line of an engine.
package simulate

import "github.com/lurie-toolbox/lurie/host/internal/verb"

// Verbs returns the analyses of this package.
func Verbs() []verb.Verb { return nil }
