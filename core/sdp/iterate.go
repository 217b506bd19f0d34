package sdp

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// An iterate is a primal point with its slack S = UᵀU, and a dual point Z = KKᵀ,
// where U and K are upper triangular. Steps are computed in the frame in which S is the identity: there Z is
// Ẑ = UZUᵀ ≈ μI, however badly conditioned S has become.
type iterate struct {
	x     []float64
	gamma float64
	// Until x is feasible the slack is S(x, γ) + lift·shift.
	lift  float64
	shift matrix

	s, u, w, wT   matrix    // W = U⁻¹
	k, z, v, zHat matrix    // V = UK, so Ẑ = VVᵀ
	mu            float64   // ⟨S, Z⟩/ν
	load          []float64 // ⟨A_i − γB_i, Z⟩, which is the cost once Z is feasible
}

// A solver holds an iterate and all the memory that its steps need.
type solver struct {
	*model
	iterate
	newton     newton
	iterations int
	degenerate bool    // the optimum may well be, and the interior is not known to be thin
	lastStep   float64 // the shorter length of the last corrector
	refined    bool    // the last Newton system needed refinement

	predictor, corrector     direction
	aim                      matrix    // what Ẑ + dẐ + dŜ·Ẑ should come to
	lifted                   direction // the change of Ŝ that removes the lift, and sym(dŜ·Ẑ) for it
	one, two, three          matrix    // scratch
	target, rhs, along, work []float64
}

func newSolver(p *Problem, gamma float64) (*solver, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	s := &solver{model: compile(p, gamma)}
	var err error
	if s.newton, err = planNewton(s.model); err != nil {
		return nil, err
	}
	s.gamma = gamma
	s.allocate(&s.shift, &s.s, &s.u, &s.w, &s.wT, &s.k, &s.z, &s.v, &s.zHat, &s.aim, &s.lifted.s, &s.lifted.z, &s.one, &s.two, &s.three,
		&s.predictor.s, &s.predictor.z, &s.corrector.s, &s.corrector.z)
	carve(s.unknowns, &s.x, &s.load, &s.target, &s.rhs, &s.along, &s.work, &s.predictor.x, &s.corrector.x)
	return s, nil
}

func (s *solver) point() Point { return Point{Gamma: s.gamma, X: slices.Clone(s.x)} }

// A snapshot is enough of an iterate to go on from, in its own problem or in
// another of the same shape.
type snapshot struct {
	Point
	s, k matrix
}

func (s *solver) save(to *snapshot) {
	to.Gamma, to.X = s.gamma, append(to.X[:0], s.x...)
	to.s, to.k = append(to.s[:0], s.s...), append(to.k[:0], s.k...)
}

// fitting returns the snapshot of an earlier result, if it has one of the solver's shape.
func (r *Result) fitting(s *solver) *snapshot {
	if r == nil || r.warm == nil || len(r.warm.X) != s.unknowns || len(r.warm.s) != s.cells {
		return nil
	}
	return r.warm
}

// coldStart returns x = 0, S = primal·D and Z = dual·D⁻¹, for the diagonal D of the units.
func (s *solver) coldStart(u units, primal, dual float64) *snapshot {
	start := &snapshot{Point: Point{X: make([]float64, s.unknowns)}}
	s.allocate(&start.s, &start.k)
	for i, unit := range u.row {
		if unit > 0 {
			start.s[i], start.k[i] = primal*unit, math.Sqrt(dual/unit)
		}
	}
	return start
}

// restart goes on from a snapshot at any γ. The lift makes up the difference
// between the snapshot's slack and the true one.
func (s *solver) restart(from *snapshot, gamma float64) bool {
	copy(s.x, from.X)
	copy(s.k, from.k)
	copy(s.s, from.s)
	s.gamma, s.lift = gamma, 1
	s.evaluate(s.two, s.x, gamma)
	copy(s.shift, s.s)
	kernel.Axpy(-1, s.two, s.shift)
	if s.canDropLift(s.two, 1) {
		s.lift = 0
		copy(s.s, s.two)
	}
	copy(s.u, s.s)
	return s.cholesky(s.u) && s.refresh()
}

// refresh derives the rest of the iterate from U and K, and reports whether it is finite.
func (s *solver) refresh() bool {
	s.invertUpper(s.w, s.u)
	s.transpose(s.wT, s.w)
	s.gram(s.z, s.k)
	s.product(s.v, s.u, s.k, dense.Upper, dense.Upper)
	s.gram(s.zHat, s.v)
	s.mu = kernel.Dot(s.v, s.v) / float64(s.order)
	s.adjoint(s.load, s.z, s.gamma)
	return s.mu > 0 && dense.Finite(s.mu)
}

// dualCurve is Ẑ along a direction.
func (s *solver) dualCurve(d *direction) curve { return curve{base: s.zHat, root: s.v, slope: d.z} }

// toFrame takes a matrix like S to the frame of the iterate, in place.
func (s *solver) toFrame(a matrix) { s.sandwich(a, s.wT, a, s.w, dense.Lower) }

// fromFrame takes a symmetric matrix like Ẑ back from that frame.
func (s *solver) fromFrame(dst, a matrix) { s.sandwich(dst, s.w, a, s.wT, dense.Upper) }

// move takes the given steps along d. It fails, and leaves x and γ as they
// were, if rounding has pushed the new point out of the cone.
func (s *solver) move(d *direction, primal, dual float64) bool {
	if !(max(primal, dual) > shortestStep) {
		return false
	}
	if !s.dualRoot(d, dual) {
		return false
	}
	copy(s.work, s.x)
	kernel.Axpy(primal, d.x, s.work)
	gamma, lift := s.gamma+primal*d.gamma, s.lift*(1-primal)
	s.evaluate(s.two, s.work, gamma)
	if lift > 0 && s.canDropLift(s.two, lift) {
		lift = 0
	}
	kernel.Axpy(lift, s.shift, s.two)
	copy(s.three, s.two)
	if !s.cholesky(s.three) {
		return false
	}
	s.x, s.work, s.gamma, s.lift = s.work, s.x, gamma, lift
	s.s, s.two, s.u, s.three = s.two, s.s, s.three, s.u
	s.product(s.k, s.w, s.one, dense.Upper, dense.Upper)
	return s.refresh()
}

// dualRoot sets s.one to the upper triangular root of Ẑ after a step, if that is positive definite. K is then W·s.one.
func (s *solver) dualRoot(d *direction, step float64) bool {
	copy(s.two, s.zHat)
	kernel.Axpy(step, d.z, s.two)
	return s.upperRoot(s.one, s.two)
}

// canDropLift reports whether the true slack is at least half the lifted one,
// so that the iterate stays well inside without the lift.
func (s *solver) canDropLift(slack matrix, lift float64) bool {
	copy(s.three, slack)
	kernel.Axpy(-lift, s.shift, s.three)
	return s.cholesky(s.three)
}
