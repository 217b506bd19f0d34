package chain

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/parallel"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// Factors pay for themselves once iteration needs this many sweeps, and
	// then may have one more arc per arc of the chain for each sweepsPerFill.
	worthFactoring, sweepsPerFill = 120, 20
	// leastLeak keeps the rounding of a sum from swamping a solution.
	leastLeak = 1e-15
	// strip is the number of columns that one core takes through the factors at a time.
	strip = 128

	valueTolerance, valueRestart = 1e-13, 100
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
		clear(leaks[c.Nodes:])
		var err error
		s.factors, err = eliminate(ctx, c.out, leaks, (c.arcs+len(c.In))*c.sweeps/sweepsPerFill)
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

// Values returns the true value of each recurrent node under the system's
// target, or nil if an undiscounted episode may never end.
func (c *Chain) Values(ctx context.Context, s *markov.System) ([]float64, error) {
	graph, leak, rewards := c.targetFlow(s)
	in, ends := reverse(graph), make([]bool, c.Nodes)
	for v, rate := range leak {
		if rate > 0 {
			search(in, v, ends, nil)
		}
	}
	if slices.Contains(ends, false) {
		return nil, nil
	}
	graph = reverse(in)

	iterate := func() ([]float64, error) {
		return krylov.GMRES(krylov.NewSpace(c.Nodes, 0), func(dst, x []float64) error {
			for v, arcs := range graph {
				dst[v] = leak[v] * x[v]
				for j, end := range arcs.Ends {
					dst[v] += arcs.Weights[j] * (x[v] - x[end])
				}
			}
			return ctx.Err()
		}, nil, rewards, krylov.Goal{Tolerance: valueTolerance, Rounding: 4 * dense.Epsilon, Restart: valueRestart})
	}
	if c.sweeps < slowSweeps {
		if values, err := iterate(); err == nil {
			return values, nil
		}
	}
	f, err := eliminate(ctx, graph, slices.Clone(leak), mostFill)
	if err != nil {
		return iterate()
	}
	f.solveTransposed(rewards)
	return rewards, nil
}

// targetFlow returns the discounted chain of the target policy, and the expected rewards.
func (c *Chain) targetFlow(s *markov.System) (graph []Arcs, leak, rewards []float64) {
	t := s.Target
	graph, leak, rewards = make([]Arcs, c.Nodes), make([]float64, c.Nodes), make([]float64, c.Nodes)
	for i, e := range s.Edges {
		p := t.Ratios[i] * e.Probability
		rewards[e.From] += p * t.Rewards[i]
		if e.To >= c.Nodes || !c.Recurrent(e.From) {
			leak[e.From] += p
			continue
		}
		leak[e.From] += p * (1 - t.Discount)
		if rate := p * t.Discount; rate > 0 && e.To != e.From {
			graph[e.From].add(e.To, rate)
		}
	}
	return graph, leak, rewards
}
