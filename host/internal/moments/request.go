package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/mdp"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// The keys that the verbs for jump systems share. [Open] reads them.
var (
	Sampling = sdk.Param{
		Name: "sampling", Type: sdk.Choice, Choices: []string{"markov", "iid"}, Default: "markov",
		Help: "follow the chain, or draw each state afresh from its long-run law",
	}
	Episodes = sdk.Param{
		Name: "episodes", Type: sdk.Wholes, Optional: true, AtLeast: "0", AtMost: "1e12",
		Help: "in place of steps: report θ as these episodes end, and let k count episodes",
	}
	Average = sdk.Param{
		Name: "average", Type: sdk.Whole, Optional: true, AtLeast: "0",
		Help: "also report the mean of θ from this k on",
	}
	MeasureKey = sdk.Param{
		Name: "measure", Type: sdk.Choice, Choices: []string{"mse", "value_error", "mspbe"}, Optional: true,
		Help: "the error to draw or to make least: from the fixed point (if left out), from the true values, or the projected Bellman error",
	}
)

// A Measure is one of the choices of MeasureKey.
type Measure int

// The measures.
const (
	MSE Measure = iota
	ValueError
	MSPBE
)

// Of picks the measure out of some errors.
func (m Measure) Of(e moments.Errors) float64 { return [...]float64{e.MSE, e.ValueError, e.MSPBE}[m] }

func (m Measure) String() string {
	return [...]string{"mean squared error", "value error", "projected Bellman error"}[m]
}

// A Request is a call's system with its mean field, and how that is to be run and measured.
type Request struct {
	Field    *meanfield.Field
	Truth    *meanfield.Truth // nil for a system that estimates no values
	Settings moments.Settings
	Measure  Measure

	call *verb.Call
}

// Blame puts the engine's refusals down to the user's input.
func Blame(err error) error {
	if refusal, ok := errors.AsType[*moments.Refusal](err); ok {
		return fault.Input(refusal)
	}
	return err
}

// has reports whether a key of the verb has a value. A method's parameter of the same name is the method's.
func has(call *verb.Call, key sdk.Param) bool {
	return call.Values.Has(key.Name) && !call.Declares(key.Name)
}

// Open asks for a call's description.
func Open(ctx context.Context, call *verb.Call) (r *Request, err error) {
	r = &Request{call: call, Settings: moments.Settings{IID: call.Values.Text(Sampling.Name) == "iid", Memory: call.Memory(), Observe: call.Progress}}
	for _, name := range call.Values.Names() {
		if call.Values.Type(name) == sdk.MDPFile {
			if err := mdp.CheckLearnable(call.Values.MDP(name), r.Settings.Memory); err != nil {
				return nil, fault.Input(err)
			}
		}
	}
	if r.Settings.Plan.Episodes = has(call, Episodes); r.Settings.Plan.Episodes {
		if call.Values.Given("steps") || call.Values.Has("epochs") {
			return nil, fault.Inputf("give steps or episodes, not both")
		}
		call.Values = call.Values.Without("steps")
	}
	if r.Settings.Plan.Averaged = has(call, Average); r.Settings.Plan.Averaged {
		r.Settings.Plan.AverageFrom = int64(call.Values.Int(Average.Name))
	}
	description, err := call.Describe(ctx)
	if err != nil {
		return nil, err
	}
	if r.Field, err = r.Settings.Field(ctx, description.Markov); err != nil {
		return nil, err
	}
	if r.Truth, err = r.Field.Truth(ctx); err != nil || !has(call, MeasureKey) {
		return r, err
	}
	r.Measure = Measure(slices.Index(MeasureKey.Choices, call.Values.Text(MeasureKey.Name)))
	switch {
	case r.Measure != MSE && r.Truth == nil:
		return nil, fault.Inputf("%s estimates no values, so it has no %v; give measure=mse", call.Method.Name, r.Measure)
	case r.Measure == ValueError && r.Truth.ValueError == nil:
		return nil, fault.Inputf("there is no value error, since under the policy an undiscounted episode may never end; give measure=mspbe")
	}
	return r, nil
}

// Unit returns what k counts.
func (r *Request) Unit() string {
	if r.Settings.Plan.Episodes {
		return "episode"
	}
	return "step"
}

// Label names a measure on an axis or above a column.
func (r *Request) Label(m Measure) string {
	switch {
	case m != MSE:
		return m.String()
	case r.Field.Given.Centre:
		return "E|θ − θ*|²"
	}
	return "E|x|²"
}

// Times returns the steps or episodes to report, and tabulates the schedules up to the last of them.
func (r *Request) Times() ([]int64, error) {
	values, names := r.call.Values, r.Field.Given.StepSizes
	times := values.Ints(r.Unit() + "s")
	last := max(slices.Max(times), 1)
	r.Settings.Plan.Scales = make([][]float64, len(names))
	for _, name := range scheduled(values) {
		if !slices.Contains(names, name) {
			return nil, fault.Inputf("%s cannot follow a schedule, since %s does not say which weights it is the step size of", name, r.call.Method.Name)
		}
		if last > moments.MaxStepwise {
			return nil, fault.Inputf("%s is a schedule, which is followed to the limit of 1e7 %ss and not to %d", name, r.Unit(), last)
		}
		curve, sizes := values.Schedule(name), make([]float64, last)
		for k := range sizes {
			if sizes[k] = curve(float64(k)); sizes[k] < 0 || !finite(sizes[k]) {
				return nil, fault.Inputf("%s=%.80s is %g at k = %d, and a step size may not be negative or not finite (k is 0 at the first %s)", name, values.Text(name), sizes[k], k, r.Unit())
			}
		}
		for block := range names {
			if names[block] == name {
				r.Settings.Plan.Scales[block] = sizes
			}
		}
	}
	return times, nil
}

// scheduled lists the parameters that are expressions in k.
func scheduled(values sdk.Values) []string {
	return slices.DeleteFunc(values.Names(), func(name string) bool { return values.Schedule(name) == nil })
}

// proportions returns the scale of each block against that of θ, or nil if a schedule changes it.
func (r *Request) proportions() []float64 {
	system := r.Field.Given
	at := func(block int, k float64) float64 {
		if block < len(system.StepSizes) && r.call.Values.Has(system.StepSizes[block]) {
			if curve := r.call.Values.Schedule(system.StepSizes[block]); curve != nil {
				return curve(k)
			}
		}
		return 1
	}
	ratios := slices.Repeat([]float64{1}, system.Blocks)
	for block := 1; block < system.Blocks; block++ {
		ratios[block] = math.NaN()
		for k := 0.0; k <= moments.MaxStep; k = math.Ceil(1.01*k + 0.5) {
			switch ratio := at(block, k) / at(0, k); {
			case math.IsNaN(ratios[block]):
				ratios[block] = ratio
			case math.Abs(ratio/ratios[block]-1) > 1e-9 && at(0, k) > 1e-290:
				return nil
			}
		}
		if !(ratios[block] > 0 && finite(ratios[block])) {
			return nil
		}
	}
	return ratios
}

// smallSteps returns nil if there is no such limit.
func (r *Request) smallSteps(ctx context.Context, trace *meanfield.Trace) (*smallSteps, error) {
	field, ratios := r.Field, r.proportions()
	if ratios == nil {
		return nil, nil
	}
	if slices.Min(ratios) != 1 || slices.Max(ratios) != 1 {
		var err error
		if field, err = field.With(ctx, field.Given.Scaled(ratios)); err != nil {
			return nil, err
		}
	}
	limit, err := field.SmallSteps(ctx, trace)
	if limit == nil {
		return nil, err
	}
	s := &smallSteps{Stable: limit.Stable, MSEPerAlpha: math.NaN()}
	if limit.AverageCovariance != nil {
		s.AverageCovariance = &limit.AverageCovariance
		if name := r.stepName(field.Given); r.call.Values.Has(name) && (r.call.Values.Type(name).IsNumber() || r.call.Values.Schedule(name) != nil) {
			s.MSEPerAlpha = limit.MSE / r.call.Values.Float(name)
		}
	}
	return s, nil
}

func (r *Request) stepName(s *markov.System) string {
	if len(s.StepSizes) > 0 && s.StepSizes[0] != "" {
		return s.StepSizes[0]
	}
	return r.call.NameOf(sdk.StepSize)
}

// Subjects returns how many states or the like can be reached, and what they are.
func (r *Request) Subjects() (count int, noun string) {
	s := r.Field.Given
	if s.Target == nil {
		return s.Nodes(), "mode"
	}
	if noun = "state"; len(s.Target.Actions) > 0 {
		noun = "state-action pair"
	}
	return len(slices.Compact(slices.Sorted(slices.Values(s.Target.Features)))), noun
}

// InfiniteVariance is the reason to give for a trace whose radius is 1 or more.
func InfiniteVariance(trace *meanfield.Trace) string {
	return fmt.Sprintf("the variance of the trace is infinite, since its second moment is multiplied by %.4g at each step", trace.Radius)
}
