package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/meanfield"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/core/simulate"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	command "github.com/lurie-toolbox/lurie/host/internal/moments"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

const (
	maxMeasured = 100001 // steps at which the runs are measured, as in steps=0:1e5
	maxSampled  = 1e12   // steps in all runs together, which is hours
)

func chainVerb() verb.Verb {
	return verb.Verb{
		Name: "simulate", Kind: sdk.Markov, Summary: summary, Plots: true,
		Help: "A TD method or a Markov jump system is sampled by Monte Carlo, beside its exact errors where those are cheap.",
		Example: "  lurie simulate td mdp=builtin:random-walk alpha=0.05 runs=200 --plot td.svg\n" +
			"  lurie simulate td mdp=builtin:random-walk:states=19 alpha=0.2 lambda=0.8 episodes=0:10 measure=value_error",
		Keys: []sdk.Param{
			{Name: "steps", Type: sdk.Wholes, Default: "0:1000:10", AtLeast: "0", AtMost: "1e12", Help: "the steps to report, such as 0:1000 or 10,100"},
			{Name: "epochs", Type: sdk.Whole, Optional: true, AtLeast: "1", AtMost: "100000", Help: "in place of steps: this many times the number of states"},
			command.Episodes, command.Average, command.MeasureKey,
			{Name: "runs", Type: sdk.Whole, Default: "1000", AtLeast: "1", AtMost: "1e9", Help: "independent runs to average"},
			command.Sampling,
		},
		Measures: func() []verb.Measure {
			r := new(chainResult)
			path := report.Paths(r)
			return []verb.Measure{
				{Field: path(&r.Final.Errors.MSE), Label: "E|θ − θ*|² at the last step", Beside: path(&r.Final.Exact.MSE), BesideLabel: "exact"},
				{Field: path(&r.Final.Errors.ValueError), Label: "value error at the last step"},
			}
		},
		Bind: seeded(func(ctx context.Context, call *verb.Call, seed uint64) (verb.Result, error) {
			result, err := runChain(ctx, call, seed)
			return result, command.Blame(err)
		}),
	}
}

func runChain(ctx context.Context, call *verb.Call, seed uint64) (*chainResult, error) {
	if err := checkOwnKeys(call, "steps", "epochs", "runs", "sampling"); err != nil {
		return nil, err
	}
	request, err := command.Open(ctx, call)
	if err != nil {
		return nil, err
	}
	times, err := chooseTimes(call, request)
	if err != nil {
		return nil, err
	}
	field := request.Field
	settings := simulate.ChainSettings{
		Steps: times, Runs: call.Values.Int("runs"), Seed: seed, Plan: request.Settings.Plan, Measures: make([]*meanfield.Quadratic, 2),
		Observe: func(done float64) { call.Progress("sampling", done) },
	}
	origin := field.FixedPoint()
	if truth := request.Truth; truth != nil {
		origin, settings.Measures = truth.Origin, []*meanfield.Quadratic{truth.ValueError, truth.MSPBE}
	} else if origin == nil {
		return nil, field.NoCentre // and there are no true values to measure by
	}
	estimates, err := simulate.OnChain(ctx, field.Sample(field.Given), origin, settings)
	if err != nil {
		return nil, err
	}
	r := &chainResult{Seed: seed, request: request, name: call.Method.Name, runs: settings.Runs, shown: request.Measure}
	if field.Centre == nil && r.shown == command.MSE {
		if r.shown = command.ValueError; request.Truth.ValueError == nil {
			r.shown = command.MSPBE
		}
	}
	r.setCurve(estimates, r.findExact(ctx, times))
	if trace, err := field.Trace(ctx); err == nil && trace != nil && trace.Radius >= 1 {
		r.Reason = command.InfiniteVariance(trace)
	}
	r.judge()
	return r, ctx.Err()
}

// chooseTimes returns the steps or episodes to measure, in order and each once.
func chooseTimes(call *verb.Call, request *command.Request) (times []int64, err error) {
	if call.Values.Has("epochs") {
		if call.Values.Given("steps") {
			return nil, fault.Inputf("give steps or epochs, not both")
		}
		states := request.Field.Given.Nodes()
		if request.Truth != nil {
			states = len(request.Truth.Law)
		}
		asSteps := sdk.Arg{Name: "steps", Text: fmt.Sprintf("0:%d:%d", call.Values.Int("epochs")*states, states)}
		if call.Values, err = call.Resolve(asSteps); err != nil {
			return nil, err
		}
	}
	if times, err = request.Times(); err != nil {
		return nil, err
	}
	if times = slices.Compact(slices.Sorted(slices.Values(times))); len(times) > maxMeasured {
		return nil, fault.Inputf("%ss lists %d %[1]ss, and the limit is %[3]d: give a stride, as in %[1]ss=0:1e6:100", request.Unit(), len(times), maxMeasured)
	}
	length := 1.0
	if request.Settings.Plan.Episodes {
		if length, err = request.Field.EpisodeLength(); err != nil {
			return nil, err
		}
	}
	if total := float64(times[len(times)-1]) * length * call.Values.Float("runs"); total > maxSampled {
		return nil, fault.Inputf("the runs take %.3g steps in all, and the limit is %g; \"lurie moments\" reaches any step without sampling", total, maxSampled)
	}
	return times, nil
}

// findExact returns the exact curve, and sets whether the system is stable, as far as
// either is cheap. They are an extra, so whatever stands in their way only leaves them out.
func (r *chainResult) findExact(ctx context.Context, times []int64) []moments.Point {
	model := moments.Brief(ctx, r.request.Field, r.request.Settings, times[len(times)-1])
	if model == nil {
		return nil
	}
	if gap, err := model.Gap(ctx); err == nil {
		if r.Stable = new(gap > 0); !*r.Stable {
			r.Reason = "it is unstable here, so its mean squared error does not converge"
		}
	}
	points, err := model.Trajectory(ctx, times)
	if err != nil {
		return nil
	}
	return points
}

// judge says no to runs that end far above their start.
func (r *chainResult) judge() {
	const farAbove = 10
	measure, last := r.shown, r.curve[len(r.curve)-1]
	if r.request.Field.Centre != nil {
		measure = command.MSE
	}
	if end := measure.Of(last.mean); r.Reason == "" && !(end <= farAbove*r.startingError(measure, last.k)) {
		if r.Reason = fmt.Sprintf("its %v ends more than %d times above its start", measure, farAbove); math.IsNaN(end) || math.IsInf(end, 0) {
			r.Reason = "its runs overflow"
		}
	}
}

// startingError returns the error that the runs start with. If they start at the answer, any
// noise would be far above that, so it is never less than the problem's own scale.
func (r *chainResult) startingError(measure command.Measure, steps int64) float64 {
	field := r.request.Field
	s := field.Given
	square := func(x []float64, from []float64) (sum float64) {
		for i, entry := range x {
			if from != nil {
				entry -= from[i]
			}
			sum += entry * entry
		}
		return sum
	}
	if r.request.Truth == nil { // what the offsets alone could add up to
		offset := 0.0
		for _, e := range s.Edges {
			step := 0.0
			for _, term := range e.Terms {
				for _, u := range term.U {
					step += math.Abs(term.C*u.Scale) * math.Sqrt(square(s.Vector(int(u.Vector)), nil))
				}
			}
			offset = max(offset, step*float64(steps))
		}
		return max(square(s.X0, nil), square(field.FixedPoint(), nil), offset*offset)
	}
	reward := max(slices.Max(s.Target.Rewards), -slices.Min(s.Target.Rewards))
	switch measure {
	case command.ValueError:
		return max(r.request.Truth.ValueError.Constant, reward*reward)
	case command.MSPBE:
		return max(r.request.Truth.MSPBE.Constant, reward*reward)
	}
	feature := 0.0
	for node, i := range s.Target.Features {
		feature += field.Chain.Pi[node] * square(s.Vector(i), nil)
	}
	first := 0.0
	for block := range slices.Chunk(s.X0, s.Width) {
		first = max(first, square(block, field.FixedPoint()))
	}
	return max(first, float64(s.Width)*reward*reward/feature) // each weight off by one reward
}
