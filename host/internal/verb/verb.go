// Package verb is the contract between the command line and the analyses. An
// analysis is a Verb, and a single command, a sweep and a comparison all drive it
// in the same way.
package verb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A Verb is one analysis of one kind of description. Verbs for different kinds may share a Name.
type Verb struct {
	Name    string
	Kind    sdk.Kind
	Summary string // one line
	Help    string // a paragraph
	Example string // command lines

	// Keys are parameters of the analysis itself. One that the method declares is the method's.
	Keys []sdk.Param
	// Plots says that the Result is Plotted, so that --plot and --csv apply.
	Plots bool
	// Measures lists what a sweep may plot by default. It takes the first that has a value.
	Measures func() []Measure
	// Prepare, if set, may change the Call's Args before they are resolved.
	Prepare func(context.Context, *Call) error
	// Bind declares the verb's flags, and returns the function that reads them.
	Bind func(*pflag.FlagSet) Run
}

// Run analyses one Call. A sweep runs it on many at once. An error is exit 3
// unless it comes from fault.Input; a "no" is a Result.
type Run func(context.Context, *Call) (Result, error)

// A Section is part of what a command prints. It is a struct whose fields, with
// the tags of encoding/json/v2, go into the JSON document.
type Section interface {
	Report(*report.Page)
}

// A Result is the answer of a command.
type Result interface {
	Section
	// Yes is false if the analysis ran and the answer is no.
	Yes() bool
}

// A Plotted result has curves. Its figures are the panels of one picture.
type Plotted interface {
	Figures() []figure.Figure
}

// A Verbatim result may have a text, such as LaTeX, to print alone in place of its report.
type Verbatim interface {
	Verbatim() string
}

// A Ranked result, from tuning, has a cost by which methods are compared. Less is
// better, and costs compare only if their units are the same.
type Ranked interface {
	Cost() (cost float64, unit string)
}

// An Env is what commands that drive verbs need.
type Env struct {
	Catalog *plugins.Catalog
	Verbs   []Verb
}

// Find returns the verb of the given name that applies to a method.
func (e *Env) Find(name string, method *plugins.Method) (Verb, error) {
	for _, v := range e.Verbs {
		if v.Name == name && v.Kind == method.Kind {
			return v, nil
		}
	}
	return Verb{}, fault.Inputf("%s does not apply to %s, which is a %s method; try %s",
		name, method.Name, method.Kind, strings.Join(e.Names(method.Kind), ", "))
}

// Names lists the verbs for a kind of method.
func (e *Env) Names(kind sdk.Kind) (names []string) {
	for _, v := range e.Verbs {
		if v.Kind == kind {
			names = append(names, v.Name)
		}
	}
	return names
}

// Params returns the method's parameters and then the verb's own.
func (v Verb) Params(method sdk.Info) []sdk.Param {
	params := slices.Clone(method.Params)
	for _, key := range v.Keys {
		if _, taken := sdk.FindParam(params, key.Name); !taken {
			params = append(params, key)
		}
	}
	return params
}

// ownedByVerb is the annotation on the flags that verbs declare.
const ownedByVerb = "verb"

// IsOwn reports whether a flag of a command was declared by one of its verbs.
func IsOwn(flag *pflag.Flag) bool {
	_, is := flag.Annotations[ownedByVerb]
	return is
}

// Offer adds v's flags to those of a command, but for those that it has already.
func (v Verb) Offer(flags *pflag.FlagSet) {
	own := pflag.NewFlagSet(v.Name, pflag.ContinueOnError)
	v.Bind(own)
	own.VisitAll(func(f *pflag.Flag) { _ = own.SetAnnotation(f.Name, ownedByVerb, []string{}) })
	flags.AddFlagSet(own)
}

// Configure returns v's Run, set up from a command's parsed flags.
func (v Verb) Configure(parsed *pflag.FlagSet) (Run, error) {
	own := pflag.NewFlagSet(v.Name, pflag.ContinueOnError)
	run := v.Bind(own)
	var faults []error
	parsed.Visit(func(f *pflag.Flag) {
		if IsOwn(f) && own.Set(f.Name, f.Value.String()) != nil {
			faults = append(faults, fault.Inputf("--%s does not apply to %s on a %s method", f.Name, v.Name, v.Kind))
		}
	})
	return run, errors.Join(faults...)
}
