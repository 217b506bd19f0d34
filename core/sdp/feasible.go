package sdp

import (
	"context"
	"errors"
)

// vanishing is the lift at which the search for an interior point gives up. A
// feasible set that thin, in equilibrated units, is beyond float64.
const vanishing = 1e-40

var errNotHomogeneous = errors.New("a pencil must have no constant entries")

// Feasible looks for an x at which every block is positive definite at the given
// γ. The problem must have no constants. The status is Optimal if there is a
// point. start may be nil, or the result of a problem of the same shape with
// nearby coefficients.
func Feasible(ctx context.Context, p *Problem, gamma float64, start *Result) (Result, error) {
	return Largest(ctx, p, Search{Low: gamma, High: gamma, Start: start})
}

// enter follows the central path of the problem with no cost, on which the lift
// and the load fall with μ, until the lift can be dropped. If the blocks cannot
// all be positive, it ends when rounding stops it or the lift vanishes.
func (s *solver) enter(ctx context.Context, steps int) (bool, error) {
	for range steps {
		moved, err := s.step(ctx, nil, pace{tiePrimal: true, tieDual: true, sameStep: true})
		if !moved || s.lift < vanishing {
			return moved && s.lift == 0, err
		}
	}
	return false, nil
}
