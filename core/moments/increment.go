package moments

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// On an edge, H = K + Σ_j u_j v_j', where K = I + M is shared by all edges. So
//
//	H q    = K q    + Σ_j u_j z_j                 z_j = v_j·q
//	H Q H' = K Q K' + Σ_j (u_j z_j' + z_j u_j')   z_j = K y_j + ½ (v_j·y_j) u_j + Σ_{l<j} (v_l·y_j) u_l
//
// with y_j = Q v_j. A node sends all its z from one matrix product, and a vertex
// receives its Σ p u z' in another. M acts once at each node, on all that arrives there.

// batch is how many terms one product takes, so that its result stays in the first-level cache.
const batch = 32

// lookAhead is how many vertices early their terms are fetched. The tables of a long chain do not stay in the cache.
const lookAhead = 2

// A workspace is what one core needs to visit vertices.
type workspace struct {
	block, out, sumN, sumR, along []float64
	full, sum, moved              blas64.General // dim × dim
	y                             blas64.General
}

func (op *operator) newWorkspace() workspace {
	block := func() []float64 { return make([]float64, op.width) }
	w := workspace{block: block(), out: block(), sumN: block(), sumR: block()}
	if op.order == 2 && op.steps.sparse == nil {
		w.full, w.sum, w.y = paddedMatrix(op.dim, op.dim), paddedMatrix(op.dim, op.dim), paddedMatrix(batch, op.dim)
		if len(op.steps.system.Shared) > 0 {
			w.moved = paddedMatrix(op.dim, op.dim)
		}
	}
	return w
}

// rescaleConstant multiplies the constant of a lifted block by scale.
func (op *operator) rescaleConstant(block []float64, scale float64) {
	if !op.lifted || scale == 1 {
		return
	}
	if op.order == 2 {
		floats.Scale(scale, block[op.width-op.dim:])
	}
	block[op.width-1] *= scale
}

// prefetch asks for some rows of two tables of terms. Order 1 does not read the second.
func (op *operator) prefetch(first, second blas64.General, from, to int) {
	from, to = from*first.Stride, min(to*first.Stride, len(first.Data))
	if kernel.Prefetch(first.Data[from:to], nil); op.order == 2 {
		kernel.Prefetch(second.Data[from:to], nil)
	}
}

// send computes z for each term on the edges out of node s.
func (op *operator) send(w *workspace, x []float64, s int) {
	t, n := op.steps, op.dim
	edges := t.from(s)
	if s+lookAhead < op.nodes {
		ahead := t.from(s + lookAhead)
		op.prefetch(t.v, t.u, ahead[0].from, ahead[0].from+len(ahead))
		kernel.Prefetch(op.rest(x, s+lookAhead), nil)
	}
	block := op.rest(x, s)
	if !op.unsplit || op.unit != 1 || len(t.shared) > 0 {
		block = w.block
		op.whole(block, x, s)
		op.rescaleConstant(block, 1/op.unit)
	}
	if op.order == 1 {
		for _, e := range edges {
			for j := range e.terms {
				t.sent.Data[e.into+j] = kernel.Dot(block, t.v.Data[(e.from+j)*t.v.Stride:])
			}
		}
		return
	}

	if t.sparse != nil {
		w.sendSparse(t, block, edges, n)
		return
	}
	dense.Unpack(w.full, block)
	last := edges[len(edges)-1]
	first, next, end := 0, edges[0].from, last.from+last.terms // w.y holds the terms in [first, next)
	for _, e := range edges {
		for j := range e.terms {
			if e.from+j == next {
				first, next = next, min(next+batch, end)
				kernel.Mul(dense.Rows(w.y, 0, next-first, n), dense.Rows(t.v, first, next, n), w.full)
			}
			y := w.y.Data[(e.from+j-first)*w.y.Stride:][:w.y.Stride]
			w.correct(t, y, e.from, j, n)
			copy(t.sent.Data[(e.into+j)*t.sent.Stride:], y)
		}
	}
}

// sendSparse reads only the columns of Q that each v picks out.
func (w *workspace) sendSparse(t *steps, block []float64, edges []edge, n int) {
	for _, e := range edges {
		for j := range e.terms {
			y := t.sent.Data[(e.into+j)*t.sent.Stride:][:padded(n)]
			clear(y)
			columns, values := t.sparse.v.Row(e.from + j)
			for i, k := range columns {
				if int(k) < n {
					dense.AddColumn(y[:n], values[i], block, int(k))
				}
			}
			w.correct(t, y, e.from, j, n)
		}
	}
}

// correct turns y_j into z_j, for an edge whose terms begin at first. Past n, y is padded with zeros.
func (w *workspace) correct(t *steps, y []float64, first, j, n int) {
	along := w.along[:0]
	for l := range j + 1 {
		along = append(along, kernel.Dot(y, t.v.Data[(first+l)*t.v.Stride:]))
	}
	along[j] /= 2
	if w.along = along; len(t.shared) > 0 {
		t.addShared(y, append(w.block[:0], y[:n]...))
	}
	for l, weight := range along {
		kernel.Axpy(weight, t.u.Data[(first+l)*t.u.Stride:][:len(y)], y)
	}
}

// receive sets out to the increment that the edges into a vertex make. At a
// node of a system with a shared step, w.block holds the moments that arrive.
func (op *operator) receive(w *workspace, out []float64, vertex int) {
	t, n := op.steps, op.dim
	first, last := t.firstInto[vertex], t.firstInto[vertex+1]
	if ahead := t.firstInto[vertex:]; lookAhead+1 < len(ahead) {
		op.prefetch(t.pu, t.sent, ahead[lookAhead], ahead[lookAhead+1])
	}
	u, shared := dense.Rows(t.pu, first, last, n), len(t.shared) > 0 && vertex < op.nodes
	if shared {
		op.rescaleConstant(w.block, 1/op.unit)
	}
	if op.order == 1 {
		kernel.Mul(kernel.Matrix(1, n, out), kernel.Matrix(1, last-first, t.sent.Data[first:]), u)
		if shared {
			t.addShared(out, w.block)
		}
		return
	}
	if t.sparse != nil {
		clear(out)
		for row := first; row < last; row++ {
			t.addCross(out, 1, row, n)
		}
	} else {
		if kernel.Gemm(blas.Trans, blas.NoTrans, 1, u, dense.Rows(t.sent, first, last, n), 0, w.sum); shared {
			op.addSharedHalf(w)
		}
		dense.PackSum(out, w.sum)
	}
	op.rescaleConstant(out, op.unit)
}

// addCross adds to a packed matrix of order n a multiple of p (u z' + z u'), for a sparse term at a row of t.sent.
func (t *steps) addCross(packed []float64, scale float64, row, n int) {
	columns, values := t.sparse.pu.Row(row)
	for i, k := range columns {
		dense.AddCross(packed, scale*values[i], dense.Row(t.sent, row)[:n], int(k))
	}
}

// addSharedHalf adds Y M' + ½ M Y M' to w.sum. With its transpose, that is K Y K' − Y.
func (op *operator) addSharedHalf(w *workspace) {
	t, stride := op.steps, w.moved.Stride
	dense.Unpack(w.full, w.block)
	clear(w.moved.Data)
	for i := range op.dim {
		t.addShared(dense.Row(w.moved, i), dense.Row(w.full, i))
	}
	kernel.Axpy(1, w.moved.Data, w.sum.Data)
	for _, m := range t.shared {
		kernel.Axpy(m.scale/2, w.moved.Data[m.from*stride:][:t.width*stride], w.sum.Data[m.to*stride:])
	}
	if op.lifted {
		for i, drift := range t.drift {
			kernel.Axpy(drift/2, dense.Row(w.moved, t.dim), dense.Row(w.sum, i))
		}
	}
}
