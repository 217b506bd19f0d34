package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	scalar "github.com/lurie-toolbox/lurie/core/internal/search"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// worstGap lets the gap go negative in the search for r, which would
	// otherwise see a plateau.
	worstGap = -1000
	// rateTolerance is the error in r − θ, relative to its range, at which that search stops.
	// The peak is often at the end of the range, where the gap loses as much.
	rateTolerance = 1e-4
	// mostGrowth bounds r − θ.
	mostGrowth = 1e3
	// longestWeight bounds N·ln(r/θ) under an average, whose last step weighs
	// that much more than it need.
	longestWeight = 10
)

// overEpochRates searches the rate r ≥ θ by which the steps of an epoch are weighted.
func (r *rate) overEpochRates(ctx context.Context) (found []proposal, err error) {
	room, err := r.largestGrowth(ctx)
	if err != nil || room < 0 {
		return nil, err
	}
	interval := r.interval(exact.Number{})
	interval.Low = worstGap
	try := func(growth float64) (float64, error) {
		p := proposal{view: r.gapView(), r: r.Theta().Add(exact.Float(growth))}
		var flaw error
		if p.factors, flaw = r.Factors(exact.Number{}, p.r); flaw != nil {
			return math.Inf(1), nil
		}
		result, err := sdp.Largest(ctx, r.loop.problem(p.view), interval)
		if err != nil || len(result.Points) == 0 {
			return math.Inf(1), err
		}
		p.points, interval.Start = result.Points, &result
		found = append(found, p)
		return math.Log1p(-result.Points[0].Gamma), nil
	}
	if err := overGrowth(try, room); err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b proposal) int { return cmp.Compare(b.points[0].Gamma, a.points[0].Gamma) })
	if r.Gap.Sign() <= 0 {
		return found, nil
	}
	for _, p := range found {
		result, err := sdp.Largest(ctx, r.loop.problem(p.view), r.interval(r.Gap))
		if p.points = result.Points; len(p.points) > 0 || err != nil {
			return []proposal{p}, err
		}
	}
	return nil, nil
}

// overGrowth minimises try from 0 to room. The least is often at 0, and then
// one step away from there shows it.
func overGrowth(try scalar.Function, room float64) error {
	const firstStep = 0.01
	atZero, err := try(0)
	if err != nil || room == 0 {
		return err
	}
	nearby, err := try(firstStep * room)
	switch {
	case err != nil:
		return err
	case nearby > atZero+gapTolerance:
		return nil
	}
	_, err = scalar.Inside(try, 0, room, rateTolerance*room)
	return err
}

// largestGrowth returns the largest useful r − θ at which the inequalities
// within an epoch hold, or −1 if they never do.
func (r *rate) largestGrowth(ctx context.Context) (float64, error) {
	theta, high := r.Theta(), float64(mostGrowth)
	if e := r.Method.Epoch; e.Average != nil {
		high = min(high, theta.Float64()*math.Expm1(longestWeight/float64(e.Length)))
	}
	v := r.gapView()
	v.factors, v.free = lmi.Factors{lmi.One: one, lmi.Growth: theta.Sub(one), lmi.Ratio: one, lmi.End: one}, lmi.Growth
	restart := r.opening() - 1
	within, err := r.pencil(r.Inequalities[:restart], r.constraints, nil)
	if within == nil || err != nil || math.IsInf(v.factors[lmi.Growth].Float64(), 0) {
		return -1, err
	}
	result, err := sdp.Largest(ctx, within.problem(v), sdp.Search{High: high, Tolerance: rateTolerance})
	if err != nil || len(result.Points) == 0 {
		return -1, err
	}
	return result.Points[0].Gamma, nil
}
