// Package compare is the compare command.
package compare

import (
	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Commands returns the commands of this package.
func Commands(*verb.Env) []*cobra.Command { return nil }
