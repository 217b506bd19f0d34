package certify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/firstorder/notation"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Matrices is what describe --matrices runs.
func Matrices() verb.Verb {
	return verb.Verb{Name: "describe", Kind: sdk.FirstOrder, Keys: []sdk.Param{termsKey}, Prepare: smallProblem,
		Bind: func(*pflag.FlagSet) verb.Run { return expand }}
}

// smallProblem fills in the problem's constants, so that the matrices can be seen without any.
func smallProblem(_ context.Context, call *verb.Call) error {
	n, m, L := call.NameOf(sdk.TermCount), call.NameOf(sdk.Convexity), call.NameOf(sdk.Smoothness)
	_, hasM := call.Typed(m)
	_, hasL := call.Typed(L)
	_, hasHorizon := call.Typed(horizonName)
	examples := sdk.Args(n+"=3", L+"=10", m+"="+cmp.Or(L, "10")+"/10")
	if hasM && !hasL {
		examples = sdk.Args(n+"=3", L+"=10*"+m)
	}
	for _, arg := range examples {
		p, declared := sdk.FindParam(call.Method.Params, arg.Name)
		if _, typed := call.Typed(arg.Name); declared && !typed && (p.Required() || p.Default == "0" && !hasHorizon) {
			call.Args = sdk.Override(call.Args, arg)
		}
	}
	return nil
}

type jumpSystem struct {
	firstorder.Matrices
	schedule firstorder.Schedule
}

func expand(ctx context.Context, call *verb.Call) (verb.Result, error) {
	d, err := call.Describe(ctx)
	if err != nil {
		return nil, err
	}
	m := d.FirstOrder
	n := m.N.Int64()
	switch {
	case n > 0:
	case hasKey(call, termsKey.Name):
		n = call.Values.Number(termsKey.Name).Int64()
	case m.Has(firstorder.Sample):
		n = 2
	default:
		n = 1
	}
	matrices, err := notation.Expand(m, int(min(n, notation.MaxExpansion+1)))
	if err != nil {
		return nil, fault.Input(err)
	}
	return jumpSystem{*matrices, m.Schedule}, nil
}

func (jumpSystem) Yes() bool { return true }

func (s jumpSystem) Report(page *report.Page) {
	system := "ξ⁺ = A_i ξ + B_i w in a mode i drawn at random"
	switch s.schedule {
	case firstorder.Flow:
		system = "ξ′ = A_1 ξ + B_1 w"
	case firstorder.Epochs:
		system = "Within an epoch, " + system
	case firstorder.Horizon:
		system = "In the first step, " + system
	}
	page.Heading("%s, and the query points are C ξ, with", system)
	page.Row("ξ = (" + strings.Join(s.States, ", ") + ")")
	page.Row("w = (" + strings.Join(s.Inputs, ", ") + ")")
	for i, mode := range s.Modes {
		page.Heading("A_%d | B_%d, with probability %s", i+1, i+1, mode.Probability.Short())
		for k := range mode.A {
			page.Row(slices.Concat(cells(mode.A[k]), []string{"|"}, cells(mode.B[k]))...)
		}
	}
	page.Heading("C")
	for _, row := range s.C {
		page.Row(cells(row)...)
	}
}

func cells(row exact.Vector) (cells []string) {
	for _, x := range row {
		cells = append(cells, x.Short())
	}
	return cells
}
