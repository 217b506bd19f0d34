// Package certify is the command line of the dissipation engine.
package certify

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/sdpa"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Verbs returns certify and tune.
func Verbs() []verb.Verb {
	return []verb.Verb{{
		Name: "certify", Kind: sdk.FirstOrder,
		Summary: "Prove a rate or a worst-case bound, and find the slowest instance",
		Help: `Certify proves how fast a first-order method converges on every problem of a class, or with a horizon
how far from a solution it can be after that many steps. Each proof is checked in exact arithmetic.
The exit status is 1 if it finds none.`,
		Example: `  lurie certify saga n=1e9 m=1 L=1e6
  lurie certify fista horizon=20 --plot worst.svg
  lurie certify sg m=1 L=10 sigma2=4 --save proof.json
  lurie certify gd m=1 L=10 --latex`,
		Keys: append(slices.Clip(questionKeys),
			sdk.Param{Name: "gap", Optional: true, Above: "0", Below: "1", Help: "certify this gap instead of the best; with noise, find its least floor"}),
		Plots:    true,
		Measures: measures,
		Prepare:  allowEndless,
		Bind:     func(flags *pflag.FlagSet) verb.Run { return bindOptions(flags).certify },
	}, tuneVerb()}
}

func measures() []verb.Measure {
	const slowest = "slowest instance"
	r := new(result)
	path := report.Paths(r)
	why := path(&r.Verdict)
	return []verb.Measure{
		{Field: path(&r.Gap), Label: "certified gap 1 − ρ²", Per: path(&r.Per), Beside: path(&r.WorstGap), BesideLabel: slowest, Why: why},
		{Field: path(&r.Decay), Label: "certified decay", Beside: path(&r.WorstDecay), BesideLabel: slowest, Why: why},
		{Field: path(&r.Bound), Label: "certified bound", Beside: path(&r.WorstBound), BesideLabel: slowest, Why: why},
		{Field: path(&r.AtMost), Label: "certified bound", Beside: path(&r.AtLeast), BesideLabel: "attained", Why: why},
		{Field: path(&r.TotalAtMost), Label: "certified bound on the sum", Why: why},
		{Field: path(&r.Floor), Label: "certified floor", Beside: path(&r.WorstFloor), BesideLabel: slowest, Why: why},
	}
}

// options are the flags that certify and tune share.
type options struct {
	save, export *string
	latex        *bool
	shape        *plan.Shape
}

const latexUsage = "print the theorem and its proof as LaTeX"

func bindOptions(flags *pflag.FlagSet) options {
	shape := new(plan.Shape)
	flags.IntVar(&shape.Window, "window", 0, "let the Lyapunov function look `W` steps back; by default 1, and more where that is cheap and helps")
	flags.BoolVar(&shape.Quadratic, "quadratic", false, "use a plain quadratic Lyapunov function, with no memory of past gradients")
	flags.BoolVar(&shape.PerStep, "per-step", false, "use a Lyapunov function for each step: stronger for a short epoch, and quicker but looser for a long horizon")
	return options{
		save:   verb.OutputFlag(flags, "save", "write the proof to `FILE`, for \"lurie verify\""),
		export: verb.OutputFlag(flags, "export-sdpa", "write the inequalities at the certified rate to `FILE`, in SDPA sparse format"),
		latex:  flags.Bool("latex", false, latexUsage),
		shape:  shape,
	}
}

// settings returns what a call wants of the engine.
func (o options) settings(call *verb.Call, m *firstorder.Method) (dissipation.Settings, error) {
	s := dissipation.Settings{Gap: number(call, "gap"), Shape: *o.shape,
		Goal: dissipation.Goal{Accuracy: number(call, "accuracy"), Distance: exact.Int(1)}}
	if hasKey(call, "distance") {
		s.Goal.Distance = number(call, "distance")
	}
	switch {
	case s.Shape.Window < 0 || s.Shape.Window > plan.MaxWindow:
		return s, fault.Inputf("--window must be from 1 to %d", plan.MaxWindow)
	case s.Gap.Sign() > 0 && m.Schedule != firstorder.Iteration && m.Schedule != firstorder.Epochs:
		return s, fault.Inputf("gap does not apply to a %s, which has none", map[bool]string{true: "flow", false: "horizon"}[m.Schedule.HasRate()])
	case s.Goal.Accuracy.Sign() > 0 && !m.Schedule.HasRate():
		return s, fault.Inputf("accuracy does not apply to a horizon, whose number of steps is given")
	}
	return s, nil
}

func (o options) certify(ctx context.Context, call *verb.Call) (verb.Result, error) {
	r, err := o.analyse(ctx, call)
	if err != nil {
		return nil, err
	}
	return r, o.deliver(r)
}

// analyse answers the question of a call, at its Values.
func (o options) analyse(ctx context.Context, call *verb.Call) (*result, error) {
	q, err := ask(ctx, call)
	if err != nil {
		return nil, err
	}
	settings, err := o.settings(call, q.method)
	if err != nil {
		return nil, err
	}
	watched := settings
	watched.Progress = func(share float64) { call.Progress("solving", share) }
	found, err := investigate(ctx, q.method, watched)
	if err != nil {
		return nil, refusal(err)
	}
	if found.best = found.Theorem; *o.latex && found.best != nil {
		call.Progress("shortening the proof", 0)
		if found.Theorem, err = dissipation.Readable(ctx, found.best, settings); err != nil {
			return nil, refusal(err)
		}
	}
	r := newResult(call, q, settings, found)
	r.boundAt = func(horizon int) (*finding, error) {
		q, err := ask(ctx, call, sdk.NumberArg(horizonName, exact.Int(int64(horizon))))
		if err != nil {
			return nil, err
		}
		return investigate(ctx, q.method, settings)
	}
	return r, nil
}

// deliver writes the files that were asked for.
func (o options) deliver(r *result) error {
	if r.call.Endless {
		if err := r.call.Show(horizonName, endless); err != nil {
			return err
		}
	}
	t := r.Theorem
	if t == nil {
		return nil
	}
	params := verb.Params{Values: r.call.Values}
	if *o.latex {
		paper := proof.Paper{Theorem: t, Certificate: t.Certificate, Best: r.best, Rule: r.call.Method.Rule}
		for _, name := range params.Names() {
			paper.Parameters = append(paper.Parameters, proof.Parameter{Name: name, Value: params.Written(name)})
		}
		r.LaTeX = paper.LaTeX()
	}
	note := fmt.Sprintf("lurie %s: %s %v", sdk.Version, r.call.Method.Name, params)
	if *o.save != "" {
		if err := report.WriteFile(*o.save, proof.New(t, note).Write); err != nil {
			return err
		}
		r.written = append(r.written, fmt.Sprintf("The proof is in %s; \"lurie verify\" checks it.", *o.save))
	}
	if *o.export == "" {
		return nil
	}
	r.written = append(r.written, fmt.Sprintf("The inequalities are in %s.", *o.export))
	return report.WriteFile(*o.export, func(w io.Writer) error {
		problem, objective, err := dissipation.Problem(r.best)
		if err != nil {
			return refusal(err)
		}
		return sdpa.Write(w, problem, objective, note)
	})
}
