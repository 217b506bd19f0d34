package moments

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

func tuneVerb() verb.Verb {
	return verb.Verb{
		Name:    "tune",
		Kind:    sdk.Markov,
		Summary: "Find the best step size",
		Help: "For a TD method, finds the largest alpha at which the mean squared error converges and, given a horizon, " +
			"the alpha that leaves the least error after that many steps. A beta that is given stays fixed; otherwise it follows alpha.",
		Example: "lurie tune td mdp=builtin:boyan horizon=200",
		Keys: []sdk.Param{
			{Name: "horizon", Type: sdk.Whole, Optional: true, AtLeast: "1", AtMost: "1e15", Help: "the step at which the error should be least"},
			MeasureKey, Sampling,
		},
		Measures: func() []verb.Measure {
			t := &tuning{Errors: new(Errors)}
			path := report.Paths(t)
			return []verb.Measure{{Field: path(&t.MSE), Label: "mean squared error at the best step size"}, {Field: path(&t.MaxStableAlpha), Label: "largest stable step size"}}
		},
		Prepare: leaveStepOpen,
		Bind: func(*pflag.FlagSet) verb.Run {
			return func(ctx context.Context, call *verb.Call) (verb.Result, error) {
				result, err := tune(ctx, call)
				return result, Blame(err)
			}
		},
	}
}

func leaveStepOpen(_ context.Context, call *verb.Call) error {
	step := call.NameOf(sdk.StepSize)
	if step == "" {
		return fault.Inputf("%s has no step size alpha to tune", call.Method.Name)
	}
	if _, given := call.Typed(step); given {
		return fault.Inputf("tune chooses %s, so leave it out; \"lurie moments\" analyses a given step size", step)
	}
	call.Args = sdk.Override(call.Args, stepArg(call, 1))
	return nil
}

func stepArg(call *verb.Call, alpha float64) sdk.Arg {
	return sdk.Arg{Name: call.NameOf(sdk.StepSize), Text: strconv.FormatFloat(alpha, 'g', -1, 64)}
}

// dropStep leaves out of the result the step size, which was only a placeholder, and what follows it.
func dropStep(call *verb.Call) error {
	other, err := call.Resolve(stepArg(call, 0.5))
	if err != nil {
		return err
	}
	for _, name := range other.Names() {
		if other.Type(name).IsNumber() && !other.Number(name).Equal(call.Values.Number(name)) {
			call.Values = call.Values.Without(name)
		}
	}
	return nil
}

type tuning struct {
	MaxStableAlpha float64 `json:"max_stable_alpha"`
	*Errors
	Reason string `json:"reason,omitzero"`

	method  string
	step    string // the name of the step size
	request *Request
	least   float64
	horizon int
	best    float64
}

func tune(ctx context.Context, call *verb.Call) (*tuning, error) {
	if names := scheduled(call.Values); len(names) > 0 {
		return nil, fault.Inputf("tune needs constant step sizes, and %s is a schedule", names[0])
	}
	request, err := Open(ctx, call)
	if err != nil {
		return nil, err
	}
	family := func(ctx context.Context, alpha float64) (*markov.System, error) {
		description, err := call.Describe(ctx, stepArg(call, alpha))
		return description.Markov, err
	}
	tuner, err := moments.NewTuner(ctx, family, request.Settings)
	if err != nil {
		return nil, err
	}
	t := &tuning{method: call.Method.Name, step: call.NameOf(sdk.StepSize), request: request, least: math.Inf(1)}
	if call.Values.Has("horizon") {
		t.horizon = call.Values.Int("horizon")
	}
	if t.MaxStableAlpha, err = tuner.MaxStable(ctx); err != nil {
		return nil, err
	}
	if t.best = t.MaxStableAlpha; t.best == 0 {
		t.Reason = "the mean squared error diverges however small " + t.step + " is"
		return t, dropStep(call)
	}
	if t.horizon > 0 {
		tuner.Measure = request.Measure.Of
		if t.best, t.least, err = tuner.Best(ctx, int64(t.horizon), t.MaxStableAlpha); err != nil {
			return nil, err
		}
		t.Errors = new(request.Errors(tuner.Errors(t.best)))
	}
	call.Values, err = call.Resolve(stepArg(call, t.best))
	return t, err
}

func (t *tuning) Yes() bool { return t.MaxStableAlpha > 0 }

// Cost ranks methods by their error at the horizon or, without one, by how small a step they need.
func (t *tuning) Cost() (cost float64, unit string) {
	if t.horizon == 0 {
		return 1 / t.MaxStableAlpha, "1 / largest stable step size"
	}
	unit = t.request.Measure.String()
	if _, noun := t.request.Subjects(); t.request.Measure != MSE && noun != "state" {
		unit += " of actions"
	}
	return t.least, fmt.Sprintf("%s at step %d", unit, t.horizon)
}

func (t *tuning) Report(page *report.Page) {
	// Rounded down, past the error of the search, so that what is printed holds.
	limit := strings.TrimPrefix(report.AtMost(-t.MaxStableAlpha*(1-5e-7), 6), "-")
	switch {
	case !t.Yes():
		page.Say("No step size makes %s stable: %s.", t.method, t.Reason)
		page.Say("Off-policy, the average update itself may point away from the fixed point, which the gradient methods are made to cure. " +
			"If a second step size is fixed, it may be too large.")
	case t.Errors != nil:
		page.Say("The best step size for %d steps of %s is %s = %s, which leaves a %v of %s. It is stable for %s below %s.",
			t.horizon, t.method, t.step, report.Number(t.best), t.request.Measure, report.Number(t.least), t.step, limit)
	default:
		page.Say("%s is stable for %s below %s.", t.method, t.step, limit)
		page.Say("The steady error grows without bound toward that limit, so it is no step size to use. With horizon=K, tune finds the one that leaves the least error after K steps.")
	}
	page.Heading("Assuming")
	page.Row("states are " + samplingWords(t.request.Settings.IID))
}
