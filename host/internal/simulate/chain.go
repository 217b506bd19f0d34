package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/core/simulate"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	command "github.com/lurie-toolbox/lurie/host/internal/moments"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

const (
	maxMeasured = 100001 // steps at which the runs are measured, as in steps=0:1e5
	maxSampled  = 1e12   // steps in all runs together, which is hours
	// A normal mean is within this many standard errors at every one of 1000 steps, 999 times in 1000.
	agreement = 5
	// The exact moments are good to about this share of the largest, and so is a run without noise.
	exactness = 1e-9
)

func chainVerb() verb.Verb {
	return verb.Verb{
		Name: "simulate", Kind: sdk.Markov, Summary: summary, Plots: true,
		Help:    "A TD method or a Markov jump system is sampled by Monte Carlo, beside its exact mean squared error.",
		Example: "  lurie simulate td mdp=builtin:random-walk alpha=0.05 runs=200 --plot td.svg",
		Keys: []sdk.Param{
			{Name: "steps", Type: sdk.Wholes, Default: "0:1000:10", AtLeast: "0", AtMost: "1e12", Help: "the steps to report, such as 0:1000 or 10,100"},
			{Name: "epochs", Type: sdk.Whole, Optional: true, AtLeast: "1", AtMost: "100000", Help: "in place of steps: this many times the number of states"},
			{Name: "runs", Type: sdk.Whole, Default: "1000", AtLeast: "1", AtMost: "1e9", Help: "independent runs to average"},
			command.Sampling,
		},
		Measures: []verb.Measure{{Field: "final.mse", Label: "E|θ − θ*|² at the last step", Beside: "final.exact_mse", BesideLabel: "exact"}},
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
	description, err := call.Describe(ctx)
	if err != nil {
		return nil, err
	}
	model, err := moments.New(ctx, description.Markov, command.Settings(call))
	if err != nil {
		return nil, err
	}
	steps, err := chooseSteps(call, description.Markov.Nodes())
	if err != nil {
		return nil, err
	}
	stability, err := model.Stability(ctx)
	if err != nil {
		return nil, err
	}
	exact, err := model.Trajectory(ctx, steps)
	if err != nil {
		return nil, err
	}
	r := &chainResult{Seed: seed, Stable: stability.Stable(), name: call.Method.Name, runs: call.Values.Int("runs")}
	estimates, err := simulate.OnChain(ctx, model.Sampled(), model.FixedPoint(), simulate.ChainSettings{
		Steps: steps, Runs: r.runs, Seed: seed, Observe: func(done float64) { call.Progress("sampling", done) },
	})
	for k, e := range estimates {
		r.Final = sampled{e.Step, e.MSE, e.StandardError, exact[k].MSE}
		r.Trajectory = append(r.Trajectory, r.Final)
	}
	return r, err
}

// chooseSteps returns the steps to measure, in order and each once.
func chooseSteps(call *verb.Call, states int) (steps []int64, err error) {
	if call.Values.Has("epochs") {
		if call.Values.Given("steps") {
			return nil, fault.Inputf("give steps or epochs, not both")
		}
		asSteps := sdk.Arg{Name: "steps", Text: fmt.Sprintf("0:%d:%d", call.Values.Int("epochs")*states, states)}
		if call.Values, err = call.Resolve(asSteps); err != nil {
			return nil, err
		}
	}
	steps = slices.Compact(slices.Sorted(slices.Values(call.Values.Ints("steps"))))
	if len(steps) > maxMeasured {
		return nil, fault.Inputf("steps lists %d steps, and the limit is %d: give a stride, as in steps=0:1e6:100", len(steps), maxMeasured)
	}
	if total := float64(steps[len(steps)-1]) * call.Values.Float("runs"); total > maxSampled {
		return nil, fault.Inputf("runs times the last of steps is %g, and the limit is %g; \"lurie moments\" reaches any step without sampling", total, maxSampled)
	}
	return steps, nil
}

type chainResult struct {
	Seed       uint64    `json:"seed"`
	Stable     bool      `json:"stable"`
	Final      sampled   `json:"final"`
	Trajectory []sampled `json:"trajectory"`

	name string
	runs int
}

type sampled struct {
	K             int64   `json:"k"`
	MSE           float64 `json:"mse"`
	StandardError float64 `json:"standard_error"`
	Exact         float64 `json:"exact_mse"`
}

func (r *chainResult) Yes() bool { return r.Stable }

func (r *chainResult) Report(page *report.Page) {
	if !r.Stable {
		page.Say("%s is unstable here: its mean squared error does not converge. \"lurie tune\" finds the largest stable step size, if there is one.", r.name)
	}
	page.Say("After %d steps the mean squared error of %s is %s over %s, and %s exactly.",
		r.Final.K, r.name, number(r.Final.MSE), english.Plural(r.runs, "run", ""), number(r.Final.Exact))
	page.Heading("E|θ − θ*|², with seed %d:", r.Seed)
	page.Row("step", "runs", "standard error", "exact")
	for _, k := range someRows(len(r.Trajectory)) {
		at, spread := r.Trajectory[k], "-"
		if r.runs > 1 {
			spread = number(at.StandardError)
		}
		page.Row(fmt.Sprint(at.K), number(at.MSE), spread, number(at.Exact))
	}
	slack := exactness * r.Trajectory[0].Exact
	off := slices.IndexFunc(r.Trajectory, func(at sampled) bool {
		return !(math.Abs(at.MSE-at.Exact) <= agreement*at.StandardError+slack+exactness*at.Exact)
	})
	switch {
	case r.runs == 1:
	case off < 0:
		page.Say("The runs agree with the exact moments at every step, to within %d standard errors.", agreement)
	default:
		page.Say("At step %d the runs are more than %d standard errors from the exact figure. That happens when rare paths carry the mean, and too few runs meet them.",
			r.Trajectory[off].K, agreement)
	}
}

func (r *chainResult) Figures() []figure.Figure {
	runs := figure.Series{Name: fmt.Sprintf("%s, %s", r.name, english.Plural(r.runs, "run", ""))}
	exact := figure.Series{Name: "exact", Dashed: true}
	for _, at := range r.Trajectory {
		runs.X, runs.Y, exact.Y = append(runs.X, float64(at.K)), append(runs.Y, at.MSE), append(exact.Y, at.Exact)
		if r.runs > 1 {
			runs.Low, runs.High = append(runs.Low, at.MSE-2*at.StandardError), append(runs.High, at.MSE+2*at.StandardError)
		}
	}
	exact.X = runs.X
	return []figure.Figure{{
		Title: "Monte Carlo (± 2 standard errors) and exact moments",
		X:     figure.Axis{Label: "step"}, Y: figure.Axis{Label: "E|θ − θ*|²", Log: true},
		Series: []figure.Series{runs, exact},
	}}
}
