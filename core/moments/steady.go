package moments

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
)

// ErrUnstable is the error of asking for the steady state of a system that has none.
var ErrUnstable = errors.New("an unstable system has no steady state")

// Steady is the limit of the error θ − θ*. On a periodic chain it is the average over a period.
type Steady struct {
	MSE        float64
	Bias       []float64
	Covariance [][]float64
	// ValueError is the limit of Σ_s π_s E(φ_s·θ − V_s)². It is NaN if there is no target or no V.
	ValueError float64
}

// A limit is the lifted X̄ of order 2 at the recursion's fixed point.
type limit struct {
	bar  []float64
	size float64 // its trace, in the balanced units of the operator
}

// Steady returns the steady state.
func (m *Model) Steady(ctx context.Context) (*Steady, error) {
	limit, err := m.findLimit(ctx)
	if err != nil {
		return nil, err
	}
	covariance := m.covariance(limit.bar)
	steady := &Steady{MSE: m.mse(limit.bar), Bias: m.span.expand(m.mean(limit.bar)), ValueError: math.NaN()}
	if m.given.Target != nil {
		if steady.ValueError, err = m.valueError(ctx, m.theta(m.mean(limit.bar)), covariance); err != nil {
			return nil, fmt.Errorf("the true values: %w", err)
		}
	}
	steady.Covariance = m.span.expandMatrix(covariance)
	return steady, nil
}

// findLimit solves for q at m = π, and then for Q at both.
func (m *Model) findLimit(ctx context.Context) (*limit, error) {
	if m.limit != nil {
		return m.limit, nil
	}
	if gap, err := m.gap(ctx, 2); err != nil {
		return nil, err
	} else if gap <= 0 {
		return nil, ErrUnstable
	}
	m.report("steady state", 0)
	known := make([]float64, m.chain.Nodes+1)
	known[0] = 1
	for order := 1; order <= 2; order++ {
		var err error
		if known, err = m.extendLimit(ctx, order, known); err != nil {
			return nil, fmt.Errorf("the steady state: %w", err)
		}
	}
	lifted := m.operator(shape{order: 2, lifted: true})
	m.limit = &limit{m.steps.restore(lifted.bar(known), 2), dense.Trace(known, m.steps.dim)}
	lifted.space.Put(known)
	return m.limit, nil
}

// extendLimit returns the lifted fixed point of an order from that of the order
// below. The lower one is the tail of each block of the higher.
func (m *Model) extendLimit(ctx context.Context, order int, known []float64) ([]float64, error) {
	op, lifted := m.operator(shape{order: order}), m.operator(shape{order: order, lifted: true})
	tail := lifted.width - op.width
	x, image, source := lifted.space.Zero(), lifted.space.Get(), op.space.Get()
	defer op.space.Put(source)
	for block := range op.nodes + 1 {
		copy(x[block*lifted.width+op.width:], known[block*tail:][:tail])
	}
	lifted.unit = 1
	lifted.apply(image, x, 0)
	for block := range op.nodes + 1 {
		copy(source[block*op.width:][:op.width], image[block*lifted.width:])
	}
	lifted.space.Put(image)

	solution, err := choose(ctx, op, denseOrder,
		func(context.Context) ([]float64, error) { return op.denseFixedPoint(source) },
		func(ctx context.Context) ([]float64, error) {
			r, err := op.resolvent(ctx, 0)
			if err != nil {
				return nil, err
			}
			return r.solve(ctx, nil, source, solveTolerance)
		})
	if err != nil {
		return nil, err
	}
	for block := range op.nodes + 1 {
		copy(x[block*lifted.width:], solution[block*op.width:][:op.width])
	}
	op.space.Put(solution)
	return x, nil
}

// mse, mean and covariance read the error of θ, in the coordinates of the span, from a lifted X̄ of order 2.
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
	kernel.Axpy(1, m.span.expand(deviation), theta)
	return theta
}

func (m *Model) valueError(ctx context.Context, theta []float64, covariance blas64.General) (float64, error) {
	values, err := m.givenChain.Values(ctx, m.given)
	if values == nil {
		return math.NaN(), err
	}
	features := kernel.Matrix(len(m.given.Vectors)/m.given.Width, covariance.Rows, m.span.project(m.given.Vectors))
	spread, sum := dense.Product(blas.NoTrans, blas.NoTrans, features, covariance), 0.0
	for s, i := range m.given.Target.Features {
		miss := kernel.Dot(m.given.Vector(i), theta) - values[s]
		sum += m.givenChain.Pi[s] * (miss*miss + kernel.Dot(dense.Row(features, i), dense.Row(spread, i)))
	}
	return max(0, sum), nil
}
