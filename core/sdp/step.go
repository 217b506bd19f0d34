package sdp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A direction is a Newton step, with its matrices in the frame of the iterate. A full step removes the whole lift.
// It meets the linearised equation Ẑ + dẐ + sym(dŜ·Ẑ) = aim of Helmberg, Kojima and Monteiro, which needs no eigenvalues.
type direction struct {
	x     []float64
	gamma float64
	s, z  matrix
}

// Bits to which a step length is found. The predictor's only sets the centring.
const (
	predictorBits = 4
	correctorBits = 6
)

// setResidual sets s.rhs to what the load of Z + dZ has over s.target.
func (s *solver) setResidual(d *direction) {
	copy(s.one, s.zHat)
	kernel.Axpy(1, d.z, s.one)
	s.fromFrame(s.one, s.one)
	s.adjoint(s.rhs, s.one, s.gamma)
	kernel.Axpy(-1, s.target, s.rhs)
}

// A residualNorm measures the residual of a step, in units of what is harmless. It may be nil.
type residualNorm func(residual []float64) float64

// maxRefinements bounds the conjugate gradient steps on one Newton system.
const maxRefinements = 12

// refine changes d so as to remove the residual in s.rhs, and returns the number of
// solves that it took. If size is nil that is one. Otherwise the factorisation
// preconditions conjugate gradients until the size of the residual is below 1, which
// repairs the few directions that rounding has spoilt in it. d is added to, not
// formed anew, so that each change brings only its own rounding error.
func (s *solver) refine(d *direction, size residualNorm) (solves int) {
	clear(s.along)
	for previous := 1.0; solves < maxRefinements; {
		solves++
		copy(s.work, s.rhs)
		s.newton.solve(s.work)
		energy, length := kernel.Dot(s.work, s.rhs), 1.0
		floats.Scale(energy/previous, s.along)
		kernel.Axpy(1, s.work, s.along)
		s.apply(s.two, s.along, s.gamma)
		s.toFrame(s.two)
		s.jordan(s.one, s.two, s.zHat)
		if size != nil {
			if length = energy / kernel.Dot(s.one, s.two); !(length > 0 && dense.Finite(length)) {
				break
			}
		}
		kernel.Axpy(length, s.along, d.x)
		kernel.Axpy(length, s.two, d.s)
		kernel.Axpy(-length, s.one, d.z)
		if previous = energy; size == nil {
			break
		}
		s.fromFrame(s.one, s.one)
		s.adjoint(s.work, s.one, s.gamma)
		if kernel.Axpy(-length, s.work, s.rhs); !(size(s.rhs) > 1) {
			break
		}
	}
	return solves
}

// factor prepares the Newton system of the iterate.
func (s *solver) factor(ctx context.Context) error {
	s.iterations++
	if s.lift > 0 {
		floats.ScaleTo(s.lifted.s, -s.lift, s.shift)
		s.toFrame(s.lifted.s)
		s.jordan(s.lifted.z, s.lifted.s, s.zHat)
	}
	return s.newton.factor(ctx, &s.iterate)
}

// begin sets d to the step towards s.aim that leaves x and γ alone.
func (s *solver) begin(d *direction) {
	d.gamma = 0
	clear(d.x)
	clear(d.s)
	copy(d.z, s.aim)
	if kernel.Axpy(-1, s.zHat, d.z); s.lift > 0 {
		copy(d.s, s.lifted.s)
		kernel.Axpy(-1, s.lifted.z, d.z)
	}
}

// predict finds the step towards μ = 0 and a load of s.target.
func (s *solver) predict(size residualNorm) {
	clear(s.aim)
	s.begin(&s.predictor)
	if s.lift > 0 {
		s.setResidual(&s.predictor)
	} else {
		clear(s.rhs) // Z + dZ is zero so far
		kernel.Axpy(-1, s.target, s.rhs)
	}
	if !s.refined {
		size = nil
	}
	s.refine(&s.predictor, size)
}

// centring is Mehrotra's σ: the share of μ to aim at, given how far the predictor gets.
func (s *solver) centring(primal, dual float64) float64 {
	d := &s.predictor
	s.setIdentity(s.one, 1)
	kernel.Axpy(primal, d.s, s.one)
	share := (kernel.Dot(s.one, s.zHat) + dual*kernel.Dot(s.one, d.z)) / (s.mu * float64(s.order))
	shorter := min(primal, dual)
	return math.Pow(min(1, max(share, 0)), max(1, 3*shorter*shorter))
}

func (s *solver) setIdentity(a matrix, factor float64) {
	clear(a)
	s.addIdentity(a, factor)
}

// aimAt sets the corrector's aim: σμI less the predictor's second-order term.
func (s *solver) aimAt(sigma, weight float64) {
	s.jordan(s.aim, s.predictor.s, s.predictor.z)
	floats.Scale(-weight, s.aim)
	s.addIdentity(s.aim, sigma*s.mu)
}

// boldness is the fraction of the way to the boundary that a step may go.
func boldness(predictorStep float64) float64 { return 0.9 + 0.09*predictorStep }

// correct follows predict with Mehrotra's corrector, takes the step, and reports
// whether it moved. The load nears s.target only as fast as μ falls, times lag, which keeps
// x bounded even if the optimal set is not.
func (s *solver) correct(size residualNorm, lag float64) bool {
	primal, dual := s.stepLengths(&s.predictor, 1, predictorBits)
	sigma := s.centring(primal, dual)
	if s.degenerate {
		// Near a degenerate optimum, such as a worst case, the predictor is blocked early even where the corrector has room.
		sigma = min(sigma, 0.1+0.15*(1-s.lastStep))
	}
	s.aimAt(sigma, 1)
	floats.Scale(1-lag*sigma, s.target)
	kernel.Axpy(lag*sigma, s.load, s.target)
	s.begin(&s.corrector)
	s.setResidual(&s.corrector)
	s.refined = s.refine(&s.corrector, size) > 1
	primal, dual = s.stepLengths(&s.corrector, boldness(min(primal, dual)), correctorBits)
	s.lastStep = min(primal, dual)
	return s.move(&s.corrector, primal, dual)
}

func (s *solver) stepLengths(d *direction, fraction float64, bits int) (primal, dual float64) {
	return s.reach(curve{slope: d.s}, fraction, 1, bits), s.reach(s.dualCurve(d), fraction, 1, bits)
}
