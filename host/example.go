package host

import (
	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/mdp"
)

func exampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "example [NAME]",
		Short:     "Print a built-in MDP as a file to edit",
		Long:      "Print a built-in MDP as a file to edit. Each is also known as mdp=builtin:NAME.\n\n" + mdp.Catalogue(),
		Example:   "  lurie example boyan > mine.json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: mdp.Names(),
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) == 0 {
				return cmd.Help()
			}
			return fault.Input(mdp.WriteExample(cmd.OutOrStdout(), words[0]))
		},
	}
}
