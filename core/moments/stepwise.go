package moments

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// The recursion itself needs two sets of unsplit moments and knows nothing of eigenvalues. So it
// serves every plan: step sizes may change at each step, and a sum of θ can be carried beside it.

// stepwise visits the lifted X̄ at each of the targets, which increase, and with it that of
// the average of θ, or nil. Moments that are infinite or have overflowed are NaN.
func (m *Model) stepwise(ctx context.Context, order int, targets []int64, visit func(i int, bar, average []float64)) (err error) {
	plan, op := m.settings.Plan, m.operator(shape{order: order, lifted: true, unsplit: true})
	op.unit = 1
	x, advance := op.start(), m.step
	if plan.Episodes {
		advance = m.newEpisodes().advance
	}
	var sum *runningSum
	for k, i, last := int64(0), 0, targets[len(targets)-1]; ; k++ {
		if plan.Averaged && order == 2 && k >= plan.AverageFrom {
			sum = sum.add(op, x)
		}
		lost := !dense.Finite(op.bar(x)...)
		for ; i < len(targets) && (targets[i] == k || lost); i++ {
			bar, average := slices.Clone(op.bar(x)), sum.average()
			if lost {
				if floats.AddConst(math.NaN(), bar); plan.Averaged && targets[i] >= plan.AverageFrom {
					average = bar
				}
			}
			visit(i, bar, average)
		}
		if i == len(targets) {
			op.space.Put(x)
			return nil
		}
		if k > MaxStepwise {
			return fmt.Errorf("%w: step %d is out of reach", ErrNoConvergence, last)
		}
		m.report("trajectory", float64(k)/float64(last))
		m.steps.schedule(plan, k)
		x, err = advance(ctx, order, x)
		for j := 0; err == nil && sum != nil && j < len(sum.with); j++ {
			sum.with[j], err = advance(ctx, 1, sum.with[j])
		}
		if err != nil {
			return err
		}
	}
}

// step takes over lifted, unsplit moments, and returns them a step later.
func (m *Model) step(ctx context.Context, order int, x []float64) ([]float64, error) {
	op := m.operator(shape{order: order, lifted: true, unsplit: true})
	next := op.space.Get()
	op.unit = 1
	op.apply(next, x, 1)
	op.space.Put(x)
	return next, ctx.Err()
}

// A runningSum holds what the moments of y = Σ θ need. Since y stands still during a step,
// each E[(x, 1) y_j 1(s)] moves as first moments do, and E[y y'] is needed only in total.
type runningSum struct {
	with   [][]float64 // for each entry of y
	square []float64   // lifted and packed, as X̄ is
	count  float64
	dim    int
}

// add returns the sum with the θ of second moments x added. The receiver may be nil.
func (r *runningSum) add(op *operator, x []float64) *runningSum {
	d, n := op.steps.width, op.dim
	if r == nil {
		r = &runningSum{square: make([]float64, op.width), dim: n}
		for range d {
			r.with = append(r.with, make([]float64, (op.nodes+1)*n))
		}
	}
	for i := range d {
		for j := range i + 1 {
			r.square[dense.Triangle(i)+j] += r.with[i][j] + r.with[j][i] + x[dense.Triangle(i)+j]
		}
	}
	for j, with := range r.with {
		op.addColumn(with, 1, x, j)
		r.square[dense.Triangle(n-1)+j] = with[n-1]
	}
	r.count++
	return r
}

// average returns the lifted second moment of y / count, or nil for a nil sum.
func (r *runningSum) average() []float64 {
	if r == nil {
		return nil
	}
	bar := floats.ScaleTo(make([]float64, len(r.square)), 1/(r.count*r.count), r.square)
	floats.Scale(r.count, bar[dense.Triangle(r.dim-1):])
	return bar
}

// addColumn adds scale times column j of each block of second moments to first moments.
func (op *operator) addColumn(dst []float64, scale float64, x []float64, j int) {
	for block := range op.nodes + 1 {
		dense.AddColumn(dst[block*op.dim:][:op.dim], scale, x[block*op.width:], j)
	}
}

// Write T = T_in + T_end, by whether an edge ends the episode. An episode takes X to
// T_end Y, where Y = (I − T_in)⁻¹ X sums its steps.
type episodes struct {
	*Model
	mass    *chain.Flow
	checked int // the version of the steps for which T_in is known to contract
}

func (m *Model) newEpisodes() *episodes {
	s := m.steps.system
	e := &episodes{Model: m, mass: m.chain.Flow(s, func(_ int, e *markov.Edge) (weight, leak float64) {
		if s.Ends(e) {
			return 0, e.Probability
		}
		return e.Probability, 0
	})}
	if m.stable {
		e.checked = m.steps.version
	}
	return e
}

// advance is like [Model.step] for an episode.
func (e *episodes) advance(ctx context.Context, order int, x []float64) ([]float64, error) {
	if e.checked != e.steps.version {
		pole, err := e.operator(shape{order: 2, unsplit: true, episode: true}).signedPole(ctx, 0, aids{})
		if err != nil || !(pole > 0) {
			floats.AddConst(math.NaN(), x)
			return x, err
		}
		e.checked = e.steps.version
	}
	op := e.operator(shape{order: order, lifted: true, unsplit: true})
	visits := op.tails(x, 0)
	mass := kernel.Matrix(len(e.chain.In), 1, append(slices.Clone(visits[1:]), make([]float64, len(e.chain.In)-op.nodes)...))
	if err := e.mass.Forward(ctx, mass); err != nil {
		return x, err
	}
	copy(visits[1:], mass.Data)
	for o := 1; o <= order; o++ {
		longer, err := e.operator(shape{order: o, unsplit: true, episode: true}).extend(ctx, visits, op.tails(x, o))
		if err != nil {
			return x, err
		}
		defer e.operator(shape{order: o, lifted: true}).space.Put(longer)
		visits = longer
	}
	copy(x, op.arrivals(visits))
	return x, ctx.Err()
}

// arrivals returns T_end x, for lifted and unsplit moments.
func (op *operator) arrivals(x []float64) []float64 {
	all, inside := make([]float64, len(x)), op.space.Get()
	defer op.space.Put(inside)
	op.unit = 1
	op.apply(all, x, 0)
	op.model.operator(shape{op.order, true, true, true}).apply(inside, x, 0)
	floats.Sub(all, inside)
	return all
}

// tails returns the lifted moments of a lower order, which are the end of each block of x.
func (op *operator) tails(x []float64, order int) (tails []float64) {
	length := []int{1, op.dim, op.width}[order]
	for block := range slices.Chunk(x, op.width) {
		tails = append(tails, block[op.width-length:]...)
	}
	return tails
}
