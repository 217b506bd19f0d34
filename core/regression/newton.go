package regression

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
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

// Minimize returns the minimiser of g, by Newton's method with conjugate gradients.
func (p *Problem) Minimize(ctx context.Context) ([]float64, error) {
	s := newSolver(p)
	x, trial := make([]float64, p.Rows.Width), make([]float64, p.Rows.Width)
	value, lastPromise := p.Objective(x), math.Inf(1)
	rounding := epsilon * epsilon * value // of an objective that reaches 0
	share := looseShare
	for k := range maxNewtonSteps {
		promise, err := s.newtonStep(ctx, x, share)
		if err != nil {
			return nil, err
		}
		if math.IsNaN(promise) || math.IsInf(promise, 0) {
			break
		}
		length := 1.0
		for ; ; length /= 2 {
			next := p.Objective(floats.AddScaledTo(trial, x, -length, s.step))
			if next <= value-sufficientDecrease*length*promise || length*promise <= visibleDecrease*value {
				x, trial, value = trial, x, next
				break
			}
		}
		if share == looseShare {
			if promise <= farDecrease*value || p.Loss == Squared || k == looseSteps {
				share = tightShare
			}
			continue
		}
		stalled := promise <= visibleDecrease*value+rounding && promise >= lastPromise/4
		if stalled || floats.Norm(s.step, 2) <= negligibleStep*floats.Norm(x, 2) {
			return x, nil
		}
		lastPromise = promise
	}
	return nil, ErrNoMinimizer
}

// A solver finds Newton steps. The Hessian is AᵀWA + λI, with weights on W's diagonal.
type solver struct {
	*Problem
	weights                                               []float64
	diagonal, gradient, step, residual, direction, scaled []float64
}

func newSolver(p *Problem) *solver {
	vector := func() []float64 { return make([]float64, p.Rows.Width) }
	return &solver{p, make([]float64, p.Rows.Count), vector(), vector(), vector(), vector(), vector(), vector()}
}

// newtonStep solves H·step = ∇g(x), and returns stepᵀ∇g(x), twice the decrease to expect.
func (s *solver) newtonStep(ctx context.Context, x []float64, share float64) (float64, error) {
	s.linearize(x)
	clear(s.step)
	copy(s.residual, s.gradient)
	size := floats.Dot(s.residual, floats.DivTo(s.direction, s.residual, s.diagonal))
	enough := share * share * size
	// Width steps would do in exact arithmetic. In floats conjugacy is lost.
	for k := 0; size > enough && k < 100+10*min(s.Rows.Width, s.Rows.Count); k++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		s.multiply(s.scaled, s.direction)
		curvature := floats.Dot(s.direction, s.scaled)
		if curvature <= 0 {
			break
		}
		floats.AddScaled(s.step, size/curvature, s.direction)
		floats.AddScaled(s.residual, -size/curvature, s.scaled)
		next := floats.Dot(s.residual, floats.DivTo(s.scaled, s.residual, s.diagonal))
		floats.AddScaledTo(s.direction, s.scaled, next/size, s.direction)
		size = next
	}
	return floats.Dot(s.step, s.gradient), nil
}

// linearize sets the gradient, the weights and the Hessian's diagonal.
func (s *solver) linearize(x []float64) {
	s.Gradient(s.gradient, x, s.Lambda)
	clear(s.diagonal)
	for i := range s.weights {
		s.weights[i] = s.Loss.curvature(s.Predict(i, x)) / float64(s.Rows.Count)
		values, columns := s.Rows.Row(i)
		for k, a := range values {
			if columns != nil {
				k = int(columns[k])
			}
			s.diagonal[k] += s.weights[i] * a * a
		}
	}
	for k, d := range s.diagonal {
		if s.diagonal[k] = d + s.Lambda; s.diagonal[k] == 0 {
			s.diagonal[k] = 1 // a feature that no sample has
		}
	}
}

func (s *solver) multiply(dst, v []float64) {
	floats.ScaleTo(dst, s.Lambda, v)
	for i, weight := range s.weights {
		s.AddRow(dst, weight*s.Predict(i, v), i)
	}
}
