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
	// Passes counts the gradients and the products with the Hessian so far, which cost alike.
	Passes int64

	problem                                 *Problem
	weights                                 []float64
	diagonal, gradient, step, scaled, trial []float64
	inner                                   krylov.ConjugateGradient
	face                                    face
}

// NewSolver returns a solver, which one goroutine can use again and again.
func NewSolver(p *Problem) *Solver {
	s := &Solver{problem: p, face: newFace(p), weights: make([]float64, p.Rows.Count)}
	for _, v := range []*[]float64{&s.Centre, &s.diagonal, &s.gradient, &s.step, &s.scaled, &s.trial} {
		*v = make([]float64, p.Rows.Width)
	}
	return s
}

// Minimize moves x to the minimiser.
func (s *Solver) Minimize(ctx context.Context, x []float64) error {
	value, lastPromise := s.objective(x), math.Inf(1)
	rounding := epsilon * epsilon * value // of an objective that reaches 0
	share, blocked := looseShare, false
	for k := range maxNewtonSteps + stepsPerFeature*len(s.face) {
		s.linearize(x)
		complete := s.face.choose(x, s.gradient, s.problem.L1, !blocked)
		promise, err := s.newtonStep(ctx, share, s.damping(value))
		if err != nil {
			return err
		}
		if math.IsNaN(promise) || math.IsInf(promise, 0) {
			break
		}
		value, blocked = s.search(x, value, promise)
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
	return s.problem.meanLoss(x) + s.problem.Lambda/2*floats.Dot(offset, offset) + s.problem.lasso(x)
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
	s.inner.Tolerance, s.inner.Steps, s.inner.Diagonal = share, 100+10*min(len(s.step), len(s.weights)), s.diagonal
	copy(s.step, s.gradient)
	s.inner.Solve(func(dst, v []float64) bool {
		s.multiply(dst, v, damping)
		return ctx.Err() == nil
	}, s.step)
	return floats.Dot(s.step, s.gradient), ctx.Err()
}

// linearize sets the gradient of all but the lasso term, the weights and the Hessian's diagonal.
func (s *Solver) linearize(x []float64) {
	p := s.problem
	s.Passes++
	clear(s.gradient)
	clear(s.diagonal)
	for i, b := range p.Labels {
		t := p.Predict(i, x)
		p.AddRow(s.gradient, p.Loss.Slope(t, b), i)
		weight := p.Loss.curvature(t) / float64(p.Rows.Count)
		s.weights[i] = weight
		values, columns := p.Rows.Row(i)
		for k, a := range values {
			if columns != nil {
				k = int(columns[k])
			}
			s.diagonal[k] += weight * a * a
		}
	}
	floats.Scale(1/float64(p.Rows.Count), s.gradient)
	floats.AddScaled(s.gradient, p.Lambda, floats.SubTo(s.scaled, x, s.Centre))
	for k, d := range s.diagonal {
		if s.diagonal[k] = d + p.Lambda; s.diagonal[k] == 0 {
			s.diagonal[k] = 1 // a feature that no sample has
		}
	}
}

func (s *Solver) multiply(dst, v []float64, damping float64) {
	p := s.problem
	s.Passes++
	floats.ScaleTo(dst, p.Lambda, v)
	for i, weight := range s.weights {
		p.AddRow(dst, weight*p.Predict(i, v), i)
	}
	for k, sign := range s.face {
		dst[k] = sign * sign * (dst[k] + damping*s.diagonal[k]*v[k])
	}
}
