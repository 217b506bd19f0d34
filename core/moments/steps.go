package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
)

const (
	// Steps between the inverse of this and it have squares and products that a float64 holds.
	extreme = 1e60
	// Terms are applied entry by entry if u and v together fill no more than this share of x.
	sparseShare = 0.2
)

// steps holds every term of a system as dense rows, laid out for matrix products, for x measured
// from x*. A row is lifted: its last entry goes with the constant 1 that follows x.
type steps struct {
	system     *markov.System
	dim, width int
	centre     []float64

	u, v     blas64.General // (u, 0) and (v, c) of each term, in order of the node left
	pu, sent blas64.General // p (u, 0) and workspace, in order of the vertex entered
	sparse   *sparseTerms   // v and pu again, for a table without a shared step

	edges     []edge
	firstEdge []int // for each node, and then the number of edges
	firstInto []int // the first row of pu for each vertex, and then the number of rows
	tabular   bool  // whether the terms are mostly zeros
	staged    bool  // whether some term reads others

	scales  []float64 // of the updates of each block
	version int       // counts the changes of scales
	units   []float64 // that each entry of (x, 1) is held in
	shared  []sharedEntry
	drift   []float64 // the constant part of the shared step, if there is one

	average        blas64.General // (Ā, Ḡ) under the long-run law
	size, maxSize  float64        // bounds on |Δ|: its long-run average and its most
	noise, maxStep float64        // bounds on |G|: its long-run root mean square and its most
}

type sparseTerms struct{ v, pu sparse.Matrix }

// An edge locates its terms in v and in pu.
type edge struct{ from, into, terms int }

// A sharedEntry adds scale × the block that begins at from to the one at to.
type sharedEntry struct {
	to, from int
	scale    float64
}

// padded rounds a row up to whole cache lines.
func padded(n int) int { return (n + 7) &^ 7 }

func paddedMatrix(rows, cols int) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: padded(cols), Data: make([]float64, rows*padded(cols))}
}

// termsOn counts the terms of an edge. A copy is one for each entry of its block.
func termsOn(s *markov.System, e *markov.Edge) int { return len(e.Terms) + len(e.Copies)*s.Width }

func countTerms(s *markov.System) (terms int) {
	for i := range s.Edges {
		terms += termsOn(s, &s.Edges[i])
	}
	return terms
}

func isSparse(s *markov.System) bool {
	filled, entries := make([]int, len(s.Vectors)/s.Width), 0
	for i, x := range s.Vectors {
		if x != 0 {
			filled[i/s.Width]++
		}
	}
	for _, e := range s.Edges {
		for _, term := range e.Terms {
			for _, parts := range [][]markov.Part{term.U, term.V} {
				for _, p := range parts {
					entries += filled[p.Vector]
				}
			}
		}
	}
	return float64(entries) <= sparseShare*float64(countTerms(s)*s.Dim())
}

func newSteps(s *markov.System, pi, centre []float64) (*steps, error) {
	t := &steps{
		system: s, dim: s.Dim(), width: s.Width, centre: centre, scales: slices.Repeat([]float64{1}, s.Blocks), units: slices.Repeat([]float64{1}, s.Dim()+1),
		edges: make([]edge, len(s.Edges)), firstEdge: s.FirstEdges(), firstInto: make([]int, s.Nodes()+len(s.Hubs)+1),
	}
	terms := 0
	for i := range s.Edges {
		e := &s.Edges[i]
		t.edges[i] = edge{terms, t.firstInto[e.To+1], termsOn(s, e)}
		terms += t.edges[i].terms
		t.firstInto[e.To+1] += t.edges[i].terms
	}
	for v := 1; v < len(t.firstInto); v++ {
		t.firstInto[v] += t.firstInto[v-1]
	}
	for i, e := range s.Edges {
		t.edges[i].into += t.firstInto[e.To]
	}
	for _, table := range []*blas64.General{&t.u, &t.v, &t.pu, &t.sent} {
		*table = paddedMatrix(terms, t.dim+1)
	}
	if t.tabular = isSparse(s); t.tabular && len(s.Shared) == 0 {
		t.sparse = &sparseTerms{}
	}
	if t.fill(); !s.Centre && len(s.Shared) == 0 {
		t.units = t.balance()
		t.fill()
	}
	t.measure(pi)
	if !(t.maxSize < extreme && t.maxStep < extreme*extreme) || t.maxSize > 0 && t.maxSize < 1/extreme {
		return nil, meanfield.Refuse("a step changes the weights by a factor of %.1g and an offset of %.1g, which is outside what double precision can square; rescale the step size, features or rewards", t.maxSize, t.maxStep)
	}
	return t, nil
}

// from returns the edges out of a node.
func (t *steps) from(node int) []edge { return t.edges[t.firstEdge[node]:t.firstEdge[node+1]] }

// schedule gives the steps the sizes that a plan has for time k.
func (t *steps) schedule(plan markov.Plan, k int64) {
	changed := false
	for b, old := range t.scales {
		t.scales[b] = plan.Scale(b, k)
		changed = changed || t.scales[b] != old
	}
	if changed {
		t.fill()
	}
}

// fill writes the tables at the present scales.
func (t *steps) fill() {
	s := t.system
	t.version++
	clear(t.u.Data)
	clear(t.v.Data)
	for i, at := range t.edges {
		e, stage := &s.Edges[i], 0
		for j := range at.terms {
			u, v := dense.Row(t.u, at.from+j), dense.Row(t.v, at.from+j)
			if t.describe(u, v, e, j) {
				stage, t.staged = j, true
			}
			v[t.dim] += kernel.Dot(t.centre, v)
			if !s.Centre { // a learner keeps its units
				floats.Div(u, t.units)
				floats.Mul(v, t.units)
			}
			// Reading x after the terms l of earlier stages is reading the old x by v + Σ (v·u_l) v_l.
			along := t.sent.Data[:0]
			for l := range stage {
				along = append(along, kernel.Dot(v, dense.Row(t.u, at.from+l)))
			}
			for l, weight := range along {
				kernel.Axpy(weight, dense.Row(t.v, at.from+l), v)
			}
			floats.ScaleTo(dense.Row(t.pu, at.into+j), e.Probability, u)
		}
	}
	if t.shared = t.shared[:0]; len(s.Shared) > 0 {
		for i, scale := range s.Shared {
			if scale != 0 {
				t.shared = append(t.shared, sharedEntry{i / s.Blocks * s.Width, i % s.Blocks * s.Width, scale * t.scales[i/s.Blocks]})
			}
		}
		t.drift = make([]float64, t.dim)
		t.addShared(t.drift, t.centre)
	}
	if t.sparse != nil {
		compress(&t.sparse.v, t.v)
		compress(&t.sparse.pu, t.pu)
	}
}

// describe writes term j of an edge as the system gives it, and reports whether it begins a stage.
func (t *steps) describe(u, v []float64, e *markov.Edge, j int) (fresh bool) {
	s := t.system
	if j >= len(e.Terms) {
		c, k := e.Copies[(j-len(e.Terms))/s.Width], (j-len(e.Terms))%s.Width
		u[c.To*s.Width+k], v[c.From*s.Width+k] = 1, 1
		v[c.To*s.Width+k]--
		return k == 0
	}
	term := &e.Terms[j]
	for _, p := range term.U {
		kernel.Axpy(p.Scale*t.scales[p.Block], s.Vector(int(p.Vector)), u[int(p.Block)*s.Width:])
	}
	for _, p := range term.V {
		kernel.Axpy(p.Scale, s.Vector(int(p.Vector)), v[int(p.Block)*s.Width:])
	}
	v[t.dim] = term.C
	return term.Fresh
}

func compress(dst *sparse.Matrix, a blas64.General) {
	dst.Reset(a.Rows, 0)
	for i := range a.Rows {
		for j, entry := range dense.Row(a, i) {
			if entry != 0 {
				dst.Append(int32(j), entry)
			}
		}
		dst.EndRow()
	}
}

// addShared adds to dst the shared step from x, which may be lifted.
func (t *steps) addShared(dst, x []float64) {
	for _, m := range t.shared {
		kernel.Axpy(m.scale, x[m.from:m.from+t.width], dst[m.to:])
	}
	if len(x) > t.dim {
		kernel.Axpy(x[t.dim], t.drift, dst)
	}
}

// measure finds the average step and the sizes of the steps.
func (t *steps) measure(pi []float64) {
	shared, drift := 0.0, krylov.Norm(t.drift)
	for _, m := range t.shared {
		shared += math.Abs(m.scale)
	}
	for i, e := range t.edges {
		from, size, step := pi[t.system.Edges[i].From], shared, drift
		for j := range e.terms {
			u, v := krylov.Norm(dense.Row(t.u, e.from+j)), dense.Row(t.v, e.from+j)
			size, step = size+u*krylov.Norm(v[:t.dim]), step+u*math.Abs(v[t.dim])
			floats.ScaleTo(dense.Row(t.sent, e.into+j), from, v)
		}
		flow := from * t.system.Edges[i].Probability
		t.size, t.noise = t.size+flow*size, t.noise+flow*step*step
		t.maxSize, t.maxStep = max(t.maxSize, size), max(t.maxStep, step)
	}
	t.noise, t.average = math.Sqrt(t.noise), dense.Product(blas.Trans, blas.NoTrans, t.pu, t.sent)
	for _, m := range t.shared {
		for k := range t.width {
			dense.Row(t.average, m.to+k)[m.from+k] += m.scale
		}
	}
	for i, drift := range t.drift {
		dense.Row(t.average, i)[t.dim] += drift
	}
}

// resolution returns the least gap that the rounding of Δ does not hide.
func (t *steps) resolution() float64 { return 4 * dense.Epsilon * min(max(t.size, 1/extreme), 1) }
