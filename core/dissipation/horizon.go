package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/sdp"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

const (
	// horizonRounds bounds the solves for one horizon.
	horizonRounds = 4
	// leap is how many bits a guess at the bound rises by when it leads to no point.
	leap = 40
	// negligible is the exponent of 2 below which a bound is not worth another solve.
	negligible = -300
)

// leastBound minimises the bound c after a horizon. The storages grow from about
// c at the start to 1 at the end, by more than float64 can follow if c is far from 1.
// So each stage is measured in units from a guess at c, which a solve that stalls improves.
func (s *solver) leastBound(ctx context.Context) (*lmi.Theorem, error) {
	type candidate struct {
		proposal
		logBound float64
	}
	var found []candidate
	cost, _ := s.cost()
	guess, err := s.guessBound(ctx)
	if err != nil {
		return nil, err
	}
	for range horizonRounds {
		v := gapView()
		v.exponents = stageExponents(len(s.Method.Steps), guess)
		solution, err := sdp.Minimize(ctx, s.problem(v), sdp.Objective{Cost: cost, Strict: true, Tolerance: gapTolerance})
		if err != nil {
			return nil, err
		}
		next := guess + leap
		if len(solution.Points) > 0 {
			next = float64(v.exponents[0]) + math.Log2(solution.Objective)
			found = append(found, candidate{proposal{view: v, points: solution.Points}, next})
		}
		if solution.Status == sdp.Optimal || next < negligible || len(found) > 0 && next > guess-2 {
			break
		}
		guess = next
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.logBound, b.logBound) })
	for _, c := range found {
		if theorem, err := s.decide(ctx, c.proposal); theorem != nil || err != nil {
			return theorem, err
		}
	}
	return nil, nil
}

// guessBound returns log₂ of the bound on the slowest instance, which is usually close to c.
func (s *solver) guessBound(ctx context.Context) (float64, error) {
	worst, err := slowest.Estimate(ctx, s.Method)
	if err != nil || worst == nil || !(worst.Bound > 0) {
		return 0, err
	}
	return math.Log2(min(worst.Bound, math.MaxFloat64)), nil
}

// stageExponents returns exponents that go evenly from first to 0.
func stageExponents(steps int, first float64) []int {
	exponents := make([]int, steps+1)
	for k := range exponents {
		exponents[k] = int(math.Round(first * float64(steps-k) / float64(steps)))
	}
	return exponents
}
