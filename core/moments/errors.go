package moments

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/meanfield"
)

// Errors are the expected values of three measures of θ. A figure that overflows is not finite.
type Errors struct {
	MSE float64 // |θ − θ*|²
	// ValueError and MSPBE are as in [meanfield.Truth], and NaN where that has none.
	ValueError, MSPBE float64
}

// A truth holds each quadratic as weights on the entries of a lifted X̄.
type truth struct{ valueError, mspbe []float64 }

func (m *Model) findTruth(ctx context.Context) error {
	if m.truth != nil {
		return nil
	}
	t, err := m.field.Truth(ctx)
	if m.truth = (&truth{}); t != nil {
		m.truth = &truth{m.weights(t.ValueError), m.weights(t.MSPBE)}
	}
	return err
}

func (m *Model) weights(q *meanfield.Quadratic) []float64 {
	if q == nil {
		return nil
	}
	n, span := m.steps.dim, m.field.Span
	weights := make([]float64, dense.Triangle(n+1))
	dense.PackSum(weights, span.ProjectMatrix(q.Form))
	for i := range m.steps.width {
		weights[dense.Triangle(i)+i] /= 2
	}
	floats.ScaleTo(weights[dense.Triangle(n):][:m.steps.width], 2, span.Project(q.Slope))
	weights[len(weights)-1] = q.Constant
	return weights
}

// errors, mse, mean and covariance read the error of θ, in the coordinates of the span, from a lifted X̄ of order 2.
func (m *Model) errors(bar []float64) Errors {
	expected := func(weights []float64) float64 {
		if last := len(weights) - 1; last >= 0 {
			return max(0, kernel.Dot(weights[:last], bar)+weights[last])
		}
		return math.NaN()
	}
	return Errors{m.mse(bar), expected(m.truth.valueError), expected(m.truth.mspbe)}
}

// cancels reports whether E|x|² at step k is too small to stand out from the rounding of the noise, which adds up for
// as long as the system remembers. That needs tiny steps whose noise cancels, as it does around a cycle without chance.
func (m *Model) cancels(k int64, square float64) bool {
	const allowed, cancelled = 1e-7, 1e-4 // shares of the square, and of what it would be if the noise did not cancel
	memory, noise := min(float64(k), 1/max(m.gaps[2], 0)), m.steps.noise
	rounding := dense.Epsilon * memory * noise * (noise + math.Sqrt(max(0, square)))
	return memory > longestUnsplit && rounding > allowed*square && square*m.steps.size < cancelled*noise*noise
}

func (m *Model) mse(bar []float64) float64 { return max(0, dense.Trace(bar, m.steps.width)) }

func (m *Model) mean(bar []float64) []float64 {
	return bar[dense.Triangle(m.steps.dim):][:m.steps.width]
}

func (m *Model) covariance(bar []float64) blas64.General {
	c, mean := dense.New(m.steps.width, m.steps.width), m.mean(bar)
	dense.Unpack(c, bar)
	for i := range mean {
		row := dense.Row(c, i)
		for j := range mean {
			row[j] -= mean[i] * mean[j]
		}
		row[i] = max(0, row[i])
	}
	return c
}

// theta returns the θ that has a given error.
func (m *Model) theta(deviation []float64) []float64 {
	theta := m.FixedPoint()
	kernel.Axpy(1, m.field.Span.Expand(deviation), theta)
	return theta
}
