package certify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/design"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// multipleDigits is the length up to which a step size is also given as a multiple of 1/L.
const multipleDigits = 9

func tuneVerb() verb.Verb {
	return verb.Verb{
		Name: "tune", Kind: sdk.FirstOrder,
		Summary: "Find the best step size, or other parameters",
		Help: `For a first-order method, tune looks for the step size with the best certificate: the best rate, the least
bound after a horizon or, with noise, the fewest steps to an accuracy. With --over it chooses any
parameters, lists included. Given values are where it starts. It certifies the values that it prints.`,
		Example: `  lurie tune saga n=1000 m=1 L=100
  lurie tune heavy-ball m=1 L=25 --over alpha,beta
  lurie tune svrg n=1000 m=1 L=100 --epoch
  lurie tune sg m=1 L=10 accuracy=1e-3 distance=5`,
		Keys:     questionKeys,
		Measures: tunedMeasures,
		Prepare:  prepareTuning,
		Bind: func(flags *pflag.FlagSet) verb.Run {
			return tuner{
				options: bindOptions(flags),
				over:    flags.String("over", "", "choose the parameters `A,B,...` in place of the step size"),
				epoch:   flags.Bool("epoch", false, "also choose the length of an epoch, for the best rate per gradient at n"),
				starts:  flags.Int("starts", 0, "with --over, descend from `K` starts; by default from 4 to 24, until most agree"),
			}.tune
		},
	}
}

func tunedMeasures() []verb.Measure {
	r := new(result)
	path := report.Paths(r)
	return append([]verb.Measure{
		{Field: path(&r.Steps), Label: "steps to the accuracy", Why: path(&r.Verdict)},
		{Field: path(&r.PerDigit.Gradients), Label: "gradient evaluations per digit", Why: path(&r.Verdict)},
	}, measures()...)
}

// prepareTuning gives a step size that has no default a value to start from.
func prepareTuning(ctx context.Context, call *verb.Call) error {
	if err := allowEndless(ctx, call); err != nil {
		return err
	}
	step, declared := sdk.FindRole(call.Method.Params, sdk.StepSize)
	if _, typed := call.Typed(step.Name); declared && canVary(step) && !typed && step.Default == "" {
		start := "1"
		if L := call.NameOf(sdk.Smoothness); L != "" {
			start = "1/" + L
		}
		call.Args = sdk.Override(call.Args, sdk.Arg{Name: step.Name, Text: start})
	}
	return nil
}

type tuner struct {
	options
	over   *string
	epoch  *bool
	starts *int
}

// A tuned is what tune prints.
type tuned struct {
	*result
	// Rate is −ln(1 − gap) per gradient of one term.
	Rate   float64 `json:"rate_per_gradient,omitzero"`
	Search effort  `json:"search"`
}

// An effort says what was searched, and how hard.
type effort struct {
	Over     []string `json:"over"`
	Trials   int      `json:"trials"`
	Starts   int      `json:"starts,omitzero"`
	Agreeing int      `json:"agreeing,omitzero"`
}

func (t tuner) tune(ctx context.Context, call *verb.Call) (verb.Result, error) {
	names, err := t.names(call)
	if err != nil {
		return nil, err
	}
	q, err := ask(ctx, call)
	if err != nil {
		return nil, err
	}
	settings, err := t.settings(call, q.method)
	if err != nil {
		return nil, err
	}
	out := &tuned{result: newResult(call, q, settings, new(finding))}
	parameters, err := out.parameters(names)
	if err != nil {
		return nil, err
	}
	found, err := t.search(ctx, out.result, parameters)
	if err != nil {
		return nil, err
	}
	out.Search, t.shape = effort{names, found.Trials, found.Starts, found.Agreeing}, &found.Shape
	return out, t.certifyBest(ctx, out, parameters, found.Choices)
}

// names returns the parameters to choose.
func (t tuner) names(call *verb.Call) ([]string, error) {
	const mostStarts = 100000
	if *t.starts < 0 || *t.starts > mostStarts {
		return nil, fault.Inputf("--starts must be from 1 to %d", mostStarts)
	}
	return namesOf(call, *t.over, *t.epoch)
}

func (t *tuned) parameters(names []string) (parameters []varied, _ error) {
	values := 0
	for _, name := range names {
		v, err := newVaried(t.call, name, t.method)
		switch values += len(v.Start); {
		case err != nil:
			return nil, err
		case values > mostValues:
			return nil, fault.Inputf("tune chooses at most %d numbers at once, and a list has one for each step", mostValues)
		case name == t.call.NameOf(sdk.EpochLength) && t.method.Epoch != nil && t.terms() == 0:
			return nil, fault.Inputf("choosing the epoch needs n, the number of terms, which is what each epoch's full gradient costs")
		}
		parameters = append(parameters, v)
	}
	return parameters, nil
}

// search asks the plugin for the method at each trial's values. Those that it refuses are out of range.
func (t tuner) search(ctx context.Context, r *result, parameters []varied) (dissipation.Found, error) {
	tuning := dissipation.Tuning{Goal: r.settings.Goal, Terms: r.terms(), Starts: *t.starts,
		Progress: func(share float64) { r.call.Progress("tuning", share) }}
	tuning.Goal.Shape = r.settings.Shape
	for _, v := range parameters {
		tuning.Parameters = append(tuning.Parameters, v.Parameter)
	}
	tuning.Method = func(values exact.Vector) (*firstorder.Method, error) {
		q, err := ask(ctx, r.call, argsOf(parameters, values)...)
		if fault.Status(err) == fault.BadInput {
			return nil, nil
		}
		return q.method, err
	}
	found, err := tuning.Search(ctx)
	if errors.Is(err, dissipation.ErrNoAccuracy) {
		return found, fault.Inputf("accuracy is needed: %s converges only to a ball, which a smaller step shrinks. "+
			"Give accuracy, the bound on E|x - x*|² to reach, and distance, |x - x*| at the start", r.call.Method.Name)
	}
	return found, refusal(err)
}

// certifyBest gives out the result of certify at the first choice that passes. If none does, the call keeps its values.
func (t tuner) certifyBest(ctx context.Context, out *tuned, parameters []varied, choices []design.Choice) (err error) {
	call, args, values, subject := out.call, out.call.Args, out.call.Values, "no values were found that have"
	if out.stepAlone() {
		subject = "no step size was found that has"
	}
	out.Reason = subject + " a certificate"
	for _, choice := range choices {
		call.Args = sdk.Override(args, argsOf(parameters, choice.Values)...)
		if call.Values, err = call.Resolve(); err != nil {
			return err
		}
		r, err := t.analyse(ctx, call)
		if err != nil {
			return err
		} else if !r.Certified {
			continue
		}
		if floor, accuracy := r.Theorem.Floor, r.settings.Goal.Accuracy; floor.Sign() > 0 && floor.Cmp(accuracy) >= 0 {
			out.Reason = subject + " a floor below the accuracy; the least certified floor is " + floor.Up(4)
			break
		}
		if out.result = r; r.PerDigit.Gradients > 0 {
			out.Rate = math.Ln10 / r.PerDigit.Gradients
		}
		return t.deliver(r)
	}
	call.Args, call.Values = args, values
	return nil
}

func (t *tuned) stepAlone() bool {
	return slices.Equal(t.Search.Over, []string{t.call.NameOf(sdk.StepSize)})
}

func (t *tuned) Report(page *report.Page) {
	if !t.Certified {
		page.Say("The question is undecided: %s.", t.Reason)
		proof.List(page, "Assumptions", t.Assumptions)
		page.Say(`Try other values to start from, or of the remaining parameters. "lurie certify" says what goes wrong at one choice.`)
		return
	}
	written := verb.Params{Values: t.call.Values}.Written
	if t.stepAlone() {
		step := t.Search.Over[0]
		page.Say("The best step size found is %s = %s%s.", step, written(step), t.stepRemarks(step))
	} else {
		var words []string
		for _, name := range t.Search.Over {
			words = append(words, name+"="+written(name))
		}
		page.Say("The best values found are %s.", strings.Join(words, " "))
	}
	if s := t.Search; s.Starts > 1 {
		page.Say("Of %d starts, %d came within 0.5%% of that result. Better values may exist; --starts sets how many are tried.", s.Starts, s.Agreeing)
	}
	t.result.Report(page)
}

// stepRemarks gives the step size as a multiple of 1/L, and the epoch that it suits.
func (t *tuned) stepRemarks(step string) (remarks string) {
	// Only an exact multiple is given: gradient descent is best just under 2/L, and fails there.
	if values, L := t.call.Values, t.call.NameOf(sdk.Smoothness); values.Has(L) && values.Type(L) == sdk.Number && values.Type(step) == sdk.Number {
		multiple := values.Number(step).Mul(values.Number(L))
		decimal := report.Digits(multiple.Float64(), multipleDigits)
		if back, _ := exact.Parse(decimal); back.Equal(multiple) {
			remarks = ", or " + decimal + "/" + L
		}
	}
	if e := t.method.Epoch; e != nil {
		remarks += fmt.Sprintf(", for epochs of %d steps", e.Length)
	}
	return remarks
}

// Cost is the measure by which compare ranks methods.
func (t *tuned) Cost() (cost float64, unit string) {
	switch {
	case !t.Certified:
		return math.Inf(1), ""
	case t.Bound != nil:
		return *t.Bound, "bound after the horizon, in units of L·|x_0 − x*|²"
	case t.AtMost != nil:
		return *t.AtMost, "bound on the measure after the horizon"
	case t.TotalAtMost != nil:
		return *t.TotalAtMost, "bound on the sum of the measure"
	case t.Theorem.Floor.Sign() > 0 && t.Steps != nil:
		return *t.Steps, "iterations to the accuracy"
	case t.PerDigit.Time > 0:
		return t.PerDigit.Time, "units of time per digit"
	case t.PerDigit.Gradients > 0:
		return t.PerDigit.Gradients, "gradient evaluations per digit"
	case t.PerDigit.Passes > 0:
		return t.PerDigit.Passes, "full gradients per digit"
	}
	return t.PerDigit.Iterations, "iterations per digit"
}
