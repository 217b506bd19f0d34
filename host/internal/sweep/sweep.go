// Package sweep is the sweep command.
package sweep

import (
	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Commands returns the commands of this package.
func Commands(*verb.Env) []*cobra.Command { return nil }
