package sdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// A Search is the interval in which Largest looks for γ.
type Search struct {
	// Low must be feasible for there to be an answer. It may be zero or negative.
	// With High equal to Low, the search is a test of that one γ.
	Low, High float64
	// Tolerance is the relative error in γ at which to stop. Zero stands for 1e-6.
	Tolerance float64
	// Start is the result of a search on a problem of the same shape with nearby
	// coefficients. It may be nil, and only affects the speed.
	Start *Result
}

const searchTolerance = 1e-6

// Largest finds the largest γ in the interval at which some x makes every block
// positive definite. The problem must have no constants, and the feasible γ
// must form an interval that holds Low. If Low is not feasible, the status is
// PrimalInfeasible and there are no points.
func Largest(ctx context.Context, p *Problem, search Search) (Result, error) {
	if !dense.Finite(search.Low) || !dense.Finite(search.High) || search.Low > search.High {
		return Result{}, fmt.Errorf("[%g, %g] is not a finite interval", search.Low, search.High)
	}
	s, err := newSolver(p, search.Low)
	if err != nil {
		return Result{}, err
	}
	if s.constant != nil || s.lowRank != nil {
		return Result{}, errors.New("a pencil must have no constant entries, vectors or derived unknowns")
	}
	search.Tolerance = cmp.Or(search.Tolerance, searchTolerance)
	b := bracket{continuation: newContinuation(s, search.High, search.Tolerance)}
	err = b.begin(ctx, search.Low, search.Start.fitting(s))
	result := Result{Status: Optimal, Iterations: s.iterations, warm: b.warm}
	if result.Points = shortlist(b.path, func(p Point) float64 { return p.Gamma }, search.Tolerance/2); len(result.Points) == 0 {
		result.Status = PrimalInfeasible
	}
	return result, err
}
