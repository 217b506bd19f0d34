package sdpa

import "github.com/spf13/cobra"

// Commands returns sdp.
func Commands() []*cobra.Command { return nil }
