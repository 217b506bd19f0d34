package moments

import (
	"context"
	"fmt"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// A table of S states has S³/2 second moments, but a step changes them only by the vector z of each term
// (increment.go), and there are a few S² numbers in all the z. Between steps the chain alone moves the moments. So
// with G the chain's Green's function at the shift, and X⁰ what the chain alone makes of the right side,
//
//	X_s = π_s X̄ + X⁰_s + Σ_e G(s, end of e) p_e (u_e z_e' + z_e u_e')
//
// and it is enough to solve for X̄ and the z. A product with a sparse v needs no X_s to be formed.

// Past the largest stable step GMRES can crawl on for many cycles. Before it, it takes one or two.
const mostReducedCycles = 5

// G takes no account of the steps, so the z have to cancel what it adds up while the weights have long moved on. The error
// of a solution grows as the square of that lag, the chain's time over the fastest weight's. At this one it is about 1e-8.
const mostLag = 100

// reducible reports whether, for a table, those unknowns are far fewer than the moments, and pairs of terms no more.
func (m *Model) reducible(s *markov.System) bool {
	const saving = 4
	terms, moments := countTerms(s), s.Nodes()*dense.Triangle(s.Dim())
	return len(s.Shared) == 0 && m.chain.Closed == 1 && terms*max(saving*s.Dim(), terms) < moments
}

// A reduced vector holds X̄, and then the part of each z that comes from R, laid out as steps.sent is.
type reduced struct {
	*resolvent
	green blas64.General // for each node and each vertex
	ends  []int          // the vertex that each row of steps.sent enters
}

// reduce returns the reduced equations, or nil if the whole ones are to be solved. A large table has no room for that.
func (r *resolvent) reduce() (*reduced, error) {
	op := r.op
	if op.shape != (shape{order: 2}) || !op.steps.tabular || !op.model.reducible(op.steps.system) {
		return nil, nil
	}
	green, err := op.chain.Green(r.shift)
	fastest := 0.0
	for _, value := range r.average.Values {
		fastest = max(fastest, cmplx.Abs(value))
	}
	if err != nil || !(fastest*lapack64.Lange(lapack.MaxColumnSum, green, make([]float64, green.Cols)) <= mostLag) {
		if op.model.large {
			return nil, errElsewhere
		}
		return nil, nil
	}
	system := &reduced{resolvent: r, green: green}
	for vertex, last := range op.steps.firstInto[1:] {
		system.ends = append(system.ends, slices.Repeat([]int{vertex}, last-len(system.ends))...)
	}
	return system, nil
}

// solve is like [resolvent.solve].
func (r reduced) solve(ctx context.Context, b []float64, goal krylov.Goal) ([]float64, error) {
	op, t, x := r.op, r.op.steps, r.op.space.Get()
	clear(t.sent.Data)
	clear(op.bar(x))
	rest := func(x []float64) blas64.General { return kernel.Matrix(op.nodes, op.width, x[op.width:]) }
	kernel.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(r.green, 0, op.nodes, op.nodes), rest(b), 0, rest(x))
	op.each(0, op.nodes, func(w *workspace, s int) { op.send(w, x, s) })
	rhs := slices.Concat(op.bar(b), t.sent.Data)
	r.preconditionBar(op.bar(rhs))

	space := op.model.pool(len(rhs)).Narrow(len(rhs), op.width)
	goal.Restart = basisLength(3 * len(rhs) / 2) // which leaves room for the sketches, each as long as X̄
	products := 0
	solution, err := krylov.GMRES(space, func(dst, y []float64) error {
		if products++; products > mostReducedCycles*goal.Restart {
			return fmt.Errorf("%w: a linear solve took over %d steps", ErrNoConvergence, products-1)
		}
		r.apply(dst, y)
		op.model.tick()
		return ctx.Err()
	}, rhs, goal)
	if err != nil {
		op.space.Put(x)
		return nil, err
	}
	defer space.Put(solution)
	r.sendAll(solution)
	copy(x, op.bar(solution))
	op.each(0, op.nodes, func(_ *workspace, s int) {
		for row, end := range r.ends {
			t.addCross(op.rest(x, s), dense.Row(r.green, s)[end], row, op.dim)
		}
	})
	return x, nil
}

// addColumn adds to dst a multiple of column k of what the terms in steps.sent leave at node s.
func (r reduced) addColumn(dst []float64, scale float64, s int, k int32) {
	sent, pu, green := r.op.steps.sent, &r.op.steps.sparse.pu, dense.Row(r.green, s)
	for row, end := range r.ends {
		z, g := sent.Data[row*sent.Stride:], scale*green[end]
		for i := pu.Start[row]; i < pu.Start[row+1]; i++ {
			j, weight := pu.Columns[i], g*pu.Values[i]
			if dst[j] += weight * z[k]; j == k {
				kernel.Axpy(weight, z[:sent.Cols], dst)
			}
		}
	}
}

// sendAll sets steps.sent to the whole z of a reduced vector.
func (r reduced) sendAll(y []float64) {
	op, t := r.op, r.op.steps
	clear(t.sent.Data)
	op.each(0, op.nodes, func(w *workspace, s int) {
		w.sendSparse(t, op.bar(y), t.from(s), op.dim)
		for _, e := range t.from(s) {
			floats.Scale(op.root*op.pi[s], t.sent.Data[e.into*t.sent.Stride:][:e.terms*t.sent.Stride])
		}
	})
	kernel.Axpy(1, y[op.width:], t.sent.Data)
}

// apply sets dst to the preconditioned left side of the equations for X̄ and the z.
func (r reduced) apply(dst, y []float64) {
	op, t := r.op, r.op.steps
	r.sendAll(y)
	floats.ScaleTo(op.bar(dst), r.shift, op.bar(y))
	for row := range t.sent.Rows {
		t.addCross(op.bar(dst), -1/op.root, row, op.dim)
	}
	r.preconditionBar(op.bar(dst))
	op.each(0, op.nodes, func(w *workspace, s int) {
		for _, e := range t.from(s) {
			for j := range e.terms {
				z := dst[op.width+(e.into+j)*t.sent.Stride:][:t.sent.Stride]
				clear(z)
				columns, values := t.sparse.v.Row(e.from + j)
				for i, k := range columns {
					if int(k) < op.dim {
						r.addColumn(z, -values[i], s, k)
					}
				}
				w.correct(t, z, e.from, j, op.dim)
			}
		}
	})
	kernel.Axpy(1, y[op.width:], dst[op.width:])
}
