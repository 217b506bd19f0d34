package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/core/regression"
	"github.com/lurie-toolbox/lurie/core/simulate"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A workload is one analysis, as words for the command line and as a call of the Go API.
type workload struct {
	name  string
	words []string
	// call returns what the analysis should need.
	call func(context.Context) need
}

// A need is the work that a workload cannot do without: rate searches, each as
// long as CVXPY's, or multiply-adds.
type need struct{ searches, multiplyAdds float64 }

const (
	searchesToTune = 20  // of a golden section to four digits
	sweepsOfChain  = 100 // applications of the moment map, for radii, steady state and curve
	simulatedRuns  = 200
)

func newWorkload(verb string, method sdk.Method, args []sdk.Arg, keys []string, call func(context.Context) need) workload {
	w := workload{name: verb + " " + method.Name, words: append([]string{verb, method.Name}, keys...), call: call}
	for _, arg := range args {
		w.words = append(w.words, arg.Name+"="+arg.Text)
	}
	return w
}

// workloads returns every verb on one method. The size is 0 for small, 1 for large and 2 for ten times that.
func (m *maker) workloads(plugin sdk.Plugin, method sdk.Method, size int, data sdk.Arg) []workload {
	switch method.Info().Kind {
	case sdk.FirstOrder:
		if len(plugin.Files) > 0 {
			return []workload{libraryWorkload(method, size)}
		}
		return append(rateWorkloads(method, size), dataWorkload(method, data))
	case sdk.Markov:
		if _, learns := sdk.FindParam(method.Params, "mdp"); !learns {
			return chainWorkloads(method, m.modes([]int{3, 60, 600}[size]))
		}
		states, features := []int{11, 300, 3000}[size], []int{3, 12, 12}[size]
		process, alpha := m.mdp(states, features), sdk.Args("alpha=0.03")[0]
		if _, err := method.Describe(process, alpha); err != nil { // it learns the values of actions
			process = m.mdp(states, 2, features)
		}
		args := []sdk.Arg{process, alpha}
		if must(method.Describe(args...)).Markov.HasTrace() {
			return traceWorkloads(method, args...)
		}
		return append(chainWorkloads(method, args...), stableStepWorkload(method, process))
	}
	args := m.problem(method.Name, size)
	return []workload{newWorkload("solve", method, args, nil, func(ctx context.Context) need {
		problem := must(method.Describe(args...)).Constrained
		entries := 0
		for _, node := range problem.Nodes {
			entries += constrained.Size(node.Shape)
		}
		const passes = 20 // over the graph in an iteration: values, derivatives, a factorisation and a line search
		return need{multiplyAdds: passes * float64(entries*must(lagrangian.Solve(ctx, problem, lagrangian.Settings{})).Iteration)}
	})}
}

func (m *maker) problem(name string, size int) []sdk.Arg {
	switch name {
	case "omd": // whose unknowns go with the square of the states, as those of lqr do
		return []sdk.Arg{m.mdp([]int{4, 30, 95}[size], 1)}
	case "lqr":
		return m.regulator([]int{3, 7, 22}[size])
	case "sep":
		states := []int{30, 600, 6000}[size]
		return []sdk.Arg{m.mdp(states, 5), m.choices(states)}
	case "bus":
		states := []int{40, 300, 3000}[size]
		return append(sdk.Args(fmt.Sprint("states=", states), "beta=0.99"), m.buses(states))
	}
	return []sdk.Arg{m.steering([]int{20, 600, 6000}[size])}
}

func classArgs(method sdk.Method, size int) []sdk.Arg {
	return sdk.Declared(method.Params, sdk.Args([][]string{{"n=37", "m=0.3", "L=7"}, {"n=3e7", "m=2e-3", "L=9"}, {"n=3e8", "m=2e-3", "L=90"}}[size]...))
}

func rateWorkload(method sdk.Method, args []sdk.Arg) workload {
	return newWorkload("certify", method, args, nil, func(ctx context.Context) need {
		d := must(method.Describe(args...)).FirstOrder
		must(dissipation.Certify(ctx, d, dissipation.Settings{}))
		return need{searches: float64(len(d.Steps))}
	})
}

func horizonWorkload(method sdk.Method, steps int, words ...string) workload {
	args := sdk.Args(append(words, fmt.Sprint("horizon=", steps))...)
	w := newWorkload("certify", method, args, nil, func(ctx context.Context) need {
		d := must(method.Describe(sdk.Declared(method.Params, args)...)).FirstOrder
		must(dissipation.Certify(ctx, must(d.Until(steps)), dissipation.Settings{}))
		return need{searches: float64(steps)}
	})
	w.name += " horizon"
	return w
}

// libraryWorkload asks for a rate if the method can have one, and otherwise for a bound.
func libraryWorkload(method sdk.Method, size int) workload {
	args := classArgs(method, size)
	if _, strong := sdk.FindParam(method.Params, "m"); strong {
		if d, err := method.Describe(args...); err == nil && d.FirstOrder.Schedule.HasRate() {
			return rateWorkload(method, args)
		}
	}
	return horizonWorkload(method, []int{1, 3, 30}[size])
}

func rateWorkloads(method sdk.Method, size int) []workload {
	args := classArgs(method, size)
	all := []workload{rateWorkload(method, args)}
	if _, ok := sdk.FindParam(method.Params, "horizon"); ok {
		all = append(all, horizonWorkload(method, []int{7, 90, 900}[size], "m=0", "L=7"))
	}
	if _, ok := sdk.FindParam(method.Params, "alpha"); !ok {
		return all
	}
	var goal dissipation.Goal
	var keys []string
	if _, noisy := sdk.FindParam(method.Params, "sigma2"); noisy {
		goal, keys = dissipation.Goal{Accuracy: exact.Frac(1, 100), Distance: exact.Int(1)}, []string{"accuracy=1/100"}
	}
	return append(all, newWorkload("tune", method, args, keys, func(ctx context.Context) need {
		start := must(sdk.Resolve(method.Params, args)).Number("alpha")
		must(dissipation.Tune(ctx, func(alpha exact.Number) (*firstorder.Method, error) {
			d, err := method.Describe(append(slices.Clip(args), sdk.NumberArg("alpha", alpha))...)
			return d.FirstOrder, err
		}, start, goal))
		return need{searches: searchesToTune}
	}))
}

func dataWorkload(method sdk.Method, data sdk.Arg) workload {
	const epochs, lambda = 7, 0.003
	columns := data.Table.Columns
	n, d := len(data.Table.Lines), len(columns)-1
	rows := array(func(k int) float64 { return columns[k%d].Numbers[k/d] }, n, d)
	problem := &regression.Problem{Rows: input.Rows{Count: n, Width: d, Values: rows.Data}, Labels: columns[d].Numbers, Loss: regression.Logistic, Lambda: lambda}
	keys := []string{"data=" + data.Text, "loss=logistic", fmt.Sprint("lambda=", lambda), fmt.Sprint("epochs=", epochs)}
	return newWorkload("simulate", method, nil, keys, func(ctx context.Context) need {
		constants := sdk.Args(fmt.Sprint("n=", n), fmt.Sprint("m=", lambda), fmt.Sprint("L=", problem.GreatestCurvature()+lambda))
		description := must(method.Describe(sdk.Declared(method.Params, constants)...)).FirstOrder
		// Each bundled method asks the most curvature of the oracle that stands for the data.
		parts, steepest, loss := make([]regression.Part, len(description.Oracles)), exact.Number{}, 0
		for k, o := range description.Oracles {
			if m, _ := o.Class.Modulus(); m.Cmp(steepest) > 0 {
				steepest, loss = m, k
			}
		}
		parts[loss] = regression.Part{Loss: exact.Int(1), Ridge: exact.Float(lambda).Sub(description.Problem.Identity)}
		must(must(simulate.Compile(description, problem, parts)).Run(ctx, must(problem.Minimize(ctx)), simulate.Settings{Epochs: epochs, Runs: 1}))
		const newtonSteps, vectorsInStep = 6, 8
		return need{multiplyAdds: float64(n * d * (epochs*vectorsInStep + newtonSteps*d/2))}
	})
}

// sweepOf returns the multiply-adds in one application of the second-moment map.
func sweepOf(system *markov.System) float64 {
	return 2.5 * float64(system.Dim()*system.Dim()*len(system.Edges))
}

// curveSteps returns the steps 0:1000:10, which simulate reports by default.
func curveSteps() (steps []int64) {
	for k := range int64(101) {
		steps = append(steps, 10*k)
	}
	return steps
}

// samplingOf returns the multiply-adds in the simulated runs.
func samplingOf(system *markov.System) float64 {
	return float64(simulatedRuns * 1000 * 3 * system.Dim())
}

func chainWorkloads(method sdk.Method, args ...sdk.Arg) []workload {
	steps := curveSteps()
	prepare := func(ctx context.Context) (*markov.System, *moments.Model) {
		system := must(method.Describe(args...)).Markov
		model := must(moments.New(ctx, system, moments.Settings{}))
		must(model.Stability(ctx))
		must(model.Trajectory(ctx, steps))
		return system, model
	}
	return []workload{
		newWorkload("moments", method, args, []string{"steps=0:1000:10"}, func(ctx context.Context) need {
			system, model := prepare(ctx)
			must(model.Steady(ctx))
			return need{multiplyAdds: sweepsOfChain * sweepOf(system)}
		}),
		newWorkload("simulate", method, args, []string{fmt.Sprint("runs=", simulatedRuns)}, func(ctx context.Context) need {
			system, model := prepare(ctx)
			must(simulate.OnChain(ctx, model.Sampled(), model.FixedPoint(), simulate.ChainSettings{Steps: steps, Runs: simulatedRuns}))
			return need{multiplyAdds: sweepsOfChain*sweepOf(system) + samplingOf(system)}
		}),
	}
}

// traceWorkloads are for a learner with a trace, which has a limit of small steps but no exact curve.
func traceWorkloads(method sdk.Method, args ...sdk.Arg) []workload {
	prepare := func(ctx context.Context) *meanfield.Field {
		return must(meanfield.New(ctx, must(method.Describe(args...)).Markov, meanfield.Settings{}))
	}
	return []workload{
		newWorkload("moments", method, args, nil, func(ctx context.Context) need {
			field := prepare(ctx)
			must(field.SmallSteps(ctx, must(field.Trace(ctx))))
			return need{multiplyAdds: sweepsOfChain * sweepOf(field.Given)}
		}),
		newWorkload("simulate", method, args, []string{fmt.Sprint("runs=", simulatedRuns)}, func(ctx context.Context) need {
			field := prepare(ctx)
			must(simulate.OnChain(ctx, field.Sample(field.Given), field.FixedPoint(), simulate.ChainSettings{Steps: curveSteps(), Runs: simulatedRuns}))
			return need{multiplyAdds: sweepsOfChain*sweepOf(field.Given) + samplingOf(field.Given)}
		}),
	}
}

func stableStepWorkload(method sdk.Method, process sdk.Arg) workload {
	return newWorkload("tune", method, []sdk.Arg{process}, nil, func(ctx context.Context) need {
		family := func(_ context.Context, alpha float64) (*markov.System, error) {
			d, err := method.Describe(process, sdk.NumberArg("alpha", exact.Float(alpha)))
			return d.Markov, err
		}
		must(must(moments.NewTuner(ctx, family, moments.Settings{})).MaxStable(ctx))
		const sweepsForRadius = 30
		return need{multiplyAdds: searchesToTune * sweepsForRadius * sweepOf(must(family(ctx, 1)))}
	})
}
