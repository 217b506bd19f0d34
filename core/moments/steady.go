package moments

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// ErrUnstable is the error of asking for the steady state of a system that has none.
var ErrUnstable = errors.New("an unstable system has no steady state")

// Steady is the limit of the error θ − θ*. On a periodic chain it is the average over
// a period, and under a plan that counts episodes it is the limit at their ends.
type Steady struct {
	Errors
	Bias       []float64
	Covariance [][]float64
	// AverageCovariance is the limit of k times the covariance of the mean of k values
	// of θ. It is nil unless the plan asks for averages and the chain has one closed class.
	AverageCovariance [][]float64
	// Unsure says that rounding has spoiled the limit. Its errors are then NaN, and it has no other figure.
	Unsure bool
}

// A limit is the lifted second moments at the recursion's fixed point.
type limit struct {
	moments []float64 // unsplit; kept only if the plan needs more than their sum
	bar     []float64 // in the units of the description
	size    float64   // its trace, in the balanced units of the operator
}

// Steady returns the steady state.
func (m *Model) Steady(ctx context.Context) (*Steady, error) {
	limit, err := m.findLimit(ctx)
	if err == nil {
		err = m.findTruth(ctx)
	}
	if err != nil {
		return nil, err
	}
	if nan := math.NaN(); m.cancels(MaxStep, limit.size) {
		return &Steady{Errors: Errors{nan, nan, nan}, Unsure: true}, nil
	}
	op, seen, bar := m.operator(shape{order: 2, lifted: true, unsplit: true}), limit.moments, limit.bar
	if m.settings.Plan.Episodes {
		seen = op.arrivals(seen)
		floats.Scale(1/seen[op.width-1], seen)
		bar = m.steps.restore(op.bar(seen), 2)
	}
	span := m.field.Span
	steady := &Steady{Errors: m.errors(bar), Bias: span.Expand(m.mean(bar)), Covariance: span.ExpandMatrix(m.covariance(bar))}
	if m.settings.Plan.Averaged && m.chain.Closed == 1 {
		sum, err := m.sumOfCovariances(ctx, op, seen)
		if err != nil {
			return nil, err
		}
		steady.AverageCovariance = span.ExpandMatrix(sum)
	}
	return steady, nil
}

// findLimit solves for q at m = π, and then for Q at both.
func (m *Model) findLimit(ctx context.Context) (*limit, error) {
	if m.limit != nil {
		return m.limit, nil
	}
	if _, err := m.gap(ctx, 2); err != nil {
		return nil, err
	} else if !m.stable {
		return nil, ErrUnstable
	}
	known := make([]float64, m.chain.Nodes+1)
	known[0] = 1
	for order := 1; order <= 2; order++ {
		var err error
		if known, err = m.operator(shape{order: order}).extend(ctx, known, nil); err != nil {
			return nil, m.giveUpLongRun(err)
		}
	}
	lifted := m.operator(shape{order: 2, lifted: true})
	m.limit = &limit{bar: m.steps.restore(lifted.bar(known), 2), size: dense.Trace(known, m.steps.dim)}
	if plan := m.settings.Plan; plan.Episodes || plan.Averaged {
		lifted.join(known)
		m.limit.moments = known
	} else {
		lifted.space.Put(known)
	}
	return m.limit, nil
}

// extend returns the lifted solution of x = T x + source, given that of the order below, which
// is the tail of each block. Source is lifted too, or nil for zero.
func (op *operator) extend(ctx context.Context, known, source []float64) ([]float64, error) {
	lifted := op.model.operator(shape{op.order, true, op.unsplit, op.episode})
	tail := lifted.width - op.width
	x, image, rhs := lifted.space.Zero(), lifted.space.Get(), op.space.Get()
	defer op.space.Put(rhs)
	for block := range op.nodes + 1 {
		copy(x[block*lifted.width+op.width:], known[block*tail:][:tail])
	}
	lifted.unit = 1
	lifted.apply(image, x, 0)
	kernel.Axpy(1, source, image)
	for block := range op.nodes + 1 {
		copy(rhs[block*op.width:][:op.width], image[block*lifted.width:])
	}
	lifted.space.Put(image)
	solution, err := op.solveAtOne(ctx, rhs)
	if err != nil {
		return nil, err
	}
	for block := range op.nodes + 1 {
		copy(x[block*lifted.width:], solution[block*op.width:][:op.width])
	}
	op.space.Put(solution)
	return x, nil
}

// sumOfCovariances returns Σ Cov(θ_k, θ_0) over all k, before and after 0, given the steady moments
// at the times that count. For each entry j, the first moments E[(x, 1) (θ_j − μ_j) 1(s)] move by T,
// and their sum over time is one solve. Its mass is zero in total, and solves Poisson's equation.
func (m *Model) sumOfCovariances(ctx context.Context, op *operator, seen []float64) (blas64.General, error) {
	d, n, poisson := m.steps.width, m.steps.dim, m.chain.Poisson()
	first, unsplit := m.operator(shape{order: 1, lifted: true}), m.operator(shape{order: 1, lifted: true, unsplit: true})
	sum, mean := dense.New(d, d), m.mean(seen)
	for j := range d {
		start := make([]float64, first.space.Length)
		op.addColumn(start, 1, seen, j)
		op.addColumn(start, -mean[j], seen, n)
		now := slices.Clone(start[:d])
		mass := append(first.tails(start, 0), make([]float64, len(m.chain.In)-op.nodes)...)
		if err := poisson.Forward(ctx, kernel.Matrix(len(mass)-1, 1, mass[1:])); err != nil {
			return sum, err
		}
		kernel.Axpy(-floats.Sum(mass[1:op.nodes+1]), m.chain.Pi, mass[1:])
		mass[0] = 0
		first.split(start)
		ever, err := m.operator(shape{order: 1}).extend(ctx, mass, start)
		if err != nil {
			return sum, err
		}
		if m.settings.Plan.Episodes {
			first.join(ever)
			ever = unsplit.arrivals(ever)
			kernel.Axpy(1, now, ever)
		}
		for i := range d {
			half := (ever[i] - mean[i]*ever[n] - now[i]/2) * m.steps.units[i] * m.steps.units[j]
			dense.Row(sum, i)[j] += half
			dense.Row(sum, j)[i] += half
		}
	}
	for i := range d {
		dense.Row(sum, i)[i] = max(0, dense.Row(sum, i)[i])
	}
	return sum, nil
}
