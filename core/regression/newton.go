package regression

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// maxNewtonSteps is ample: separable data at λ = 1e-30 take under 100.
	maxNewtonSteps = 300
	// looseSteps is enough for a well-conditioned problem. Others gain nothing from loose solves.
	looseSteps = 15
	// Once a step promises less than this share of g, a line search sees only rounding.
	visibleDecrease = 1e-13
	// sufficientDecrease is Armijo's constant.
	sufficientDecrease = 1e-4
	// Conjugate gradients reduce the residual to looseShare while steps promise more than
	// farDecrease of g, and then to tightShare. A loose solve misses directions of low
	// curvature, so only a tight one may end the search.
	looseShare, tightShare, farDecrease = 0.05, 1e-6, 1e-7
	// A step that promises less than this share of g leaves the diagonal good enough to precondition with.
	staleDecrease = 1e-2
	// A step this short beside x leaves an error, after it, at the level of rounding.
	negligibleStep = 1e-10
)

// ErrNoMinimizer says that the objective has no least value that floats can find.
var ErrNoMinimizer = errors.New("the minimiser cannot be found in floating point: raise lambda, or scale the features")

// Minimize returns the minimiser of g.
func (p *Problem) Minimize(ctx context.Context) ([]float64, error) {
	x := make([]float64, p.Rows.Width)
	return x, NewSolver(p).Minimize(ctx, x)
}

// A Solver minimises g, with its penalty (λ/2)|x − Centre|², by Newton's method with conjugate
// gradients. The Hessian is AᵀWA + λI, with weights on W's diagonal. For the lasso term, see lasso.go.
type Solver struct {
	// Centre is 0 at first. Moving it makes the minimiser a proximal step.
	Centre []float64
	// Passes counts the gradients and the products with the Hessian so far, which cost alike,
	// and for each factorisation of the Hessian as many as cost the same.
	Passes int64

	problem                       *Problem
	predictions, weights          []float64 // for each row; the first are those of the last objective
	gradient, step, scaled, trial []float64
	preconditioner
	inner krylov.ConjugateGradient
	face  face
}

// NewSolver returns a solver, which one goroutine can use again and again.
func NewSolver(p *Problem) *Solver {
	s := &Solver{problem: p, face: newFace(p), predictions: make([]float64, p.Rows.Count), weights: make([]float64, p.Rows.Count)}
	s.price, s.inner.Precondition = p.factorPrice(), s.precondition
	for _, v := range []*[]float64{&s.Centre, &s.diagonal, &s.gradient, &s.step, &s.scaled, &s.trial} {
		*v = make([]float64, p.Rows.Width)
	}
	return s
}

// Minimize moves x to the minimiser.
func (s *Solver) Minimize(ctx context.Context, x []float64) error {
	value, lastPromise := s.objective(x), math.Inf(1)
	rounding := epsilon * epsilon * value // of an objective that reaches 0
	share, blocked, moved := looseShare, false, true
	for k := range maxNewtonSteps + stepsPerFeature*len(s.face) {
		if s.linearize(x); moved {
			s.findDiagonal()
		}
		complete := s.face.choose(x, s.gradient, s.problem.L1, !blocked)
		promise, err := s.newtonStep(ctx, share, s.damping(value))
		if err != nil {
			return err
		}
		if math.IsNaN(promise) || math.IsInf(promise, 0) {
			break
		}
		value, blocked = s.search(x, value, promise)
		moved = promise > staleDecrease*value
		if share == looseShare {
			if promise <= farDecrease*value || s.problem.Loss == Squared && s.face == nil || k >= looseSteps && !blocked {
				share = tightShare
			}
			continue
		}
		if !complete {
			continue
		}
		stalled := promise <= visibleDecrease*value+rounding && promise >= lastPromise/4
		if stalled || floats.Norm(s.step, 2) <= negligibleStep*floats.Norm(x, 2) {
			return nil
		}
		lastPromise = promise
	}
	return ErrNoMinimizer
}

func (s *Solver) objective(x []float64) float64 {
	offset := floats.SubTo(s.scaled, x, s.Centre)
	return s.problem.meanLoss(x, s.predictions) + s.problem.Lambda/2*floats.Dot(offset, offset) + s.problem.lasso(x)
}

// search moves x along the step until g falls enough. It returns g there, and whether a coordinate was stopped at 0.
func (s *Solver) search(x []float64, value, promise float64) (next float64, blocked bool) {
	edge := s.face.edge(x, s.step)
	for length := 1.0; ; {
		blocked = s.face.project(floats.AddScaledTo(s.trial, x, -length, s.step), x)
		next = s.objective(s.trial)
		if next <= value-sufficientDecrease*length*promise || length*promise <= visibleDecrease*value && length <= edge {
			copy(x, s.trial)
			return next, blocked
		}
		if length > edge {
			length = max(length/2, edge)
		} else {
			length /= 2
		}
	}
}

// newtonStep solves (H + damping·diag H)·step = ∇g(x), and returns stepᵀ∇g(x), twice the decrease to expect.
func (s *Solver) newtonStep(ctx context.Context, share, damping float64) (float64, error) {
	// Width steps would do in exact arithmetic. In floats conjugacy is lost.
	s.inner.Tolerance, s.inner.Steps = share, 100+10*min(len(s.step), len(s.weights))
	solve := func(mayFactor bool) (interrupted bool) {
		products := 0
		copy(s.step, s.gradient)
		s.inner.Solve(func(dst, v []float64) bool {
			if products++; mayFactor && products > fewProducts && s.payRent() {
				interrupted = true
				return false
			}
			s.multiply(dst, v, damping)
			return ctx.Err() == nil
		}, s.step)
		return interrupted
	}
	if solve(true) {
		s.factorize(damping)
		solve(false)
	}
	return floats.Dot(s.step, s.gradient), ctx.Err()
}

// linearize sets the gradient of all but the lasso term, and the weights. The last objective must have been that of x.
func (s *Solver) linearize(x []float64) {
	p, share := s.problem, 1/float64(s.problem.Rows.Count)
	s.Passes++
	for i, t := range s.predictions {
		s.predictions[i], s.weights[i] = p.Loss.Slope(t, p.Labels[i]), share*p.Loss.curvature(t)
	}
	clear(s.gradient)
	for first := 0; first < len(s.predictions); first += batch {
		p.addRows(s.gradient, first, s.predictions[first:min(first+batch, len(s.predictions))])
	}
	floats.Scale(share, s.gradient)
	floats.AddScaled(s.gradient, p.Lambda, floats.SubTo(s.scaled, x, s.Centre))
}

func (s *Solver) multiply(dst, v []float64, damping float64) {
	p := s.problem
	s.Passes++
	floats.ScaleTo(dst, p.Lambda, v)
	p.addThroughRows(dst, v, func(first int, t []float64) { floats.Mul(t, s.weights[first:][:len(t)]) })
	for k, sign := range s.face {
		dst[k] = sign * sign * (dst[k] + damping*s.diagonal[k]*v[k])
	}
}
