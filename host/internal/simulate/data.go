package simulate

import (
	"cmp"
	"context"
	"errors"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/simulate"
	"github.com/lurie-toolbox/lurie/host/internal/certify"
	"github.com/lurie-toolbox/lurie/host/internal/dataset"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

const defaultEpochs = "50"

func dataVerb() verb.Verb {
	posing := certify.Posing(verb.Verb{})
	return verb.Verb{
		Name: "simulate", Kind: sdk.FirstOrder, Summary: summary, Plots: true,
		Help: `A first-order method runs on a data file from x = 0, beside the rate that is certified for the
file's constants. An epoch draws n rows, or is one step of a method that draws none.
The exit status is 1 if the run ends far above its start.`,
		Example: "  lurie simulate saga data=heart.csv loss=logistic lambda=0.05 epochs=30 --plot saga.svg",
		Keys: append([]sdk.Param{
			{Name: "epochs", Type: sdk.Whole, Default: defaultEpochs, AtLeast: "1", AtMost: "1e9", Help: "length of a run"},
			{Name: "runs", Type: sdk.Whole, Default: "1", AtLeast: "1", AtMost: "10000", Help: "independent runs to average"},
		}, posing.Keys...),
		Measures: func() []verb.Measure {
			r := new(dataResult)
			return []verb.Measure{{Field: report.Paths(r)(&r.Final.Distance), Label: "|x − x*|² at the end"}}
		},
		Prepare: func(ctx context.Context, call *verb.Call) error {
			if _, given := call.Typed("data"); !given || call.Declares("data") {
				return fault.Inputf("simulate runs %s on a data file: give data=FILE loss=ridge|logistic lambda=X in place of n, m and L", call.Method.Name)
			}
			assumeHorizon(call)
			return cmp.Or(checkOwnKeys(call, "epochs", "runs"), posing.Prepare(ctx, call))
		},
		Bind: seeded(runOnData),
	}
}

// assumeHorizon makes the length of the run the horizon of a method that cannot do without one.
func assumeHorizon(call *verb.Call) {
	horizon, declared := sdk.FindParam(call.Method.Params, "horizon")
	if _, given := call.Typed("horizon"); declared && horizon.Required() && !given {
		epochs, _ := call.Typed("epochs")
		call.Args = sdk.Override(call.Args, sdk.Arg{Name: "horizon", Text: cmp.Or(epochs, defaultEpochs)})
	}
}

func runOnData(ctx context.Context, call *verb.Call, seed uint64) (verb.Result, error) {
	set := dataset.Of(call)
	method, err := certify.Posed(ctx, call)
	if err != nil {
		return nil, err
	}
	program, err := compile(call.Method.Name, method, set)
	if err != nil {
		return nil, err
	}
	settings := simulate.Settings{
		Epochs: call.Values.Int("epochs"), Runs: call.Values.Int("runs"), Seed: seed,
		Memory:  call.Memory() / 2, // the rest is for the data, and for everyone else
		Observe: func(done float64) { call.Progress("running", done) },
	}
	if method.Schedule == firstorder.Horizon && !call.Values.Given("epochs") {
		settings.Epochs = method.Horizon // no fewer than reach the horizon
	}
	_, err = program.Together(settings)
	if large, ok := errors.AsType[*simulate.MemoryError](err); ok {
		return nil, fault.Inputf("a run of %s on %s needs %s, over the limit of half this machine's memory; a table takes n × features numbers, so try prox-saga, whose table takes n, or a method without one, such as svrg",
			call.Method.Name, set.Problem.File, humanize.SIWithDigits(large.Bytes, 1, "B"))
	}
	minimizer, err := set.Minimizer(ctx)
	if err != nil {
		return nil, err
	}
	curves, err := program.Run(ctx, minimizer, settings)
	if err != nil {
		return nil, fault.Input(err)
	}
	result := newDataResult(call.Method.Name, method, curves, *set.Problem.Optimum, seed)
	if result.Certificate, result.Uncertified, err = findCertificate(ctx, method); err != nil {
		return nil, err
	}
	result.radius, result.wasteful = floats.Dot(minimizer, minimizer), program.WastesSparsity()
	result.judge()
	return result, nil
}

func compile(name string, method *firstorder.Method, set *dataset.Set) (*simulate.Program, error) {
	parts, err := set.Parts(method)
	if err != nil {
		return nil, err
	}
	method, _ = method.Simplified() // what the output never sees need not be computed
	program, err := simulate.Compile(method, set.Objective(), parts)
	if err != nil {
		return nil, fault.Inputf("%s cannot run on data: %v", name, err)
	}
	return program, nil
}
