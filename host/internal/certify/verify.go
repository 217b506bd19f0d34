package certify

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/read"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Commands returns verify.
func Commands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a saved proof, with no plugin",
		Long: `Verify rebuilds the inequalities from the description in a file that "certify --save" wrote, checks
its certificate in exact arithmetic, and prints what is proved. The exit status is 1 if nothing is.`,
		Example: "  lurie verify proof.json",
		Args: func(_ *cobra.Command, words []string) error {
			if len(words) != 1 {
				return fault.Inputf("name one proof file, as \"lurie certify METHOD ... --save FILE\" writes it")
			}
			return nil
		},
	}
	latex := cmd.Flags().Bool("latex", false, latexUsage)
	save := verb.OutputFlag(cmd.Flags(), "save", "write the proof to `FILE` in today's format")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if err := verb.CheckOutputs(cmd, words); err != nil {
			return err
		}
		text, err := read.Text(words[0])
		if err != nil {
			return fault.Input(err)
		}
		start := time.Now()
		progress := report.StartProgress(cmd.Context(), "checking")
		verdict, err := proof.Judge(cmd.Context(), []byte(text), *latex)
		progress.Stop()
		if err != nil {
			return fmt.Errorf("%s: %w", words[0], err)
		}
		if verdict.Verified && *save != "" {
			if err := report.WriteFile(*save, verdict.File().Write); err != nil {
				return err
			}
		}
		return verb.Show(cmd, verb.Outcome{Result: verdict, Engine: time.Since(start)})
	}
	return []*cobra.Command{cmd}
}
