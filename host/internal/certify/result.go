package certify

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/firstorder/notation"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Why there is no certificate.
const (
	diverges  = "diverges"  // a concrete instance does not converge
	tooSlow   = "too slow"  // one converges more slowly than the gap that was asked for
	unbounded = "unbounded" // the inequalities allow the measure to be as large as one likes
	undecided = "undecided" // none of these is known
)

// A result is what certify prints.
type result struct {
	Certified bool   `json:"certified"`
	Verdict   string `json:"verdict,omitzero"`
	Reason    string `json:"reason,omitzero"`
	proof.Numbers
	// Steps is the number of iterations or epochs, or the time, that reaches the accuracy.
	Steps         *float64  `json:"steps,omitzero"`
	AtLeast       *float64  `json:"at_least,omitzero"`
	WorstGap      *float64  `json:"worst_case_gap,omitzero"`
	WorstDecay    *float64  `json:"worst_case_decay,omitzero"`
	WorstBound    *float64  `json:"worst_case_bound,omitzero"`
	WorstFloor    *float64  `json:"worst_case_floor,omitzero"`
	WorstInstance string    `json:"worst_case_instance,omitzero"`
	Dissent       string    `json:"contradicted_by,omitzero"`
	CyclePeriod   int       `json:"cycle_period,omitzero"`
	PerDigit      perDigit  `json:"per_digit,omitzero"`
	Assumptions   []string  `json:"assumptions"`
	Statement     []string  `json:"statement,omitzero"`
	Instance      *instance `json:"instance,omitzero"`
	LaTeX         string    `json:"latex,omitzero"`

	question `json:"-"`
	*finding `json:"-"`
	call     *verb.Call
	settings dissipation.Settings
	boundAt  func(horizon int) (*finding, error) // the same question after another number of steps
	written  []string                            // what was saved where
}

// perDigit is what it takes to divide the bound on E|x − x*|² by 10.
type perDigit struct {
	Time       float64 `json:"time,omitzero"`
	Iterations float64 `json:"iterations,omitzero"`
	Epochs     float64 `json:"epochs,omitzero"`
	Passes     float64 `json:"passes,omitzero"`
	Gradients  float64 `json:"gradients,omitzero"`
}

// An instance is the worst run, with x* at the origin.
type instance struct {
	Dimension int       `json:"dimension"`
	Start     []float64 `json:"x0"`
	Oracles   []queries `json:"oracles"`
}

type queries struct {
	Name    string      `json:"name"`
	Points  [][]float64 `json:"points"`
	Answers [][]float64 `json:"answers"`
	Values  []float64   `json:"values,omitzero"`
}

func newResult(call *verb.Call, q question, settings dissipation.Settings, f *finding) *result {
	r := &result{question: q, finding: f, call: call, settings: settings}
	r.Assumptions = append(notation.Of(q.method).Assumptions(), q.leftOut...)
	if f.dissent != nil {
		r.Dissent = f.dissent.Instance.String()
	}
	if q.method.Schedule.HasRate() {
		r.noteSlowest()
	} else {
		r.noteAttained()
	}
	if f.Theorem == nil {
		r.Verdict = r.verdict()
		r.Reason = r.whyNot()
		return r
	}
	r.Certified, r.Numbers, r.Statement = true, proof.NumbersOf(f.Theorem), proof.Claims(f.Theorem)
	if !q.method.Schedule.HasRate() {
		return r
	}
	r.PerDigit = r.cost(math.Ln10 / dissipation.Speed(f.Theorem))
	if steps := settings.Goal.Steps(f.Theorem); settings.Goal.Accuracy.Sign() > 0 && !math.IsInf(steps, 1) {
		r.Steps = &steps
	}
	return r
}

func (r *result) noteSlowest() {
	if r.orbit != nil {
		r.CyclePeriod = r.orbit.Period
	}
	w := r.slowest
	if w == nil {
		return
	}
	if r.WorstInstance = w.Instance.String(); r.method.Schedule == firstorder.Flow {
		r.WorstDecay = &w.Gap
	} else {
		r.WorstGap = &w.Gap
	}
	if w.Noisiest != nil {
		r.WorstFloor = &w.Floor
	}
}

func (r *result) noteAttained() {
	measure, known := r.attained()
	if !known {
		return
	}
	r.AtLeast = &measure
	if L, usual := proof.Smoothness(r.method); usual {
		r.WorstBound = new(measure / L.Float64())
	}
	if r.Worst == nil {
		r.WorstInstance = r.slowest.Instance.String()
		return
	}
	r.Instance = &instance{Dimension: r.Worst.Dimension, Start: r.Worst.Start}
	for _, o := range r.Worst.Oracles {
		r.Instance.Oracles = append(r.Instance.Oracles, queries(o))
	}
	r.WorstInstance = "a problem in " + dimensions(r.Worst.Dimension)
}

// cost returns what so many iterations, epochs or units of time take.
func (r *result) cost(rounds float64) (c perDigit) {
	if r.method.Schedule == firstorder.Flow {
		return perDigit{Time: rounds}
	}
	work, n := dissipation.WorkOf(r.method), r.terms()
	c.Iterations = rounds
	if e := r.method.Epoch; e != nil {
		c.Epochs, c.Iterations = rounds, rounds*float64(e.Length)
	}
	switch {
	case n > 0:
		c.Gradients, c.Passes = rounds*work.Gradients(n), rounds*work.Gradients(n)/n
	case work.Samples == 0:
		c.Passes = rounds * work.Passes
	}
	return c
}

// terms returns n, or 0 if that is not known.
func (r *result) terms() float64 {
	switch {
	case hasKey(r.call, termsKey.Name):
		return r.call.Values.Float(termsKey.Name)
	case r.method.Problem.Class != nil:
		return float64(len(r.method.Oracles))
	}
	return r.method.N.Float64()
}

func (r *result) verdict() string {
	switch w := r.slowest; {
	case r.Unbounded:
		return unbounded
	case r.orbit != nil:
		return diverges
	case w == nil || !r.method.Schedule.HasRate():
	case w.Gap <= 0:
		return diverges
	case w.Gap < r.settings.Gap.Float64():
		return tooSlow
	}
	return undecided
}

func (r *result) Yes() bool { return r.Certified }

// Trusted returns the assumptions that lurie cannot check.
func (r *result) Trusted() []string { return notation.Of(r.method).Trusted() }

func (r *result) Verbatim() string { return r.LaTeX }
