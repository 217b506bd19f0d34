package verb

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/sdk"
)

// Complete returns the shell completion for METHOD key=value ... under the named
// verb, or under any if name is empty.
func (e *Env) Complete(name string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, words []string, partial string) ([]string, cobra.ShellCompDirective) {
		if len(words) == 0 {
			return e.completeMethod(cmd, name), cobra.ShellCompDirectiveDefault
		}
		method, err := e.Catalog.Open(cmd.Context(), words[0])
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		params := method.Params
		if v, err := e.Find(name, method); err == nil {
			params = v.Params(method.Info)
		}
		if key, _, hasKey := strings.Cut(partial, "="); hasKey {
			p, _ := sdk.FindParam(params, key)
			return completeValue(p)
		}
		var keys []string
		for _, p := range params {
			if !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, p.Name+"=") }) {
				keys = append(keys, cobra.CompletionWithDesc(p.Name+"=", p.Help))
			}
		}
		return keys, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	}
}

func (e *Env) completeMethod(cmd *cobra.Command, name string) (methods []string) {
	for _, source := range e.Catalog.Sources(cmd.Context()) {
		for _, m := range source.Methods {
			if name == "" || slices.Contains(e.Names(m.Kind), name) {
				methods = append(methods, cobra.CompletionWithDesc(m.Name, m.Summary))
			}
		}
	}
	return methods
}

func completeValue(p sdk.Param) (values []string, _ cobra.ShellCompDirective) {
	if p.Type.IsFile() || p.Type == sdk.Text {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, choice := range p.Choices {
		values = append(values, p.Name+"="+choice)
	}
	return values, cobra.ShellCompDirectiveNoFileComp
}
