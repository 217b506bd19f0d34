package dissipation

import (
	"context"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// leastBound minimises the bound after a horizon.
func (s *solver) leastBound(ctx context.Context) (*lmi.Theorem, error) {
	v := gapView()
	cost, _ := s.cost()
	solution, err := sdp.Minimize(ctx, s.problem(v), sdp.Objective{Cost: cost, Strict: true, Tolerance: gapTolerance})
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, proposal{view: v, points: solution.Points})
}
