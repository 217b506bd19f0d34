package chain

import (
	"context"
	"errors"
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

// Squaring the dense matrix is the faster way up to the first of these numbers of nodes,
// and a last resort up to the second.
const denseNodes, mostDenseNodes = 200, 2500

// DecayTolerance is the error that Decay may have on a large chain.
const DecayTolerance = 1e-9

// Decay returns the largest modulus among the chain's eigenvalues inside the unit circle, or NaN if too many crowd it.
func (c *Chain) Decay(ctx context.Context) (float64, error) {
	if c.decay == nil {
		modulus, err := radius(ctx, c.Nodes, c.Period, mostWork/(c.arcs+len(c.In)), c.deflated())
		if errors.Is(err, krylov.ErrNoConvergence) {
			modulus = math.NaN()
		} else if err != nil {
			return 0, err
		}
		c.decay = new(clamp(modulus))
	}
	return *c.decay, nil
}

// MixingRate returns the second largest modulus among all the chain's eigenvalues, or NaN.
func (c *Chain) MixingRate(ctx context.Context) (float64, error) {
	if c.Period > 1 || c.Closed > 1 {
		return 1, nil
	}
	return c.Decay(ctx)
}

// radius returns the spectral radius of a map of n numbers, within a budget of applications.
func radius(ctx context.Context, n, period, budget int, step func(dst, x []float64)) (float64, error) {
	if n > denseNodes {
		if n <= mostDenseNodes {
			budget = min(budget, n*n/8) // about what squaring would cost
		}
		apply := func(dst, x []float64) error { step(dst, x); return ctx.Err() }
		modulus, err := krylov.Radius(krylov.NewSpace(n, 0), apply, krylov.RadiusSearch{Period: period, Tolerance: DecayTolerance, Budget: budget})
		if !errors.Is(err, krylov.ErrNoConvergence) || n > mostDenseNodes {
			return modulus, err
		}
	}
	gap, err := dense.Gap(ctx, dense.Affine(-1, 1, dense.Form(n, step)), dense.Epsilon, false)
	return 1 - gap, err
}

// clamp takes rounding off both ends of the range of a modulus.
func clamp(modulus float64) float64 {
	if modulus < 64*dense.Epsilon {
		return 0
	}
	return min(modulus, 1)
}

// deflated returns the chain's step without its eigenvalues on the unit circle. It
// leaves out the arcs between classes, which changes no eigenvalue, and scales by √π,
// which makes a reversible chain symmetric. Both keep the eigenvalues well conditioned.
func (c *Chain) deflated() func(dst, x []float64) {
	const leastShare = 1e-280
	in := withinClasses(c.In, c.class, c.loops)
	scale, group, share := make([]float64, c.Nodes), make([]int, c.Nodes), make([]float64, c.Nodes)
	groups := map[[2]int]int{}
	for v, pi := range c.Pi {
		if scale[v] = 1; c.Recurrent(v) {
			scale[v] = math.Sqrt(max(pi, leastShare))
		}
		key := [2]int{c.class[v], c.Phase[v]}
		if _, ok := groups[key]; !ok {
			groups[key] = len(groups)
		}
		group[v] = groups[key]
		share[group[v]] += pi
	}
	mass, sums := make([]float64, len(in)), make([]float64, len(groups))
	return func(dst, x []float64) {
		for v, s := range scale {
			mass[v] = s * x[v]
		}
		for hub := c.Nodes; hub < len(in); hub++ {
			mass[hub] = in[hub].dot(mass)
		}
		clear(sums)
		for v := range dst {
			dst[v] = in[v].dot(mass)
			sums[group[v]] += dst[v]
		}
		for v, pi := range c.Pi {
			if pi > 0 {
				dst[v] -= pi / share[group[v]] * sums[group[v]]
			}
			dst[v] /= scale[v]
		}
	}
}

// withinClasses returns the arcs into each vertex from its own class, its loop included.
func withinClasses(all []Arcs, class []int, loops []float64) []Arcs {
	in := make([]Arcs, len(all))
	for v, arcs := range all {
		in[v] = Arcs{make([]int32, 0, len(arcs.Ends)+1), make([]float64, 0, len(arcs.Ends)+1)}
		for j, end := range arcs.Ends {
			if class[end] == class[v] {
				in[v].add(int(end), arcs.Weights[j])
			}
		}
		if loops[v] > 0 {
			in[v].add(v, loops[v])
		}
	}
	return in
}
