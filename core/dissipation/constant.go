package dissipation

import (
	"context"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	scalar "github.com/lurie-toolbox/lurie/core/internal/search"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// constantTolerance is the relative error at which the search for a constant stops.
	constantTolerance = 1e-3
	// stepsTolerance is the same for ln(1 − gap/largest), in the search for the fewest steps.
	stepsTolerance = 0.2
)

// A Goal is to make E|x − x*|² at most Accuracy, from a start at the given Distance.
type Goal struct {
	Accuracy, Distance exact.Number
	Shape              plan.Shape // of the Lyapunov functions that tuning tries
}

// Steps returns after how many iterations or epochs, or how much time, a theorem promises the
// goal's accuracy, or +Inf if it does not.
func (g Goal) Steps(t *lmi.Theorem) float64 {
	const rounding = 1 + 1e-12 // covers that of the logarithms
	steps := max(0, rounding*g.steps(t))
	if t.System.Method.Schedule.Continuous() {
		return steps
	}
	return math.Ceil(steps)
}

func (g Goal) steps(t *lmi.Theorem) float64 {
	room := g.Accuracy.Sub(t.Floor)
	switch {
	case room.Sign() <= 0 || t.Constant == nil:
		return math.Inf(1)
	case t.Constant.IsZero():
		return 0
	}
	return logOf(t.Constant.Mul(g.Distance).Mul(g.Distance).Div(room)) / Speed(t)
}

// logOf returns ln x, even if x is beyond the range of a float.
func logOf(x exact.Number) float64 {
	return math.Log(x.Shift(-x.Log2()).Float64()) + float64(x.Log2())*math.Ln2
}

// Speed returns by how much the logarithm of a theorem's bound falls in an iteration, an epoch or a unit of time.
func Speed(t *lmi.Theorem) float64 {
	if t.System.Method.Schedule.Continuous() {
		return t.Gap.Float64()
	}
	return -math.Log1p(-t.Gap.Float64())
}

// complete adds the opening inequalities to the theorem, and with them its constant.
func (r *rate) complete(ctx context.Context) (*lmi.Theorem, error) {
	var whole *pencil
	var err error
	if !r.noisy() {
		if whole, err = r.pencil(r.Inequalities, r.constraints, r.noPower()); err != nil {
			return nil, err
		}
	}
	best, err := r.leastConstant(ctx, whole, r.theorem)
	if err != nil || r.Goal.Accuracy.Sign() <= 0 || r.Gap.Sign() > 0 {
		return best, err
	}
	return r.fewestSteps(ctx, whole, best)
}

func (r *rate) noPower() map[int]exact.Number {
	if r.Power == lmi.None {
		return nil
	}
	return map[int]exact.Number{r.Power: {}}
}

// leastConstant returns the theorem with the least constant that it finds, at the gap of one without. If it
// cannot choose the Lyapunov function afresh, as with noise, whose floor that fixes, it keeps the theorem's.
func (r *rate) leastConstant(ctx context.Context, whole *pencil, t *lmi.Theorem) (*lmi.Theorem, error) {
	if whole != nil {
		if found, err := r.minimiseConstant(ctx, whole, t.Certificate, nil); found != nil || err != nil {
			return found, err
		}
	}
	fixed := map[int]exact.Number{}
	for _, q := range r.Inequalities[:r.opening()] {
		for _, term := range q.Terms {
			if term.Unknown != lmi.None {
				fixed[term.Unknown] = t.Values[term.Unknown]
			}
		}
	}
	opening, err := r.pencil(r.Inequalities[r.opening():], r.constraints, fixed)
	if opening == nil || err != nil {
		return t, err
	}
	found, err := r.minimiseConstant(ctx, opening, t.Certificate, t.Proofs)
	if found == nil {
		return t, err
	}
	return found, err
}

// minimiseConstant solves a pencil at the gap of a certificate. before holds the proofs of the inequalities that it lacks.
func (r *rate) minimiseConstant(ctx context.Context, c *pencil, at lmi.Certificate, before []lmi.Proof) (*lmi.Theorem, error) {
	p := proposal{r: at.Rate}
	p.factors, _ = r.Factors(at.Gap, at.Rate)
	cost, _ := c.cost(r.Constant)
	solution, err := sdp.Minimize(ctx, c.problem(p.view), sdp.Objective{Cost: cost, Strict: true, Tolerance: constantTolerance})
	for k := 0; k < len(solution.Points) && err == nil; k++ {
		certificate := r.certificate(c, p, solution.Points[k], at.Gap)
		certificate.Proofs = append(before[:len(before):len(before)], certificate.Proofs...)
		if theorem, err := r.decide(ctx, certificate); theorem != nil || err != nil {
			return theorem, err
		}
	}
	return nil, err
}

// fewestSteps gives up some of the gap for a smaller constant or floor.
func (r *rate) fewestSteps(ctx context.Context, whole *pencil, best *lmi.Theorem) (*lmi.Theorem, error) {
	p := proposal{view: r.gapView(), r: best.Rate}
	p.factors, _ = r.Factors(exact.Number{}, p.r)
	largest := best.Gap.Div(r.units.Frequency).Float64()
	if r.noisy() {
		result, err := sdp.Largest(ctx, r.loop.problem(p.view), r.interval(exact.Number{}))
		if err != nil || len(result.Points) == 0 {
			return best, err
		}
		largest = result.Points[0].Gamma
	}
	// The constant often grows as a power of what is left of the gap, so that is searched in logarithms.
	try := func(logShortfall float64) (float64, error) {
		t, err := r.atGamma(ctx, whole, p, -largest*math.Expm1(logShortfall))
		if t == nil {
			return math.Inf(1), err
		}
		if r.Goal.loss(t) < r.Goal.loss(best) {
			best = t
		}
		return r.Goal.loss(t), err
	}
	tolerance := stepsTolerance
	if r.noisy() {
		tolerance /= 10
	}
	_, err := scalar.Inside(try, math.Log(gapTolerance), 0, tolerance)
	return best, err
}

// loss puts the floors that miss the accuracy last, in their own order, so that a search is led to the others.
func (g Goal) loss(t *lmi.Theorem) float64 {
	const missed = 1e4 // above the logarithm of any count
	if t.Floor.Cmp(g.Accuracy) >= 0 {
		return missed + logOf(t.Floor.Div(g.Accuracy))
	}
	return min(missed, math.Asinh(max(0, g.steps(t))))
}

// atGamma returns a theorem with its constant at the solver's γ, or nil.
func (r *rate) atGamma(ctx context.Context, whole *pencil, p proposal, gamma float64) (*lmi.Theorem, error) {
	if whole != nil {
		gap := exact.Float(gamma).Mul(r.units.Frequency)
		if t, err := r.minimiseConstant(ctx, whole, lmi.Certificate{Gap: gap, Rate: p.r}, nil); t != nil || err != nil {
			return t, err
		}
	}
	var err error
	if r.noisy() {
		p, _, err = r.leastPower(ctx, p, gamma)
	} else {
		var result sdp.Result
		result, err = sdp.Largest(ctx, r.loop.problem(p.view), sdp.Search{Low: gamma, High: gamma})
		p.points = result.Points
	}
	if err != nil {
		return nil, err
	}
	t, err := r.firstProved(ctx, p)
	if t == nil {
		return nil, err
	}
	return r.leastConstant(ctx, nil, t)
}
