package chain

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

const (
	// Factors pay for themselves once iteration needs this many sweeps, and
	// then may have one more arc per arc of the chain for each sweepsPerFill.
	worthFactoring, sweepsPerFill = 120, 20
	// leastLeak keeps the rounding of a sum from swamping a solution.
	leastLeak = 1e-15
	// strip is the number of columns that one core takes through the factors at a time.
	strip = 256
)

// A Solver approximates the inverse of (1 + leak) I − P'. On a slow chain it is
// exact for a nearby leak; on a fast one it divides by the diagonal.
type Solver struct {
	chain   *Chain
	leak    float64
	factors *factors
}

// Solver returns the Solver for a leak.
func (c *Chain) Solver(ctx context.Context, leak float64) (*Solver, error) {
	_, exponent := math.Frexp(max(leak, leastLeak))
	if s, ok := c.solvers[exponent]; ok {
		return s, nil
	}
	s := &Solver{chain: c, leak: math.Ldexp(1/math.Sqrt2, exponent)}
	if c.sweeps >= worthFactoring && !c.dense {
		leaks := slices.Repeat([]float64{s.leak}, len(c.In))
		for hub := c.Nodes; hub < len(leaks); hub++ {
			if leaks[hub] = 0; len(c.out[hub].Ends) == 0 {
				leaks[hub] = 1
			}
		}
		var err error
		s.factors, err = eliminate(ctx, c.out, leaks, c.order, (c.arcs+len(c.In))*c.sweeps/sweepsPerFill, mostWork)
		if c.dense = errors.Is(err, errTooDense); err != nil && !c.dense {
			return nil, err
		}
	}
	const mostKept = 4
	if len(c.solvers) == mostKept {
		clear(c.solvers)
	}
	c.solvers[exponent] = s
	return s, nil
}

// Idle reports whether s is so near the identity that it is not worth applying.
func (s *Solver) Idle() bool {
	return s.factors == nil && slices.Min(s.chain.Leave) > 0.5 && s.leak < 1
}

// Solve applies s to columns [from, to) of rows, which has a row for each vertex.
// The rows of hubs are workspace.
func (s *Solver) Solve(rows [][]float64, from, to int) {
	c := s.chain
	if s.factors == nil {
		for v, row := range rows[:c.Nodes] {
			floats.Scale(1/(c.Leave[v]+s.leak), row[from:to])
		}
		return
	}
	for _, row := range rows[c.Nodes:] {
		clear(row[from:to])
	}
	parallel.For(to-from, strip, func(first, last int) { s.factors.solve(rows, from+first, from+last) })
}

// Green returns the solution of ((1 + shift) I − P') x = b, less π / shift, for a unit b at each vertex: a column
// for each vertex, and a row for each node. The chain must have one closed class, and then the shift may be 0.
func (c *Chain) Green(shift float64) (blas64.General, error) {
	// Adding π 1' moves the eigenvalue of π from shift to 1 + shift, and leaves the others.
	a := dense.New(len(c.In), len(c.In))
	for v, arcs := range c.In {
		row := dense.Row(a, v)
		if row[v] = 1; v < c.Nodes {
			row[v] = shift + c.Leave[v]
			floats.AddConst(c.Pi[v], row[:c.Nodes])
		}
		for j, end := range arcs.Ends {
			row[end] -= arcs.Weights[j]
		}
	}
	green, err := dense.Inverse(a)
	for v, pi := range c.Pi {
		floats.AddConst(-pi/(1+shift), dense.Row(green, v))
	}
	return dense.Rows(green, 0, c.Nodes, green.Cols), err
}
