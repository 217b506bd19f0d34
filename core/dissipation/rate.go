package dissipation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// gapTolerance is the relative error at which the search for a gap stops. Reports show four digits.
	gapTolerance = 1e-5
	// fastestDecay bounds a flow's decay, in its own unit of time, if no ceiling does.
	fastestDecay = 1e3
	// wellShort is the share of an instance's gap below which a certificate is worth a wider window.
	wellShort = 0.7
	// cheapWindow is the most entries of a state for which a wider window takes some tens of milliseconds.
	cheapWindow = 10
)

// bestRate looks one step back, and further where that is cheap and an instance leaves room for it.
func bestRate(ctx context.Context, m *firstorder.Method, settings Settings) (*lmi.Theorem, error) {
	best, err := findRate(ctx, m, settings)
	if err != nil {
		return nil, err
	}
	for wider := settings; best.wantsWindow(settings, wider.Shape.Window); {
		wider.Shape.Window = max(wider.Shape.Window, 1) + 1
		r, err := findRate(ctx, m, wider)
		if _, tooLarge := errors.AsType[*firstorder.RuleError](err); tooLarge {
			break
		} else if err != nil {
			return nil, err
		}
		if r.theorem != nil && (best.theorem == nil || r.theorem.Gap.Float64() > best.theorem.Gap.Float64()*(1+10*gapTolerance)) {
			best = r
		}
	}
	if best.theorem == nil || settings.Bare {
		return best.theorem, nil
	}
	return best.complete(ctx)
}

func (r *rate) wantsWindow(settings Settings, window int) bool {
	if r.theorem == nil {
		return wantsWindow(r.Method, settings, window, 0)
	}
	return settings.Gap.IsZero() && wantsWindow(r.Method, settings, window, r.theorem.Gap.Float64())
}

// wantsWindow reports whether to look further back than a window that gave a gap, or 0.
func wantsWindow(m *firstorder.Method, settings Settings, window int, gap float64) bool {
	queries := len(m.Steps[0].Queries)
	if settings.Shape.Window > 0 || settings.Shape.Quadratic || m.Schedule != firstorder.Iteration || m.Noisy() || settings.Ceiling <= settings.Gap.Float64() {
		return false
	}
	entries := len(m.States) + 3*len(m.Tables) + 2*queries*(max(window, 1)+1)
	return window < 3 && entries <= cheapWindow && (window < 2 || !m.Random()) && gap < wellShort*settings.Ceiling
}

// A rate is the search for one. Its pencil leaves out the opening inequalities.
type rate struct {
	*search
	loop        *pencil
	constraints selection
	theorem     *lmi.Theorem
}

func (s *search) opening() int {
	return slices.IndexFunc(s.Inequalities, func(q *lmi.Inequality) bool { return q.Opening })
}

func findRate(ctx context.Context, m *firstorder.Method, settings Settings) (*rate, error) {
	s, err := newSearch(ctx, m, settings)
	if err != nil {
		return nil, err
	}
	r := &rate{search: s, constraints: scaleFree}
	if err := r.find(ctx); err != nil || r.theorem != nil {
		return r, err
	}
	// A bound on the subgradients, or on a diameter, acts as noise does: it can prove a floor.
	if step := s.Inequalities[0]; s.Power != lmi.None && len(everyConstraint(step)) > len(scaleFree(step)) {
		r.constraints = everyConstraint
		err = r.find(ctx)
	}
	return r, err
}

func (r *rate) find(ctx context.Context) (err error) {
	if r.loop, err = r.pencil(r.Inequalities[:r.opening()], r.constraints, nil); r.loop == nil || err != nil {
		return err
	}
	candidates, err := r.largestGaps(ctx)
	for _, c := range candidates {
		if r.noisy() {
			r.theorem, err = r.bestBall(ctx, c)
		} else {
			r.theorem, err = r.firstProved(ctx, c)
		}
		if r.theorem != nil || err != nil {
			break
		}
	}
	return err
}

// noisy reports whether some constraint that the proof may use has to be paid for.
func (r *rate) noisy() bool {
	return slices.ContainsFunc(r.loop.parts, func(q *part) bool {
		return slices.ContainsFunc(r.loop.reduce(q.constant()), func(c cell) bool { return c.variable != r.Power })
	})
}

// A proposal is what the solver found, the best point first.
type proposal struct {
	view
	r      exact.Number // the weight of an epoch's steps
	points []sdp.Point
}

func (s *search) gapView() view {
	return view{factors: lmi.Factors{lmi.One: one}, free: lmi.Gap, homogeneous: true}
}

// interval returns where to look for the solver's γ.
func (s *search) interval(gap exact.Number) sdp.Search {
	if gap.Sign() > 0 {
		gamma := min(gap.Div(s.units.Frequency).Float64(), fastestDecay)
		return sdp.Search{Low: gamma, High: gamma}
	}
	high := 1.0
	if s.Method.Schedule == firstorder.Flow {
		high = fastestDecay
	}
	return sdp.Search{High: min(high, cmp.Or(max(s.Ceiling, 0)/s.units.Frequency.Float64(), high)), Tolerance: gapTolerance}
}

// largestGaps returns proposals at the gap that was asked for, or else at the largest, the best first.
func (r *rate) largestGaps(ctx context.Context) ([]proposal, error) {
	if r.Method.Epoch != nil && !r.Plan.PerStep && r.EpochRate.Sign() <= 0 {
		return r.overEpochRates(ctx)
	}
	p := proposal{view: r.gapView(), r: r.EpochRate}
	var flaw error
	if p.factors, flaw = r.Factors(exact.Number{}, p.r); flaw != nil {
		return nil, nil
	}
	result, err := sdp.Largest(ctx, r.loop.problem(p.view), r.interval(r.Gap))
	if p.points = result.Points; len(p.points) == 0 {
		return nil, err
	}
	return []proposal{p}, err
}

// certificate returns the one at a point of a pencil.
func (s *search) certificate(c *pencil, p proposal, point sdp.Point, gap exact.Number) lmi.Certificate {
	if gap.Sign() <= 0 {
		gap = exact.Float(point.Gamma).Mul(s.units.Frequency)
	}
	factors, _ := s.Factors(gap, p.r)
	values, proofs := c.certificate(c.values(p.view, point), &factors)
	return lmi.Certificate{Gap: gap, Rate: p.r, Values: values, Proofs: proofs}
}

// firstProved returns the theorem of the first point that passes the check.
func (r *rate) firstProved(ctx context.Context, p proposal) (*lmi.Theorem, error) {
	for _, point := range p.points {
		c := r.certificate(r.loop, p, point, r.Gap)
		if r.Power != lmi.None && p.homogeneous {
			c.Values[r.Power] = exact.Number{}
		}
		if theorem, err := r.decide(ctx, c); theorem != nil || err != nil {
			return theorem, err
		}
	}
	return nil, nil
}
