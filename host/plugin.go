package host

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

func pluginCommand(env *verb.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Write, check, install, list and remove plugins",
		Long: `A plugin is an executable that offers methods. It runs with your rights, like any other
program: install only what you trust.

lurie finds executables named lurie-plugin-* in your plugin folder and in the folders of
LURIE_PLUGIN_PATH.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(pluginNewCommand(), pluginCheckCommand(env.Catalog), pluginInstallCommand(env.Catalog), pluginListCommand(env.Catalog), pluginRemoveCommand())
	return cmd
}

func pluginInstallCommand(catalog *plugins.Catalog) *cobra.Command {
	return &cobra.Command{
		Use:   "install FILE",
		Short: "Copy a plugin to your folder, and record its SHA-256",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			source, err := catalog.Install(cmd.Context(), words[0])
			if err != nil {
				return err
			}
			return verb.Show(cmd, verb.Outcome{Result: installed{source, catalog.Sources(cmd.Context())}})
		},
	}
}

type installed struct {
	Source *plugins.Source `json:"installed"`
	all    []*plugins.Source
}

func (installed) Yes() bool { return true }

func (i installed) Report(page *report.Page) {
	page.Say("Installed %s %s, which offers %s.", i.Source.Name, i.Source.Version, methodNames(i.Source))
	page.Row("file", i.Source.Path)
	page.Row("SHA-256", i.Source.SHA256)
	reportTrouble(page, i.all)
}

func methodNames(source *plugins.Source) string {
	var names []string
	for _, m := range source.Methods {
		names = append(names, m.Name)
	}
	return strings.Join(names, ", ")
}

func pluginListCommand(catalog *plugins.Catalog) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the plugins, where each is from, and which are broken",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sources, err := catalog.Refresh(cmd.Context())
			if err != nil {
				return err
			}
			return verb.Show(cmd, verb.Outcome{Result: pluginList{sources}})
		},
	}
}

type pluginList struct {
	Plugins []*plugins.Source `json:"plugins"`
}

func (pluginList) Yes() bool { return true }

func (l pluginList) Report(page *report.Page) {
	page.Row("plugin", "version", "from", "methods")
	for _, s := range l.Plugins {
		from := string(s.Origin)
		if s.Origin == plugins.InFolder || s.Origin == plugins.Named {
			from = s.Path
		}
		page.Row(s.Name, s.Version, from, methodNames(s))
	}
	reportTrouble(page, l.Plugins)
}

func pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete an installed plugin",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			if err := plugins.Remove(words[0]); err != nil {
				return err
			}
			return verb.Show(cmd, verb.Outcome{Result: removed{words[0]}})
		},
	}
}

type removed struct {
	Name string `json:"removed"`
}

func (removed) Yes() bool { return true }

func (r removed) Report(page *report.Page) { page.Say("Removed %s.", r.Name) }
