package chain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/markov"
)

const (
	// GMRES takes as many columns at once as make a vector of about flowLength numbers.
	flowLength, flowRestart, flowTolerance = 1 << 15, 60, 1e-13
)

// A Flow is a matrix W of weights on a chain's arcs, such as discounted probabilities.
// It solves linear systems in I − W, with a row for each vertex and any number of columns.
type Flow struct {
	in, out []Arcs    // without loops
	leak    []float64 // 1 − Σ_t W_st, given and not computed, so that it may be tiny or exactly 0
	loops   []float64
	fast    bool // whether iteration is likely to beat elimination
	order   []int
	factors *factors
}

// Flow returns the weights that a function gives the edges of s, each with its share of
// the leak. A hub passes on all that enters it.
func (c *Chain) Flow(s *markov.System, weigh func(i int, e *markov.Edge) (weight, leak float64)) *Flow {
	graph, leak, loops := make([]Arcs, len(c.out)), make([]float64, len(c.out)), make([]float64, len(c.out))
	copy(graph[c.Nodes:], c.out[c.Nodes:])
	for i := range s.Edges {
		e := &s.Edges[i]
		weight, lost := weigh(i, e)
		if leak[e.From] += lost; e.To == e.From {
			loops[e.From] += weight
		} else if weight > 0 {
			graph[e.From].add(e.To, weight)
		}
	}
	return c.newFlow(graph, leak, loops)
}

// Poisson returns the chain stopped on entering its likeliest node. For a chain with one closed
// class that solves Poisson's equation, whose own matrix is singular, up to a constant.
func (c *Chain) Poisson() *Flow { return c.stoppedAt(floats.MaxIdx(c.Pi)) }

func (c *Chain) stoppedAt(pin int) *Flow {
	in, leak := slices.Clone(c.In), make([]float64, len(c.In))
	for j, from := range in[pin].Ends {
		leak[from] = in[pin].Weights[j]
	}
	in[pin], leak[pin] = Arcs{}, max(0, 1-c.Leave[pin])
	return c.newFlow(reverse(in), leak, nil)
}

func (c *Chain) newFlow(graph []Arcs, leak, loops []float64) *Flow {
	in := reverse(graph)
	return &Flow{in: in, out: reverse(in), leak: leak, loops: loops, order: c.order, fast: c.sweeps < worthFactoring || c.dense || c.crowded()}
}

// Trapped marks the vertices that lead to one from which no leak can be reached.
func (f *Flow) Trapped() []bool {
	drains, trapped := make([]bool, len(f.in)), make([]bool, len(f.in))
	for v, rate := range f.leak {
		if rate > 0 {
			search(f.in, v, drains, nil)
		}
	}
	for v, yes := range drains {
		if !yes {
			search(f.in, v, trapped, nil)
		}
	}
	return trapped
}

// Forward overwrites B with the solution of X_t = B_t + Σ_s W_st X_s: all that arrives at each vertex.
func (f *Flow) Forward(ctx context.Context, b blas64.General) error {
	return f.solve(ctx, b, f.in, (*factors).solve)
}

// Backward overwrites B with the solution of X_s = B_s + Σ_t W_st X_t: all that lies ahead of each vertex.
func (f *Flow) Backward(ctx context.Context, b blas64.General) error {
	return f.solve(ctx, b, f.out, (*factors).solveTransposed)
}

func (f *Flow) solve(ctx context.Context, b blas64.General, arcs []Arcs, direct func(*factors, [][]float64, int, int)) (err error) {
	rows := make([][]float64, b.Rows)
	for v := range rows {
		rows[v] = dense.Row(b, v)
	}
	for from, each := 0, max(1, flowLength/b.Rows); from < b.Cols; from += each {
		to := min(from+each, b.Cols)
		if f.fast {
			if err = f.iterate(ctx, rows, from, to, arcs); err == nil {
				continue
			} else if !errors.Is(err, krylov.ErrNoConvergence) {
				return err
			}
		}
		if f.fast = false; f.factors == nil {
			if f.factors, err = eliminate(ctx, f.out, slices.Clone(f.leak), f.order, mostFill, mostWork); err != nil {
				return fmt.Errorf("%w: %w", krylov.ErrNoConvergence, err)
			}
		}
		direct(f.factors, rows, from, to)
	}
	return nil
}

// iterate solves for columns [from, to) as one long vector, so that each arc is read once for all of them.
func (f *Flow) iterate(ctx context.Context, b [][]float64, from, to int, arcs []Arcs) error {
	width := to - from
	space, rows, diagonal := krylov.NewSpace(len(b)*width, 0), make([][]float64, len(b)), make([]float64, len(b))
	rhs, scales := space.Get(), make([]float64, width)
	for v, row := range b {
		diagonal[v] = f.leak[v] + floats.Sum(f.out[v].Weights)
		for j, entry := range floats.ScaleTo(rhs[v*width:][:width], 1/diagonal[v], row[from:to]) {
			scales[j] = max(scales[j], math.Abs(entry), 1e-300)
		}
	}
	for row := range slices.Chunk(rhs, width) {
		floats.Div(row, scales)
	}
	x, err := krylov.GMRES(space, func(dst, x []float64) error {
		for v := range rows {
			rows[v] = x[v*width:][:width]
		}
		clear(dst)
		for v, row := range rows {
			sum := dst[v*width:][:width]
			arcs[v].Gather(sum, rows, 0)
			floats.AddScaledTo(sum, row, -1/diagonal[v], sum)
		}
		return ctx.Err()
	}, rhs, krylov.Goal{Tolerance: flowTolerance, Rounding: 4 * dense.Epsilon, Restart: flowRestart})
	for v := 0; v < len(b) && err == nil; v++ {
		floats.MulTo(b[v][from:to], x[v*width:][:width], scales)
	}
	return err
}

// cycles returns the arcs into each vertex that lie on a cycle, its loop included.
func (f *Flow) cycles() (in []Arcs, some bool) {
	class, _ := classes(f.in, f.out)
	in = withinClasses(f.in, class, f.loops)
	return in, slices.ContainsFunc(in, func(a Arcs) bool { return len(a.Ends) > 0 })
}

// Acyclic reports whether no cycle has a positive weight on all its arcs.
func (f *Flow) Acyclic() bool {
	_, some := f.cycles()
	return !some
}

// Radius returns the spectral radius of W.
func (f *Flow) Radius(ctx context.Context) (float64, error) {
	in, some := f.cycles()
	if !some {
		return 0, nil
	}
	if !f.fast {
		return nodaRadius(ctx, in)
	}
	// The radius is an eigenvalue, so a shift leaves it the only one of its modulus.
	shift := 0.0
	for _, arcs := range in {
		shift += floats.Sum(arcs.Weights) / float64(4*len(in))
	}
	shifted, err := radius(ctx, len(in), 1, mostWork/(8*len(in)), func(dst, x []float64) {
		for v, arcs := range in {
			dst[v] = shift*x[v] + arcs.dot(x)
		}
	})
	return shifted - shift, err
}

// nodaRadius is Noda's inverse iteration. For a positive x the radius is at most the largest
// (W x)_v / x_v, and solving at that shift lowers the bound, in the end quadratically. Each
// round rescales W so that x is all ones, which lets it span more than the range of a float64.
func nodaRadius(ctx context.Context, graph []Arcs) (float64, error) {
	const rounds, tolerance = 1000, 1e-12
	last := math.Inf(1)
	for range rounds {
		open, sums, leak, x := make([]Arcs, len(graph)), make([]float64, len(graph)), make([]float64, len(graph)), slices.Repeat([]float64{1}, len(graph))
		for v, arcs := range graph {
			for j, end := range arcs.Ends {
				if sums[v] += arcs.Weights[j]; int(end) != v {
					open[v].add(int(end), arcs.Weights[j])
				}
			}
		}
		bound := floats.Max(sums)
		if last-bound <= tolerance*bound {
			return bound, nil
		}
		for v, sum := range sums {
			leak[v] = bound - sum + dense.Epsilon*bound
		}
		f, err := eliminate(ctx, open, leak, nil, mostFill, mostWork)
		if err != nil {
			return 0, err
		}
		f.solveTransposed(slices.Collect(slices.Chunk(x, 1)), 0, 1)
		for v, arcs := range graph {
			for j, end := range arcs.Ends {
				arcs.Weights[j] *= x[end] / x[v]
			}
		}
		last = bound
	}
	return 0, krylov.ErrNoConvergence
}
