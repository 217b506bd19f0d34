package host

import (
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

func listCommand(env *verb.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the methods",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sources, err := env.Catalog.WithNamed(cmd.Context(), env.Catalog.Sources(cmd.Context()))
			if err != nil {
				return err
			}
			list := methodList{env: env, sources: sources}
			for _, s := range sources {
				for _, m := range s.Methods {
					list.Methods = append(list.Methods, listed{m, plugins.Identity{Name: s.Name, Version: s.Version}, s.Origin})
				}
			}
			return verb.Show(cmd, verb.Outcome{Result: list})
		},
	}
}

type methodList struct {
	Methods []listed `json:"methods"`
	env     *verb.Env
	sources []*plugins.Source
}

type listed struct {
	plugins.Offer
	Plugin plugins.Identity `json:"plugin"`
	Origin plugins.Origin   `json:"origin"`
}

func (methodList) Yes() bool { return true }

func (l methodList) Report(page *report.Page) {
	for _, group := range []struct {
		kind  sdk.Kind
		title string
	}{{sdk.FirstOrder, "First-order methods"}, {sdk.Markov, "Markov jump systems"}, {sdk.Constrained, "Constrained problems"}} {
		page.Heading("%s (%s)", group.title, strings.Join(l.env.Names(group.kind), ", "))
		for _, m := range l.Methods {
			if m.Kind == group.kind && m.Origin == plugins.Bundled {
				page.Row(m.Name, m.Summary)
			} else if m.Kind == group.kind {
				page.Rowf("%s\t%s (plugin %s)", m.Name, m.Summary, m.Plugin.Name)
			}
		}
	}
	reportTrouble(page, l.sources)
	page.Say(`"lurie describe METHOD" shows the parameters of one. A method file, such as ./mine.method, can stand for any first-order method.`)
}

// reportTrouble names the broken plugins and the name clashes among sources.
func reportTrouble(page *report.Page, sources []*plugins.Source) {
	for _, s := range sources {
		if s.Broken != "" {
			page.Say("Broken: plugin %s (%s) %s.", s.Name, s.Path, s.Broken)
		}
		for _, m := range s.Methods {
			if offering := plugins.Offering(sources, m.Name); len(offering) > 1 && offering[0] == s && s.Origin != plugins.Named {
				page.Say("Name clash: %d plugins offer %s. Write %s:%[2]s or %[4]s:%[2]s.", len(offering), m.Name, s.Qualifier(), offering[1].Qualifier())
			}
		}
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return verb.Show(cmd, verb.Outcome{Result: version{sdk.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}})
		},
	}
}

type version struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (version) Yes() bool { return true }

func (v version) Report(page *report.Page) {
	page.Say("lurie %s (%s, %s)", v.Version, v.Go, v.Platform)
}
