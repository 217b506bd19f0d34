// Package certify is the command line of the dissipation engine.
package certify

import (
	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Verbs returns certify and tune.
func Verbs() []verb.Verb { return nil }

// Commands returns verify.
func Commands() []*cobra.Command { return nil }

// Matrices is what describe --matrices runs.
func Matrices() verb.Verb { return verb.Verb{} }
