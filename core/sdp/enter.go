package sdp

import (
	"context"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// vanishing is the lift at which the search for an interior point gives up.
const vanishing = 1e-40

// A verdict is how the search for an interior point ended.
type verdict int

const (
	outside verdict = iota // there is none, or the iteration broke down
	inside
	imprecise // rounding has come to matter, and the iterate is fit to be rebased
)

// enter looks for an interior point at γ, from a snapshot. It follows the central
// path of the problem with no cost, on which the load falls with μ,
// until the lift can be dropped or a dual point refutes the blocks. It stops if
// the rounding bound passes the given level.
func (s *solver) enter(ctx context.Context, from *snapshot, gamma, tolerable float64) (verdict, error) {
	moved := s.restart(from, gamma)
	for steps := 0; moved && s.lift > vanishing && steps < maxSteps; steps++ {
		if s.roundingBound() > tolerable {
			return imprecise, nil
		}
		if err := s.factor(ctx); err != nil {
			return outside, err
		}
		if s.project() {
			break
		}
		clear(s.target)
		s.predict(nil)
		if s.refuted() {
			return outside, nil
		}
		// A step that rounding throws out of the cone proves nothing about γ.
		if moved = s.correct(nil, 1); !moved && dense.Finite(tolerable, s.mu) {
			return imprecise, nil
		}
	}
	if moved && s.lift == 0 {
		return inside, nil
	}
	return outside, nil
}

// refuted reports whether the predictor reaches a Z ≻ 0 with no load. Then
// ⟨S(x), Z⟩ = 0 for every x, so no S(x) is positive definite.
func (s *solver) refuted() bool {
	return s.reach(s.dualCurve(&s.predictor), boldness(0), 1, 1) == 1
}

// project tries to remove the whole lift by one step at fixed μ and load.
func (s *solver) project() bool {
	const fraction = 0.6 // of the way to the boundary, so that the point stays well inside
	d := &s.corrector
	s.setIdentity(s.aim, s.mu)
	copy(s.target, s.load)
	s.begin(d)
	s.setResidual(d)
	s.refine(d, nil)
	return s.reach(curve{slope: d.s}, fraction, 1, 1) == 1 &&
		s.move(d, 1, s.reach(s.dualCurve(d), fraction, 1, predictorBits))
}
