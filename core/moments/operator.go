package moments

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// The nodes are cut into at most mostPieces, each of at least pieceWork
// multiply-adds: some tens of microseconds, which is what waking a core costs.
const mostPieces, pieceWork = 16, 400_000

// callWork is what a call of a kernel costs beside its arithmetic.
const callWork = 50

// A shape names one of the maps: of first or second moments, and of x or of (x, constant).
type shape struct {
	order  int
	lifted bool
	// unsplit moments hold X_s in place of R_s, and X̄ only to be read. A tiny step then
	// loses digits, but a node with a tiny share of the whole keeps all of its own.
	unsplit bool
	// episode leaves out the edges that end one, which gives T_in. Such moments are unsplit.
	episode bool
}

// An operator applies D to split moments. A vector holds X̄ and then √nodes × R_s for
// each node, so that the two parts weigh alike. Each is a block of width numbers:
// a vector of length dim for order 1, and a packed matrix for order 2.
type operator struct {
	shape
	model *Model
	steps *steps
	chain *chain.Chain
	space *krylov.Space

	nodes, dim, width int
	root              float64   // √nodes
	pi                []float64 // that R is measured from: zero if unsplit
	unit              float64   // a lifted vector stands for (x / unit, 1)
	estimate          float64   // of the rightmost eigenvalue, which a route that fails leaves for the next

	grain    int
	pieces   []workspace
	rows     [][]float64 // for each vertex: R_s, or what of it passes through the hub
	hubSteps [][]float64 // for each hub, at its vertex: the increments that pass through it
}

func (m *Model) operator(s shape) *operator {
	if op, ok := m.operators[s]; ok {
		return op
	}
	nodes := m.chain.Nodes
	op := &operator{shape: s, model: m, steps: m.steps, chain: m.chain, nodes: nodes, dim: m.steps.dim, root: math.Sqrt(float64(nodes)), unit: 1}
	if op.pi = m.chain.Pi; s.unsplit {
		op.pi = make([]float64, nodes)
	}
	if s.episode {
		op.chain = m.chain.Episode()
	}
	if s.lifted {
		op.dim++
	}
	if op.width = op.dim; s.order == 2 {
		op.width = dense.Triangle(op.dim)
	}
	// The shapes of one order share their memory, in vectors long enough for the lifted ones.
	longest := (nodes + 1) * []int{1: m.steps.dim + 1, 2: dense.Triangle(m.steps.dim + 1)}[s.order]
	op.space = m.pool(longest).Narrow((nodes+1)*op.width, op.width)

	op.grain = max((nodes+mostPieces-1)/mostPieces, int(pieceWork*float64(nodes)/op.work()), 1)
	op.pieces = make([]workspace, (len(m.chain.In)+op.grain-1)/op.grain)
	op.rows, op.hubSteps = make([][]float64, len(m.chain.In)), make([][]float64, len(m.chain.In))
	for hub := nodes; hub < len(op.rows); hub++ {
		op.rows[hub], op.hubSteps[hub] = make([]float64, op.width), make([]float64, op.width)
	}
	m.operators[s] = op
	return op
}

func (m *Model) pool(length int) *krylov.Space {
	if m.pools[length] == nil {
		m.pools[length] = krylov.NewSpace(length, 0)
	}
	return m.pools[length]
}

// work returns about how many multiply-adds an application takes.
func (op *operator) work() float64 {
	if op.steps.sparse != nil {
		return 2 * float64(op.width+callWork) * float64(op.steps.v.Rows+op.nodes)
	}
	return workPerTerm(op.width) * float64(op.steps.v.Rows+op.nodes)
}

func workPerTerm(width int) float64 { return 5 * float64(width+callWork) }

func (op *operator) bar(x []float64) []float64 { return x[:op.width] }

func (op *operator) rest(x []float64, node int) []float64 { return x[(node+1)*op.width:][:op.width] }

// whole sets block to √nodes × X_s.
func (op *operator) whole(block, x []float64, node int) {
	copy(block, op.rest(x, node))
	kernel.Axpy(op.root*op.pi[node], op.bar(x), block)
}

// join overwrites the rest of x with √nodes × X_s, and split turns that back.
func (op *operator) join(x []float64) { op.spread(x, op.root, op.bar(x)) }

func (op *operator) split(x []float64) {
	op.total(x)
	op.spread(x, -op.root, op.bar(x))
}

// total sets X̄ from moments that are joined.
func (op *operator) total(x []float64) { floats.ScaleTo(op.bar(x), 1/op.root, op.sumOfRest(x)) }

// spread adds scale × π_s × block to the rest of x at each node s.
func (op *operator) spread(x []float64, scale float64, block []float64) {
	if op.unsplit {
		return
	}
	parallel.For(op.nodes, max(op.grain, pieceWork/op.width), func(from, to int) {
		for s := from; s < to; s++ {
			kernel.Axpy(scale*op.pi[s], block, op.rest(x, s))
		}
	})
}

func (op *operator) sumOfRest(x []float64) []float64 {
	sum := make([]float64, op.width)
	for s := range op.nodes {
		kernel.Axpy(1, op.rest(x, s), sum)
	}
	return sum
}

// from returns the split moments that have law_s × block at each node.
func (op *operator) from(law, block []float64) []float64 {
	x := op.space.Get()
	copy(x, block)
	for s, p := range law {
		floats.ScaleTo(op.rest(x, s), op.root*(p-op.pi[s]), block)
	}
	return x
}

func (op *operator) setRows(x []float64) {
	for s := range op.nodes {
		op.rows[s] = op.rest(x, s)
	}
}

// shifted returns D + shift I as an operator that stops when ctx is done.
func (op *operator) shifted(ctx context.Context, shift float64) krylov.Operator {
	return func(dst, x []float64) error {
		op.apply(dst, x, shift)
		op.model.tick()
		return ctx.Err()
	}
}

// apply sets dst = D x + shift x. With N_s the increment that the steps into s make, D is
//
//	X̄ ↦ ΣN    R_s ↦ N_s + (P'R − R)_s − π_s (ΣN + ΣR)
//
// ΣR is zero but for rounding, which that term damps.
func (op *operator) apply(dst, x []float64, shift float64) {
	op.setRows(x)
	op.each(0, op.nodes, func(w *workspace, s int) { op.send(w, x, s) })
	op.each(op.nodes, len(op.rows), func(w *workspace, hub int) {
		op.receive(w, op.hubSteps[hub], hub)
		clear(op.rows[hub])
		op.chain.In[hub].Gather(op.rows[hub], op.rows, 0)
	})
	op.each(0, op.nodes, func(w *workspace, t int) {
		out, in := w.out, op.chain.In[t] // built in cache, and then stored in one sweep
		if len(op.steps.shared) > 0 {
			op.whole(w.block, x, t)
			kernel.Axpy(-op.chain.Leave[t], op.rows[t], w.block)
			in.Gather(w.block, op.rows, 0)
		}
		op.receive(w, out, t)
		if last := len(in.Ends) - 1; last >= 0 && int(in.Ends[last]) >= op.nodes {
			in.From(op.nodes).Gather(out, op.hubSteps, 0)
		}
		if !op.unsplit {
			kernel.Axpy(1, out, w.sumN)
			kernel.Axpy(1, op.rows[t], w.sumR)
		}
		kernel.Axpy(shift-op.chain.Leave[t], op.rows[t], out)
		if in.Gather(out, op.rows, 0); op.unsplit {
			kernel.Axpy(1, out, w.sumN) // which is then the whole sum
		}
		copy(op.rest(dst, t), out)
	})

	sumN, total := op.bar(dst), op.pieces[0].block
	clear(sumN)
	clear(total)
	for i := range op.pieces {
		w := &op.pieces[i]
		kernel.Axpy(1, w.sumN, sumN)
		kernel.Axpy(1, w.sumR, total)
		clear(w.sumN)
		clear(w.sumR)
		clear(w.y.Data) // its padding has to be zero, which an overflow would spoil for good
	}
	if op.unsplit {
		floats.Scale(1/op.root, sumN)
		return
	}
	kernel.Axpy(1, sumN, total)
	op.spread(dst, -1, total)
	floats.Scale(1/op.root, sumN)
	kernel.Axpy(shift, op.bar(x), sumN)
}

// each visits the vertices in [first, last) on all cores, each piece of them with its own workspace.
func (op *operator) each(first, last int, visit func(w *workspace, vertex int)) {
	parallel.For(last-first, op.grain, func(from, to int) {
		w := &op.pieces[from/op.grain]
		if w.block == nil {
			*w = op.newWorkspace()
		}
		for v := from; v < to; v++ {
			visit(w, first+v)
		}
	})
}
