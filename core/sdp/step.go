package sdp

import (
	"context"
	"math"
)

// A direction is a Newton step, with its matrices in the frame of the iterate.
type direction struct {
	x     []float64
	gamma float64
	drop  float64 // the share of the lift that a full step removes
	s, z  matrix
}

// Bits to which a step length is found. The predictor's only sets the centring.
const (
	predictorBits = 4
	correctorBits = 6
)

// complete sets d.z from d.s by the linearised equation S·Z = aim. This is the
// direction of Helmberg, Kojima and Monteiro, which needs no eigenvalues.
func (s *solver) complete(d *direction) {
	s.product(s.one, d.s, s.zHat)
	for i, v := range s.one {
		d.z[i] = s.aim[i] - s.zHat[i] - v
	}
	s.symmetrize(d.z)
}

// setSlope sets d.s to the change of the slack along d.x and d.drop.
func (s *solver) setSlope(d *direction) {
	s.apply(d.s, d.x, s.gamma)
	if s.lift > 0 {
		axpy(-d.drop*s.lift, s.shift, d.s)
	}
	s.toFrame(d.s)
}

// correction sets s.rhs to the change of d.x that brings the load of Z + dZ to s.target.
func (s *solver) correction(d *direction) {
	copy(s.one, s.zHat)
	axpy(1, d.z, s.one)
	s.fromFrame(s.one, s.one)
	s.adjoint(s.rhs, s.one, s.gamma)
	axpy(-1, s.target, s.rhs)
	s.newton.solve(s.rhs)
}

// solveDirection finds the step at fixed γ towards s.aim and s.target.
func (s *solver) solveDirection(d *direction, drop float64) {
	d.gamma, d.drop = 0, drop
	clear(d.x)
	clear(d.s)
	if s.lift > 0 {
		s.setSlope(d)
	}
	s.complete(d)
	s.refine(d)
}

func (s *solver) refine(d *direction) {
	s.correction(d)
	axpy(1, s.rhs, d.x)
	s.setSlope(d)
	s.complete(d)
}

// centring is Mehrotra's σ: the share of μ to aim at, given how far the predictor gets.
func (s *solver) centring(primal, dual float64) float64 {
	d := &s.predictor
	s.setIdentity(s.one)
	axpy(primal, d.s, s.one)
	share := (dot(s.one, s.zHat) + dual*dot(s.one, d.z)) / (s.mu * float64(s.order))
	shorter := min(primal, dual)
	return math.Pow(min(1, max(share, 0)), max(1, 3*shorter*shorter))
}

func (s *solver) setIdentity(a matrix) {
	clear(a)
	s.addIdentity(a, 1)
}

// aimAt sets the corrector's aim: σμI less the predictor's second-order term.
func (s *solver) aimAt(sigma, weight float64) {
	s.product(s.aim, s.predictor.s, s.predictor.z)
	scale(s.aim, -weight)
	s.addIdentity(s.aim, sigma*s.mu)
}

// boldness is the fraction of the way to the boundary that a step may go.
func boldness(predictorStep float64) float64 { return 0.9 + 0.09*predictorStep }

// A pace says how a step at fixed γ treats infeasibility.
type pace struct {
	// An infeasibility that is tied falls only as fast as μ. This keeps the other
	// side's iterates bounded when its optimal set is not.
	tiePrimal, tieDual bool
	sameStep           bool
}

// step is one predictor-corrector step at fixed γ; a nil cost is zero. It
// reports whether it moved.
func (s *solver) step(ctx context.Context, cost []float64, p pace) (bool, error) {
	s.iterations++
	if err := s.newton.factor(ctx, &s.iterate); err != nil {
		return false, err
	}
	clear(s.aim)
	clear(s.target)
	copy(s.target, cost)
	s.solveDirection(&s.predictor, 1)
	primal, dual := s.stepLengths(&s.predictor, 1, predictorBits, p)
	sigma, drop := s.centring(primal, dual), 1.0

	s.aimAt(sigma, 1)
	if p.tieDual {
		scale(s.target, 1-sigma)
		axpy(sigma, s.load, s.target)
	}
	if p.tiePrimal {
		drop = 1 - sigma
	}
	s.solveDirection(&s.corrector, drop)
	if s.newton.normal != nil && s.newton.normal.weakest < 1e-6 {
		s.refine(&s.corrector)
	}
	primal, dual = s.stepLengths(&s.corrector, boldness(min(primal, dual)), correctorBits, p)
	return s.move(&s.corrector, primal, dual), nil
}

func (s *solver) stepLengths(d *direction, fraction float64, bits int, p pace) (primal, dual float64) {
	primal = s.reach(curve{slope: d.s}, fraction, 1, bits)
	if p.sameStep {
		dual = s.reach(curve{base: s.zHat, slope: d.z}, fraction, primal, bits)
		return dual, dual
	}
	return primal, s.reach(curve{base: s.zHat, slope: d.z}, fraction, 1, bits)
}
