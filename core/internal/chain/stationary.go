package chain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// Up to this many vertices, elimination costs next to nothing.
	fewVertices = 64
	// A chain that quickSweeps do not settle is slow, and is counted as needing slowSweeps.
	quickSweeps, slowSweeps = 400, 4000
	// A short turn of elimination has this much work. Sweeps do several times as much in the same time.
	briefWork, workPerArc, turnRatio = 100_000_000, 500, 10
	// Every so many sweeps, their pace shows whether they can end in time.
	paceSweeps = 200
	// Sweeps end when two different starts agree to this share at every vertex.
	settled = 1e-14
	// laziness is the share that stays put in a sweep, so that a periodic chain settles too.
	laziness = 0.25
)

// findPi iterates on a chain that mixes fast, where elimination would link
// every pair of states, and eliminates on any other.
func (c *Chain) findPi(ctx context.Context, start []float64) error {
	if c.Closed == 1 && len(c.In) > fewVertices && c.iteratePi(ctx, quickSweeps) {
		return nil
	}
	if c.sweeps = slowSweeps; c.Closed == 1 && c.crowded() && c.solvePi(ctx) {
		return nil
	}
	// Either way may take long, so each has a short turn before a full one.
	for _, work := range []int{min(briefWork+workPerArc*c.arcs, mostWork), mostWork} {
		f, err := eliminate(ctx, c.out, make([]float64, len(c.out)), nil, mostFill, work)
		if c.dense = err != nil; err == nil {
			c.Pi, c.order = c.balance(f, start), f.order
			return nil
		}
		if !errors.Is(err, errTooDense) {
			return err
		}
		if c.Closed == 1 && c.iteratePi(ctx, min(turnRatio*work, mostWork)/c.arcs) {
			return nil
		}
	}
	return errors.Join(ctx.Err(), fmt.Errorf("%w: the chain mixes too slowly for its size", krylov.ErrNoConvergence))
}

// crowded reports whether vertices have so many arcs that elimination is slow, and GMRES likely fast.
func (c *Chain) crowded() bool { return c.arcs > 32*len(c.In) }

// solvePi counts by GMRES the visits to each vertex between two to a popular one. Its error is
// a share of the largest count, so it reports failure if some count is tiny beside that.
func (c *Chain) solvePi(ctx context.Context) bool {
	const leastShare = 1e-6
	pin, visits := -1, dense.New(len(c.In), 1)
	for v, arcs := range c.In {
		if c.Recurrent(v) && (pin < 0 || floats.Sum(arcs.Weights) > floats.Sum(c.In[pin].Weights)) {
			pin = v
		}
	}
	f := c.stoppedAt(pin)
	if visits.Data[pin] = 1; f.iterate(ctx, slices.Collect(slices.Chunk(visits.Data, 1)), 0, 1, f.in) != nil {
		return false
	}
	pi, least := visits.Data[:c.Nodes], leastShare*floats.Max(visits.Data)
	for v := range pi {
		if !c.Recurrent(v) {
			pi[v] = 0
		} else if pi[v] < least {
			return false
		}
	}
	c.Pi = floats.ScaleTo(pi, 1/floats.Sum(pi), pi)
	return true
}

// iteratePi follows the flow out of each vertex, which a vertex's loop does not slow
// down. Two starts have to meet, for one alone may only be moving slowly.
func (c *Chain) iteratePi(ctx context.Context, mostSweeps int) bool {
	flow, other, next := make([]float64, len(c.In)), krylov.NewSpace(len(c.In), 0).Random(), make([]float64, len(c.In))
	for v := range flow {
		if flow[v], other[v] = 1, math.Abs(other[v]); !c.Recurrent(v) {
			flow[v], other[v] = 0, 0
		} else if c.Leave[v] == 0 {
			return false
		}
	}
	mass := make([]float64, len(flow))
	sweep := func(flow []float64) {
		for v, leave := range c.Leave {
			if leave > 0 {
				mass[v] = flow[v] / leave
			}
		}
		for v, arcs := range c.In {
			next[v] = laziness*flow[v] + (1-laziness)*arcs.dot(mass)
		}
		floats.ScaleTo(flow, 1/floats.Sum(next), next)
	}
	before := math.Inf(1)
	for sweeps := 1; sweeps <= mostSweeps && ctx.Err() == nil; sweeps++ {
		if sweeps%paceSweeps == 0 {
			apart := floats.Distance(flow, other, 1)
			if apart > math.Sqrt(settled) && apart*math.Pow(apart/before, float64(mostSweeps-sweeps)/paceSweeps) > settled {
				return false
			}
			before = apart
		}
		sweep(other)
		sweep(flow)
		if floats.EqualFunc(flow, other, func(a, b float64) bool { return math.Abs(a-b) <= settled*a }) {
			sweep(flow)
			c.Pi, c.sweeps = mass[:c.Nodes], sweeps
			floats.Scale(1/floats.Sum(c.Pi), c.Pi)
			return true
		}
	}
	return false
}

// balance returns the stationary law of each closed class, weighted by the chance of entering it.
func (c *Chain) balance(f *factors, start []float64) []float64 {
	entered, x := make([]float64, len(c.In)), make([]float64, len(c.In))
	copy(entered, start)
	for _, k := range f.order {
		entered[k] += f.earlier[k].dot(entered)
	}
	weight, total := make([]float64, len(c.closed)), make([]float64, len(c.closed))
	for _, k := range slices.Backward(f.order) {
		if f.pivots[k] == 0 {
			x[k], weight[c.class[k]] = 1, entered[k]
		} else if x[k] = f.later[k].dot(x) / f.pivots[k]; x[k] > 1e10 {
			c.shrink(x, k)
		}
	}
	for v, share := range x[:c.Nodes] {
		total[c.class[v]] += share
	}
	for v := range c.Nodes {
		if c.Recurrent(v) {
			x[v] *= weight[c.class[v]] / total[c.class[v]]
		}
	}
	floats.Scale(1/floats.Sum(x[:c.Nodes]), x)
	return x[:c.Nodes]
}

// shrink rescales the class of k to make x[k] 1, since a law may span more than the range of a float64.
func (c *Chain) shrink(x []float64, k int) {
	by := x[k]
	for v := range x {
		if c.class[v] == c.class[k] {
			x[v] /= by
		}
	}
}
