package certify

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// tightShare is the share of a bound that an instance must attain for the bound to be called tight.
const tightShare = 0.999

func (r *result) Report(page *report.Page) {
	if !r.Certified {
		page.Say("No certificate: %s", r.Reason)
		proof.List(page, "Assumptions", r.Assumptions)
		page.Say("%s", r.advice())
		return
	}
	say := func(paragraphs ...string) {
		for _, paragraph := range slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }) {
			page.Say("%s", paragraph)
		}
	}
	say("Certified: "+proof.Headline(r.Theorem)+".", r.guarantee())
	proof.List(page, "Assumptions", r.Assumptions)
	proof.List(page, "Proved, in exact arithmetic", r.Statement)
	if r.method.Schedule.HasRate() {
		say(r.longRun(), r.rateTightness())
	} else {
		say(r.boundTightness())
	}
	if r.Dissent != "" {
		page.Say("The proof passed the exact check, yet a run in floats on %s seems to contradict it. "+
			"That is a fault in lurie, most likely in that run. Please report this command.", r.Dissent)
	}
	say(strings.Join(r.written, " "))
}

// costText lists a cost in each unit that it has. Counts are rounded up.
func (r *result) costText(c perDigit, digits int) string {
	passes := "passes over the data"
	if !r.method.Draws() && r.terms() == 0 {
		c.Passes = 0
	}
	var costs []string
	for k, count := range []float64{c.Time, c.Epochs, c.Iterations, c.Passes} {
		if count > 0 {
			costs = append(costs, report.AtMost(count, digits)+" "+[]string{"units of time", "epochs", "iterations", passes}[k])
		}
	}
	return strings.Join(costs, ", or ")
}

// guarantee says after how long a rate's bound is below the accuracy, by default a millionth.
func (r *result) guarantee() string {
	goal, t := r.settings.Goal, r.Theorem
	if t.Constant == nil {
		return ""
	}
	asked := goal.Accuracy.Sign() > 0
	if !asked {
		goal.Accuracy = exact.Frac(1, 1e6)
	}
	from := "From a start within " + goal.Distance.Short() + " of x*"
	if t.System.Plan.FromState {
		from = "From a state within D = " + goal.Distance.Short() + " of its fixed point"
	}
	bounded := fmt.Sprintf("%s, %s|x − x*|² is at most %s", from, proof.Expectation(r.method, ""), goal.Accuracy.Up(4))
	switch steps := goal.Steps(t); {
	case math.IsInf(steps, 1) && asked:
		return fmt.Sprintf("The floor is above the accuracy %s, so no number of steps is guaranteed to reach that.", goal.Accuracy.Short())
	case t.Floor.Sign() > 0 && !asked:
		return ""
	case steps == 0:
		return bounded + " at every step."
	default:
		return bounded + " after " + r.costText(r.cost(steps), 4) + "."
	}
}

func (r *result) longRun() string {
	where := ""
	if r.Theorem.Floor.Sign() > 0 {
		where = " above the floor"
	}
	text := fmt.Sprintf("In the long run, each digit of the squared error%s takes at most %s.", where, r.costText(r.PerDigit, 3))
	const largeConstant = 1e3
	if r.Constant != nil && *r.Constant > largeConstant && r.settings.Goal.Accuracy.IsZero() && r.settings.Gap.IsZero() && where == "" {
		text += " The constant is large at the best gap; accuracy= finds the gap that guarantees the fewest steps."
	}
	return text
}

func share(part, whole float64) string {
	return report.Digits(min(100, math.Floor(1000*part/whole)/10), 4) + "%"
}

// worstFigure names and gives the speed on the slowest instance.
func (r *result) worstFigure(digits int) string {
	name := "gap "
	if r.method.Schedule == firstorder.Flow {
		name = "decay "
	}
	if r.slowest.Gap == slowest.LeastGap {
		name += "at most "
	}
	return name + report.Digits(r.slowest.Gap, digits)
}

func (r *result) rateTightness() string {
	w := r.slowest
	if w == nil {
		return ""
	}
	text := fmt.Sprintf("The slowest instance found, %s, has %s. The certificate reaches %s of that.",
		w.Instance, r.worstFigure(6), share(r.Theorem.Gap.Float64(), w.Gap))
	if w.Noisiest != nil && r.Theorem.Floor.Sign() > 0 {
		text += fmt.Sprintf(" The highest floor found is %s, on %s.", report.Digits(w.Floor, 6), w.Noisiest)
		if r.settings.Gap.IsZero() && r.settings.Goal.Accuracy.IsZero() {
			text += " A larger gap costs a higher floor; gap= chooses it."
		}
	}
	return text
}

func dimensions(count int) string {
	if count == 1 {
		return "one dimension"
	}
	return fmt.Sprint(count, " dimensions")
}

// boundTightness says what is attained, and whether the bound may be loose.
func (r *result) boundTightness() string {
	bound := r.Theorem.Bound.Float64()
	var sentences []string
	if r.AtLeast != nil {
		attained := r.AtLeast
		if r.WorstBound != nil {
			attained = r.WorstBound
		}
		text := fmt.Sprintf("The slowest instance found, %s, reaches %s", r.WorstInstance, exact.Float(*attained).Down(6))
		if bound > 0 && *r.AtLeast >= 0 {
			text += fmt.Sprintf(", which is %s of the certified bound", share(*r.AtLeast, bound))
		}
		if sentences = append(sentences, text+"."); r.Instance != nil {
			return text + ". --json lists its points, answers and values."
		} else if *r.AtLeast >= tightShare*bound {
			return text + "."
		}
	}
	switch {
	case r.Least && !dissipation.Interpolable(r.method):
		sentences = append(sentences, "No better bound follows from these inequalities, but they do not pin down the classes, so the true worst case may be smaller.")
	case r.method.Schedule == firstorder.Forever:
		sentences = append(sentences, "The bound may be loose; a wider --window may lower it.")
	case len(r.Theorem.System.Plan.Stages) > 0:
		sentences = append(sentences, "The bound may be loose: it comes from a Lyapunov function for each step, and not from one inequality for the whole run.")
	default:
		sentences = append(sentences, "The bound may be loose: no instance was found that attains it.")
	}
	return strings.Join(sentences, " ")
}

func (r *result) askedText() string { return verb.Params{Values: r.call.Values}.Written("gap") }

func (r *result) whyNot() string {
	const noSolution = "the inequalities have no solution that the solver can find."
	w := r.slowest
	switch {
	case r.Verdict == unbounded && dissipation.Interpolable(r.method):
		return "the worst case is unbounded. Among the problems and starts that meet the assumptions, the measure can be as large as one likes."
	case r.Verdict == unbounded:
		return "the worst case is unbounded as far as the classes' inequalities can tell: no finite bound on the measure follows from them."
	case r.orbit != nil:
		return fmt.Sprintf("the method does not converge from every state: there is %s. It is not proved that the method's own start leads to the cycle.", r.orbit)
	case r.Verdict == tooSlow:
		return fmt.Sprintf("the gap %s is false. On %s, the gap is %s.", r.askedText(), w.Instance, report.Digits(w.Gap, 7))
	case r.Verdict == diverges && w.Gap == 0:
		return fmt.Sprintf("from some starts, the method does not converge on %s.", w.Instance)
	case r.Verdict == diverges && r.WorstDecay != nil:
		return fmt.Sprintf("the method diverges on %s, where from some starts the squared error of its output grows like exp(%s·t).", w.Instance, report.Number(-w.Gap))
	case r.Verdict == diverges:
		return fmt.Sprintf("the method diverges on %s, where from some starts the mean squared error of its output grows, in the long run, by the factor 1 + %s per %s.",
			w.Instance, report.Number(-w.Gap), r.method.Schedule)
	case r.settings.Gap.Sign() > 0:
		return fmt.Sprintf("the gap %s is undecided. No instance refutes it, but %s", r.askedText(), noSolution)
	case w == nil || !r.method.Schedule.HasRate():
		return "the question is undecided: " + noSolution
	}
	return fmt.Sprintf("the question is undecided. Every instance tried converges (the slowest, %s, has %s), but %s The method may still fail on another problem.",
		w.Instance, r.worstFigure(4), noSolution)
}

func (r *result) advice() string {
	m, asked := r.method, r.settings.Gap.Sign() > 0
	var ideas []string
	idea := func(applies bool, text ...string) {
		if applies {
			ideas = append(ideas, text...)
		}
	}
	strong := slices.ContainsFunc(m.Oracles, func(o firstorder.Oracle) bool { modulus, _ := o.Class.Modulus(); return modulus.Sign() > 0 })
	idea(r.Verdict == unbounded || r.Verdict == undecided && m.Schedule == firstorder.Horizon, "a smaller class, such as smooth or Lipschitz functions", "an initial condition that bounds more", "another measure")
	idea(m.Schedule == firstorder.Iteration && !strong && m.Problem.Identity.IsZero(), "horizon=N, as a linear rate usually needs strong convexity")
	idea(r.Verdict == undecided && m.Schedule == firstorder.Horizon && !m.Random() && !plan.FitsWholeRun(m), "a horizon short enough for one inequality")
	idea(asked && r.Verdict != diverges, "a smaller gap")
	step, class := r.call.NameOf(sdk.StepSize), r.call.NameOf(sdk.TermClass)
	idea(step != "" && r.Verdict != unbounded && (!asked || r.Verdict == diverges), "a smaller "+step+` ("lurie tune" finds the best)`)
	idea(r.Verdict == undecided && m.Epoch != nil, "a longer epoch", "--per-step for a short one")
	idea(r.Verdict == undecided && (m.Schedule == firstorder.Iteration || m.Schedule == firstorder.Forever), "a wider --window")
	idea(r.call.Values.Has(class) && r.call.Values.Text(class) != "strongly-convex", "a stronger class, if your terms are in one")
	idea(len(ideas) == 0, "other parameters")
	return "Try " + strings.Join(ideas, ", or ") + "."
}
