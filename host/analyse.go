package host

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/sweep"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// analyses returns a command for each name of a verb.
func analyses(env *verb.Env) (commands []*cobra.Command) {
	for _, v := range env.Verbs {
		if !slices.ContainsFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == v.Name }) {
			namesakes := slices.DeleteFunc(slices.Clone(env.Verbs), func(other verb.Verb) bool { return other.Name != v.Name })
			commands = append(commands, analysis(env, namesakes))
		}
	}
	return commands
}

// analysis returns the command that picks one of verbs by the kind of its method.
func analysis(env *verb.Env, verbs []verb.Verb) *cobra.Command {
	name, plots := verbs[0].Name, slices.ContainsFunc(verbs, func(v verb.Verb) bool { return v.Plots })
	var varied []string
	cmd := &cobra.Command{
		Use:               name + " METHOD [key=value ...]",
		Short:             verbs[0].Summary,
		Args:              needsMethod,
		ValidArgsFunction: env.Complete(name),
		RunE: func(cmd *cobra.Command, words []string) error {
			if plots && (len(varied) > 0 || namesSeveral(words[0])) {
				return sweep.Together(cmd, env, words, varied)
			}
			method, err := env.Catalog.Open(cmd.Context(), words[0])
			if err != nil {
				return err
			}
			v, err := env.Find(name, method)
			if err != nil {
				return err
			}
			return analyse(cmd, v, method, words[1:])
		},
	}
	var help, examples report.Page
	for _, v := range verbs {
		for paragraph := range strings.SplitSeq(strings.TrimSpace(v.Help), "\n\n") {
			help.Say("%s", paragraph)
		}
		for line := range strings.Lines(strings.TrimSpace(v.Example)) {
			examples.Row(strings.TrimSpace(line))
		}
		v.Offer(cmd.Flags())
	}
	cmd.Long, cmd.Example = help.String(), strings.TrimSuffix(examples.String(), "\n")
	if plots {
		verb.OfferFigures(cmd)
		cmd.Flags().StringArrayVar(&varied, "vary", nil, "run once for each of `key=VALUES`, and plot the curves together; so does METHOD,METHOD")
	}
	cmd.SetHelpFunc(helpWithParams(env, verbs))
	return cmd
}

// namesSeveral tells a list of methods from a method file with a comma in its path.
func namesSeveral(word string) bool {
	_, err := os.Stat(word)
	return strings.Contains(word, ",") && err != nil
}

func needsMethod(_ *cobra.Command, words []string) error {
	if len(words) == 0 || strings.Contains(words[0], "=") && !strings.HasSuffix(words[0], ".method") {
		return fault.Inputf("name a method first (\"lurie list\" shows them all)")
	}
	return nil
}

func analyse(cmd *cobra.Command, v verb.Verb, method *plugins.Method, words []string) error {
	args, err := verb.ParseArgs(words)
	if err != nil {
		return err
	}
	run, err := v.Configure(cmd.Flags())
	if err != nil {
		return err
	}
	if err := verb.CheckOutputs(cmd, verb.Inputs(method, v.Params(method.Info), args)); err != nil {
		return err
	}
	progress := report.StartProgress(cmd.Context(), "working")
	outcome, err := v.Execute(cmd.Context(), run, &verb.Call{Method: method, Args: args, Files: new(verb.Files), Progress: progress.Set})
	if err == nil {
		outcome.FindFigures(cmd.Flags())
		err = cmd.Context().Err() // an interrupted curve lacks points
	}
	progress.Stop()
	if err != nil {
		return err
	}
	return verb.Show(cmd, *outcome)
}
