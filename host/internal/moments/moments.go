// Package moments is the command line of core/moments: the verbs moments and tune.
package moments

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Verbs returns moments and tune, for Markov jump systems.
func Verbs() []verb.Verb {
	return []verb.Verb{{
		Name:    "moments",
		Kind:    sdk.Markov,
		Summary: "Exact learning curve, steady error and stability of a TD method",
		Help: "Computes the mean and covariance of the weights at any step and in the limit, with no simulation, " +
			"and says whether the mean squared error converges. \"lurie example\" lists the built-in problems.",
		Example: "lurie moments td mdp=builtin:random-walk alpha=0.05\n" +
			"lurie moments td mdp=builtin:random-walk alpha=0.1 n=4 episodes=0:100 measure=value_error --plot curve.svg\n" +
			"lurie moments td mdp=builtin:boyan 'alpha=0.5/pow(1+k/20,0.7)' average=100",
		Keys: []sdk.Param{{
			Name: "steps", Type: sdk.Wholes, Default: "0,1,10,100,1000", AtLeast: "0", AtMost: "1e15",
			Help: "the steps to report, such as 0:1000 or 1e3,1e9",
		}, Episodes, Average, MeasureKey, Sampling},
		Plots:    true,
		Measures: measures,
		Bind: func(flags *pflag.FlagSet) verb.Run {
			covariance := flags.Bool("covariance", false, "give the covariance at each step too")
			weights := flags.Bool("weights", false, "draw the mean of each weight too")
			return func(ctx context.Context, call *verb.Call) (verb.Result, error) {
				result, err := analyse(ctx, call, *covariance, *weights)
				return result, Blame(err)
			}
		},
	}, tuneVerb()}
}

func measures() []verb.Measure {
	r := &result{Steady: new(steady), Final: new(Errors), SmallSteps: new(smallSteps)}
	path := report.Paths(r)
	return []verb.Measure{
		{Field: path(&r.Steady.MSE), Label: "steady mean squared error", Why: path(&r.Steady.Reason), Lacking: "unstable"},
		{Field: path(&r.Final.MSE), Label: "mean squared error at the end"},
		{Field: path(&r.SmallSteps.MSEPerAlpha), Label: "steady mean squared error / alpha, for small steps"},
	}
}

func analyse(ctx context.Context, call *verb.Call, covariance, weights bool) (*result, error) {
	request, err := Open(ctx, call)
	if err != nil {
		return nil, err
	}
	times, err := request.Times()
	if err != nil {
		return nil, err
	}
	request.Settings.Covariance = covariance
	r := newResult(request)
	model, err := moments.Of(ctx, request.Field, request.Settings)
	if r.Exact, r.drawWeights = !errors.Is(err, moments.ErrNotExact), weights; r.Exact {
		if err == nil {
			err = r.addExact(ctx, model, times)
		}
		if err != nil {
			return nil, err
		}
	}
	trace, err := request.Field.Trace(ctx)
	if err != nil {
		return nil, err
	}
	// Beside exact figures, the limit of small steps is an extra that may be left out.
	if r.SmallSteps, err = request.smallSteps(ctx, trace); err != nil && (!r.Exact || !errors.Is(err, moments.ErrNoConvergence)) {
		return nil, err
	}
	r.conclude(trace)
	return r, nil
}

func (r *result) addExact(ctx context.Context, model *moments.Model, times []int64) error {
	if err := model.CheckSteps(times); err != nil {
		return err
	}
	if r.Routes, r.Period = model.Routes, model.Period(); model.HasLongRun() {
		// A large table whose solves fail still has its curve.
		if err := r.addLongRun(ctx, model); err != nil && model.HasLongRun() {
			return err
		}
	}
	points, err := model.Trajectory(ctx, times)
	if err != nil {
		return err
	}
	r.setTrajectory(points)
	r.curve = func() []moments.Point { return points }
	if values := r.request.call.Values; values.Has("steps") && !values.Given("steps") {
		r.curve = func() []moments.Point { return everyStep(ctx, model, points) }
	}
	return nil
}

func (r *result) addLongRun(ctx context.Context, model *moments.Model) error {
	stability, err := model.Stability(ctx)
	if err != nil {
		return err
	}
	if stability.Stable() {
		steady, err := model.Steady(ctx)
		if err != nil {
			return err
		}
		r.setSteady(steady)
	}
	r.setStability(stability)
	return nil
}

// everyStep fills in the few steps that are reported by default, to make a curve of them.
func everyStep(ctx context.Context, model *moments.Model, few []moments.Point) []moments.Point {
	steps := make([]int64, few[len(few)-1].K+1)
	for k := range steps {
		steps[k] = int64(k)
	}
	points, err := model.Trajectory(ctx, steps)
	if err != nil {
		return few
	}
	return points
}
