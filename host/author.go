package host

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/scaffold"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/check"
	"github.com/lurie-toolbox/lurie/sdk/client"
)

func pluginNewCommand() *cobra.Command {
	var module scaffold.Module
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Write a Go module in ./NAME, with a working method and its test",
		Example: "  lurie plugin new mine --kind first-order",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			module.Name = words[0]
			if err := module.Write(); err != nil {
				return fault.Input(err)
			}
			return verb.Show(cmd, verb.Outcome{Result: written{module.Name, module}})
		},
	}
	cmd.Flags().StringVar((*string)(&module.Kind), "kind", string(sdk.FirstOrder), "first-order, markov or constrained")
	cmd.Flags().StringVar(&module.SDK, "sdk", "", "build against the checkout of lurie in `DIR`, not a copy of the SDK")
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions([]string{"first-order", "markov", "constrained"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

type written struct {
	Folder string `json:"folder"`
	module scaffold.Module
}

func (written) Yes() bool { return true }

func (w written) Report(page *report.Page) {
	page.Say("Wrote ./%s. The method is in its main.go. To run it:", w.Folder)
	page.Row("cd " + w.Folder)
	page.Row("go build")
	page.Row(w.module.Try())
}

func pluginCheckCommand(catalog *plugins.Catalog) *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE [key=value ...]",
		Short: "Check a plugin's handshake, parameters, shapes, determinism, fixed points and derivatives",
		Long: `Check a plugin's handshake, parameters, shapes, determinism, fixed points and derivatives.

Each method gets the keys that it declares. Other required numbers and MDPs are made up.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			args, err := verb.ParseArgs(words[1:])
			if err != nil {
				return err
			}
			options, err := catalog.Options(words[0])
			if err != nil {
				return err
			}
			unused, files := args, new(verb.Files)
			findings := check.Plugin(cmd.Context(), options, func(params []sdk.Param) ([]sdk.Arg, error) {
				declared := sdk.Declared(params, args)
				unused = slices.DeleteFunc(slices.Clone(unused), func(a sdk.Arg) bool { return slices.Contains(declared, a) })
				return files.Load(params, declared)
			})
			result, failure := summariseFindings(findings)
			if failure == nil && len(unused) > 0 {
				return fault.Inputf("no method of %s has a parameter %s", words[0], unused[0].Name)
			}
			return cmp.Or(failure, verb.Show(cmd, verb.Outcome{Result: result}))
		},
	}
}

type checked struct {
	Passed bool      `json:"passed"`
	Checks []finding `json:"checks"`
}

type finding struct {
	Method string `json:"method,omitempty"`
	Check  string `json:"check"`
	Status string `json:"status"` // ok, failed or skipped
	Reason string `json:"reason,omitempty"`
}

// summariseFindings also returns the first fault of the plugin, which decides the exit status.
func summariseFindings(findings []check.Finding) (result checked, failure error) {
	result.Passed = true
	for _, f := range findings {
		row := finding{Method: f.Method, Check: f.Check, Status: "ok"}
		if errors.Is(f.Err, check.ErrNoExample) {
			row.Status, row.Reason = "skipped", f.Err.Error()
		} else if f.Err != nil {
			row.Status, row.Reason, result.Passed = "failed", f.Err.Error(), false
		}
		if _, broken := errors.AsType[*client.Fault](f.Err); broken {
			failure = cmp.Or(failure, f.Err)
		}
		result.Checks = append(result.Checks, row)
	}
	return result, failure
}

func (c checked) Yes() bool { return c.Passed }

func (c checked) Report(page *report.Page) {
	switch {
	case !c.Passed:
		page.Say("The plugin fails its checks.")
	case slices.ContainsFunc(c.Checks, func(f finding) bool { return f.Status == "skipped" }):
		page.Say("The plugin passes the checks that could be run.")
	default:
		page.Say("The plugin passes every check.")
	}
	for i := 0; i < len(c.Checks); {
		first, names := c.Checks[i], []string{}
		for ; i < len(c.Checks) && c.Checks[i].Method == first.Method && c.Checks[i].Reason == first.Reason; i++ {
			names = append(names, c.Checks[i].Check)
		}
		if reason, _, _ := strings.Cut(first.Reason, "\n"); reason != "" {
			names[len(names)-1] += ": " + reason
		}
		page.Row(first.Status, cmp.Or(first.Method, "plugin"), strings.Join(names, ", "))
	}
}
