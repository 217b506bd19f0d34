package moments

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// singular is the least singular value of Ā, against the size of its terms, that has a fixed point.
	singular = 1e-12
	// Steps between the inverse of this and it have squares and products that a float64 holds.
	extreme = 1e60
)

// steps holds every term of a system as dense rows, laid out for matrix products.
// A row is lifted: its last entry goes with the constant 1 that follows x.
type steps struct {
	dim, width int

	u, v     blas64.General // (u, 0) and (v, c) of each term, in order of the node left
	pu, sent blas64.General // p (u, 0) and workspace, in order of the vertex entered

	edges     []edge
	firstEdge []int // for each node, and then the number of edges
	firstInto []int // the first row of pu for each vertex, and then the number of rows

	units  []float64 // that each entry of (x, 1) is held in; nil if all are 1
	shared []sharedEntry
	drift  []float64 // the constant part of the shared step, if there is one

	average        blas64.General // (Ā, Ḡ) under the long-run law
	size, maxSize  float64        // bounds on |Δ|: its long-run average and its most
	noise, maxStep float64        // bounds on |G|: its long-run root mean square and its most
}

// An edge locates its terms in v and in pu.
type edge struct {
	from, into, terms int
	flow              float64 // the long-run share of steps
}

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

func newSteps(s *markov.System, pi []float64) *steps {
	t := &steps{dim: s.Dim(), width: s.Width, firstEdge: firstEdges(s), firstInto: make([]int, s.Nodes()+len(s.Hubs)+1)}
	t.edges = make([]edge, len(s.Edges))
	terms := 0
	for i, e := range s.Edges {
		t.edges[i] = edge{terms, t.firstInto[e.To+1], len(e.Terms), pi[e.From] * e.Probability}
		terms += len(e.Terms)
		t.firstInto[e.To+1] += len(e.Terms)
	}
	for v := 1; v < len(t.firstInto); v++ {
		t.firstInto[v] += t.firstInto[v-1]
	}
	for _, table := range []*blas64.General{&t.u, &t.v, &t.pu, &t.sent} {
		*table = paddedMatrix(terms, t.dim+1)
	}
	for i, e := range s.Edges {
		at := &t.edges[i]
		at.into += t.firstInto[e.To]
		for j, term := range e.Terms {
			u, v := dense.Row(t.u, at.from+j), dense.Row(t.v, at.from+j)
			addParts(u, s, term.U)
			addParts(v, s, term.V)
			v[t.dim] = term.C
		}
	}
	if !s.Centre && len(s.Shared) == 0 {
		t.balance()
	}
	for i, e := range t.edges {
		for j := range e.terms {
			floats.ScaleTo(dense.Row(t.pu, e.into+j), s.Edges[i].Probability, dense.Row(t.u, e.from+j))
			floats.ScaleTo(dense.Row(t.sent, e.into+j), pi[s.Edges[i].From], dense.Row(t.v, e.from+j))
		}
	}
	t.average = dense.Product(blas.Trans, blas.NoTrans, t.pu, t.sent)
	for i, scale := range s.Shared {
		if entry := (sharedEntry{i / s.Blocks * s.Width, i % s.Blocks * s.Width, scale}); scale != 0 {
			t.shared = append(t.shared, entry)
			for k := range s.Width {
				dense.Row(t.average, entry.to+k)[entry.from+k] += scale
			}
		}
	}
	t.measure()
	return t
}

func addParts(dst []float64, s *markov.System, parts []markov.Part) {
	for _, p := range parts {
		kernel.Axpy(p.Scale, s.Vector(int(p.Vector)), dst[int(p.Block)*s.Width:])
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

func (t *steps) measure() {
	shared, drift := 0.0, krylov.Norm(t.drift)
	for _, m := range t.shared {
		shared += math.Abs(m.scale)
	}
	t.size, t.maxSize, t.noise, t.maxStep = 0, 0, 0, 0
	for _, e := range t.edges {
		size, step := shared, drift
		for j := range e.terms {
			u, v := krylov.Norm(dense.Row(t.u, e.from+j)), dense.Row(t.v, e.from+j)
			size, step = size+u*krylov.Norm(v[:t.dim]), step+u*math.Abs(v[t.dim])
		}
		t.size, t.noise = t.size+e.flow*size, t.noise+e.flow*step*step
		t.maxSize, t.maxStep = max(t.maxSize, size), max(t.maxStep, step)
	}
	t.noise = math.Sqrt(t.noise)
}

func (t *steps) checkRange() error {
	if !(t.maxSize < extreme && t.maxStep < extreme*extreme) || t.maxSize > 0 && t.maxSize < 1/extreme {
		return refuse("a step changes the weights by a factor of %.1g and an offset of %.1g, which is outside what double precision can square; rescale the step size, features or rewards", t.maxSize, t.maxStep)
	}
	return nil
}

// resolution returns the least gap that the rounding of Δ does not hide.
func (t *steps) resolution() float64 { return 4 * dense.Epsilon * min(max(t.size, 1/extreme), 1) }

// recentre moves the origin to the solution of Ā x + Ḡ = 0, and returns that.
func (t *steps) recentre(s *markov.System) ([]float64, error) {
	n, sizes := t.dim, t.blockSizes(s)
	rowScale, columnScale := make([]float64, s.Blocks), make([]float64, s.Blocks)
	for a := range rowScale {
		rowScale[a] = floats.Max(dense.Row(sizes, a))
		for b, size := range dense.Row(sizes, a) {
			columnScale[b] = max(columnScale[b], size/rowScale[a])
		}
	}
	a, centre := dense.New(n, n), make([]float64, n, n+1)
	for i := range n {
		row := dense.Row(t.average, i)
		for j := range n {
			dense.Row(a, i)[j] = row[j] / rowScale[i/t.width] / columnScale[j/t.width]
		}
		centre[i], row[n] = -row[n]/rowScale[i/t.width], 0
	}
	inverse := dense.Affine(1, 0, a)
	lu, err := dense.Factor(a)
	if err == nil {
		lu.Solve(inverse.Data)
		lu.Solve(centre)
	}
	if err != nil || !(krylov.Norm(inverse.Data) < 1/singular) {
		return nil, refuse("the average update is singular, so there is no one fixed point. That happens when gamma is 1 and episodes do not end, " +
			"when a feature is seen only in states that are left for good or all but never visited, or when features are nearly dependent")
	}
	for j := range centre {
		centre[j] /= columnScale[j/t.width]
	}

	for i := range t.v.Rows {
		v := dense.Row(t.v, i)
		v[n] += kernel.Dot(centre, v)
	}
	if len(t.shared) > 0 {
		t.drift = make([]float64, n)
		t.addShared(t.drift, centre)
	}
	t.measure()
	return centre, t.checkRange()
}

// blockSizes returns the size that each block of Ā would have if its terms did not cancel.
func (t *steps) blockSizes(s *markov.System) blas64.General {
	sizes, lengths := dense.New(s.Blocks, s.Blocks), make([]float64, len(s.Vectors)/s.Width)
	for i := range lengths {
		lengths[i] = krylov.Norm(s.Vector(i))
	}
	for i, scale := range s.Shared {
		sizes.Data[i] = math.Abs(scale)
	}
	for i, e := range s.Edges {
		for _, term := range e.Terms {
			for _, u := range term.U {
				for _, v := range term.V {
					dense.Row(sizes, int(u.Block))[v.Block] += t.edges[i].flow * math.Abs(u.Scale*v.Scale) * lengths[u.Vector] * lengths[v.Vector]
				}
			}
		}
	}
	return sizes
}
