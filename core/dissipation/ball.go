package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/internal/search"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// ballTolerance is the error in the gap, relative to the largest, at which the
// search for the best ball stops. The floor is flat there: it moves by the square.
const ballTolerance = 2e-3

// A ball is a proposal for a method with noise. Its floor is in units of the
// largest bound on the noise, which keeps it within the range of a float.
type ball struct {
	gap, floor float64
	unit       exact.Number
	points     []sdp.Point
}

// bestBall trades the gap against the floor: it makes the floor least at each
// gap that it tries, and returns the theorem for which the loss is least.
func (s *solver) bestBall(ctx context.Context, loss func(ball) float64) (*lmi.Theorem, error) {
	v := gapView()
	problem := s.problem(v)
	cost, unit := s.cost()
	var balls []ball
	try := func(gap float64) (float64, error) {
		solution, err := sdp.Minimize(ctx, problem, sdp.Objective{Cost: cost, Gamma: gap, Strict: true, Tolerance: gapTolerance})
		if err != nil || len(solution.Points) == 0 {
			return math.Inf(1), err
		}
		balls = append(balls, ball{gap, solution.Objective / gap, unit, solution.Points})
		return loss(balls[len(balls)-1]), nil
	}
	if err := s.overGaps(ctx, try); err != nil {
		return nil, err
	}
	slices.SortStableFunc(balls, func(a, b ball) int { return cmp.Compare(loss(a), loss(b)) })
	for _, b := range balls {
		if theorem, err := s.decide(ctx, proposal{view: v, points: b.points}); theorem != nil || err != nil {
			return theorem, err
		}
	}
	return nil, nil
}

// overGaps minimises try over the gaps that have a certificate.
func (s *solver) overGaps(ctx context.Context, try search.Function) error {
	v, interval := gapView(), s.interval()
	v.homogeneous, interval.Tolerance = true, ballTolerance/2
	result, err := sdp.Largest(ctx, s.problem(v), interval)
	if err != nil || len(result.Points) == 0 || result.Points[0].Gamma <= 0 {
		return err
	}
	largest := result.Points[0].Gamma
	if s.Gap.Sign() > 0 {
		_, err = try(largest)
		return err
	}
	_, err = search.Inside(try, 0, largest, ballTolerance*largest)
	return err
}
