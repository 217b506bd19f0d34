package certify

import (
	"fmt"
	"math"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Why there is no certificate.
const (
	diverges  = "diverges"  // a concrete instance does not converge
	tooSlow   = "too slow"  // one converges more slowly than the gap that was asked for
	undecided = "undecided" // none is known
)

// A result is what certify prints.
type result struct {
	Certified bool   `json:"certified"`
	Verdict   string `json:"verdict,omitzero"`
	Reason    string `json:"reason,omitzero"`
	proof.Figures
	WorstGap      *float64 `json:"worst_case_gap,omitzero"`
	WorstDecay    *float64 `json:"worst_case_decay,omitzero"`
	WorstBound    *float64 `json:"worst_case_bound,omitzero"`
	WorstFloor    *float64 `json:"worst_case_floor,omitzero"`
	WorstInstance string   `json:"worst_case_instance,omitzero"`
	PerDigit      perDigit `json:"per_digit,omitzero"`
	Assumptions   []string `json:"assumptions"`
	Statement     []string `json:"statement,omitzero"`
	LaTeX         string   `json:"latex,omitzero"`

	call    *verb.Call
	method  *firstorder.Method
	theorem *lmi.Theorem
	worst   *slowest.Result
	leftOut []string // what became of redundant variables
	asked   float64  // the gap, if one was asked for
	written []string // what was saved where
}

// perDigit is what it takes to divide the bound on E|x − x*|² by 10.
type perDigit struct {
	Time       float64 `json:"time,omitzero"`
	Iterations float64 `json:"iterations,omitzero"`
	Epochs     float64 `json:"epochs,omitzero"`
	Passes     float64 `json:"passes,omitzero"`
	Gradients  float64 `json:"gradients,omitzero"`
}

func (r *result) setWorst(w *slowest.Result) {
	r.worst, r.WorstInstance = w, w.Instance.String()
	switch r.method.Schedule {
	case firstorder.Horizon:
		r.WorstBound = &w.Bound
	case firstorder.Flow:
		r.WorstDecay = &w.Gap
	default:
		r.WorstGap = &w.Gap
	}
	if w.Noisiest != nil {
		r.WorstFloor = &w.Floor
	}
}

func (r *result) setTheorem(t *lmi.Theorem) {
	r.Certified, r.theorem, r.Figures = true, t, proof.FiguresOf(t)
	r.Assumptions, r.Statement = append(proof.Assumptions(t), r.leftOut...), proof.Claims(t)
	switch r.method.Schedule {
	case firstorder.Horizon:
		return
	case firstorder.Flow:
		r.PerDigit.Time = math.Ln10 / t.Gap.Float64()
		return
	}
	rounds, work, n := math.Ln10/dissipation.Speed(t.Gap), dissipation.WorkOf(r.method), r.terms()
	r.PerDigit.Iterations = rounds
	if e := r.method.Epoch; e != nil {
		r.PerDigit.Epochs, r.PerDigit.Iterations = rounds, rounds*float64(e.Length)
	}
	switch {
	case n > 0:
		r.PerDigit.Gradients, r.PerDigit.Passes = rounds*work.Gradients(n), rounds*work.Gradients(n)/n
	case work.Samples == 0:
		r.PerDigit.Passes = rounds * work.Passes
	}
}

// terms returns n, or 0 if that is not known.
func (r *result) terms() float64 {
	if hasKey(r.call, termsKey.Name) {
		return r.call.Values.Float(termsKey.Name)
	}
	return r.method.Class.N.Float64()
}

func (r *result) failed() *result {
	switch {
	case r.worst == nil || r.WorstBound != nil:
		r.Verdict = undecided
	case r.worst.Gap <= 0:
		r.Verdict = diverges
	case r.worst.Gap < r.asked:
		r.Verdict = tooSlow
	default:
		r.Verdict = undecided
	}
	r.Reason = r.whyNot()
	return r
}

func (r *result) Yes() bool { return r.Certified }

func (r *result) Verbatim() string { return r.LaTeX }

func (r *result) Report(page *report.Page) {
	if !r.Certified {
		page.Say("No certificate: %s", r.Reason)
		proof.List(page, "Assumptions", r.Assumptions)
		page.Say("%s", r.advice())
		return
	}
	page.Say("Certified: %s.", proof.Headline(r.theorem))
	proof.List(page, "Assumptions", r.Assumptions)
	proof.List(page, "Proved, in exact arithmetic", r.Statement)
	for _, paragraph := range []string{r.practice(), r.tightness(), strings.Join(r.written, " ")} {
		if paragraph != "" {
			page.Say("%s", paragraph)
		}
	}
}

func (r *result) practice() string {
	var costs []string
	for _, c := range []struct {
		count float64
		unit  string
	}{{r.PerDigit.Time, "units of time"}, {r.PerDigit.Epochs, "epochs"}, {r.PerDigit.Iterations, "iterations"}, {r.PerDigit.Passes, "passes over the data"}} {
		if c.count > 0 {
			costs = append(costs, report.Digits(c.count, 3)+" "+c.unit)
		}
	}
	if len(costs) == 0 {
		return ""
	}
	where := ""
	if r.theorem.Floor.Sign() > 0 {
		where = " above the floor"
	}
	return fmt.Sprintf("Each digit of the squared error%s takes %s.", where, strings.Join(costs, ", or "))
}

func share(part, whole float64) string {
	return report.Digits(min(100, math.Floor(1000*part/whole)/10), 4) + "%"
}

func (r *result) tightness() string {
	w := r.worst
	switch {
	case w == nil:
		return ""
	case r.Bound != nil:
		return fmt.Sprintf("The slowest instance found, %s, reaches %s, which is %s of the certified bound.",
			w.Instance, report.Digits(w.Bound, 6), share(w.Bound, *r.Bound))
	}
	figure := "gap"
	if r.Decay != nil {
		figure = "decay"
	}
	text := fmt.Sprintf("The slowest instance found, %s, has %s %s. The certificate reaches %s of that.",
		w.Instance, figure, report.Digits(w.Gap, 6), share(r.theorem.Gap.Float64(), w.Gap))
	if w.Noisiest != nil && r.theorem.Floor.Sign() > 0 {
		text += fmt.Sprintf(" The highest floor found is %s, on %s.", report.Digits(w.Floor, 6), w.Noisiest)
		if r.asked == 0 {
			text += " A larger gap costs a higher floor; gap= chooses it."
		}
	}
	return text
}

func (r *result) whyNot() string {
	w := r.worst
	switch {
	case r.Verdict == tooSlow:
		return fmt.Sprintf("the gap %s is false. On %s, the gap is %s.", report.Digits(r.asked, 6), w.Instance, report.Digits(w.Gap, 6))
	case r.Verdict == diverges && w.Gap == 0:
		return fmt.Sprintf("from some starts, the method does not converge on %s.", w.Instance)
	case r.Verdict == diverges && r.WorstDecay != nil:
		return fmt.Sprintf("the method diverges on %s, where the squared error grows like exp(%s·t).", w.Instance, report.Number(-w.Gap))
	case r.Verdict == diverges:
		return fmt.Sprintf("the method diverges on %s, where the mean squared error grows by the factor 1 + %s per %s.",
			w.Instance, report.Number(-w.Gap), r.method.Schedule)
	case r.asked > 0:
		return fmt.Sprintf("the gap %s is undecided. No instance refutes it, but the inequalities have no solution that the solver can find.", report.Digits(r.asked, 6))
	case w == nil || r.WorstBound != nil:
		return "the question is undecided. The inequalities have no solution that the solver can find."
	}
	return fmt.Sprintf("the question is undecided. Every instance tried converges (the slowest, %s, at the rate %s), "+
		"but the inequalities have no solution that the solver can find. The method may still fail on another problem.",
		w.Instance, report.Number(w.Gap))
}

func (r *result) advice() string {
	var ideas []string
	if r.asked > 0 && r.Verdict != diverges {
		ideas = append(ideas, "a smaller gap")
	}
	if r.call.Declares(stepName) && (r.asked == 0 || r.Verdict == diverges) {
		ideas = append(ideas, `a smaller alpha ("lurie tune" finds the best)`)
	}
	if r.method.Epoch != nil && r.Verdict == undecided {
		ideas = append(ideas, "a longer epoch", "--per-step for a short one")
	}
	if c := r.method.Class; r.call.Declares("class") && c.LeastF.Cmp(c.LeastG) < 0 {
		ideas = append(ideas, "a stronger class, if your terms are in one")
	}
	if len(ideas) == 0 {
		ideas = []string{"other parameters"}
	}
	return "Try " + strings.Join(ideas, ", or ") + "."
}
