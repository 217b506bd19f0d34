// Package solve is the command line of the Lagrangian engine.
package solve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Verbs returns the verb solve.
func Verbs() []verb.Verb {
	return []verb.Verb{{
		Name: "solve", Kind: sdk.Constrained, Plots: true, Bind: bind,
		Measures: measures,
		Summary:  "Maximise an objective under a fixed-point constraint: inverse RL, model design, inverse LQR",
		Help: "Maximises J(x, θ) subject to x = f(x, θ). The default solver is competitive gradient ascent, which tunes " +
			"itself; with --step it is the paper's update at constant steps. All solvers are local: --restarts tries further starts.",
		Example: "  lurie solve omd mdp=builtin:dadashi\n" +
			"  lurie solve lqr system=cartpole.json demos=train.csv cost=diagonal --solver sqp\n" +
			"  lurie solve ocp system=pendulum.json max_control=8 --trace trace.csv",
	}}
}

// options are the flags of solve.
type options struct {
	flags    *pflag.FlagSet
	settings lagrangian.Settings
	trace    *string
}

func bind(flags *pflag.FlagSet) verb.Run {
	o := &options{flags: flags}
	s := &o.settings
	flags.StringVar((*string)(&s.Solver), "solver", string(lagrangian.CGA), "`NAME`: cga, gda, implicit, unrolled, sqp or adjoint")
	flags.Float64Var(&s.Step, "step", 0, "a constant step `η` for cga or gda (default: cga tunes itself, gda takes 0.01)")
	flags.Float64Var(&s.DualStep, "dual-step", 0, "the constant step `σ` of the multipliers (default: the step)")
	flags.Float64Var(&s.Tolerance, "tol", 0, "stop when residual and stationarity are at most `X` (default 1e-8; sampled, 1e-3)")
	flags.IntVar(&s.MaxIterations, "max-iterations", 0, "give up after `N` iterations (default 1000; at constant steps, 200000)")
	flags.IntVar(&s.Unroll, "unroll", 0, "differentiate through exactly `T` sweeps (default: as many as are needed)")
	flags.IntVar(&s.Restarts, "restarts", 0, "also try `N` random starts, in parallel, and keep the best")
	flags.Uint64Var(&s.Seed, "seed", 0, "the seed `N` of restarts and sampled episodes")
	o.trace = verb.OutputFlag(flags, "trace", "write the objective and residuals of each iteration to `FILE`, as CSV")
	return o.run
}

// check refuses a 0, which the engine would take for its default.
func (o *options) check() error {
	s := o.settings
	for _, flag := range []struct {
		name  string
		value float64
	}{{"step", s.Step}, {"dual-step", s.DualStep}, {"tol", s.Tolerance}, {"max-iterations", float64(s.MaxIterations)}, {"unroll", float64(s.Unroll)}} {
		if !(flag.value > 0 && flag.value <= math.MaxFloat64) && o.flags.Changed(flag.name) {
			return fault.Inputf("--%s must be a positive number, not %v", flag.name, flag.value)
		}
	}
	return nil
}

// keepUnits has a problem that can rescale itself stated as given, if the steps are
// constant: a step size means nothing in units that the user has not chosen.
func (o *options) keepUnits(call *verb.Call) (err error) {
	rescale, _ := sdk.FindRole(call.Method.Params, sdk.Rescaling)
	_, typed := call.Typed(rescale.Name)
	if constant := o.settings.Step > 0 || o.settings.Solver == lagrangian.GDA; constant && !typed && slices.Contains(rescale.Choices, "no") {
		call.Values, err = call.Resolve(sdk.Arg{Name: rescale.Name, Text: "no"})
	}
	return err
}

func (o *options) run(ctx context.Context, call *verb.Call) (verb.Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if err := o.keepUnits(call); err != nil {
		return nil, err
	}
	description, err := call.Describe(ctx)
	if err != nil {
		return nil, err
	}
	settings := o.settings
	if err := checkMemory(description.Constrained, settings.Restarts, call.Memory()); err != nil {
		return nil, err
	}
	settings.MeasureAll = *o.trace != ""
	settings.Progress = func(done float64) { call.Progress("solving", done) }
	found, err := lagrangian.Solve(ctx, description.Constrained, settings)
	if _, refused := errors.AsType[lagrangian.Refusal](err); refused {
		return nil, fault.Input(err)
	}
	if err == nil && *o.trace != "" {
		err = report.WriteFile(*o.trace, func(w io.Writer) error { return writeTrace(w, found.Trace) })
	}
	if err != nil {
		return nil, err
	}
	return newResult(call, description.Constrained, found), nil
}

func writeTrace(w io.Writer, trace []lagrangian.Iterate) error {
	text := []byte("iteration,objective,constraint_residual,stationarity\n")
	for _, at := range trace {
		text = fmt.Appendf(text, "%d,%v,%v,%v\n", at.Iteration, at.Objective, at.Residual, at.Stationarity)
	}
	_, err := w.Write(text)
	return err
}
