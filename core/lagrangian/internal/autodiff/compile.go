package autodiff

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// maxTerms keeps a tape within about 2 GB.
const maxTerms = 1 << 27

// An entry of a tensor is a slot or, if negative, the constant at ^entry in the pool.
type entry = int32

// A Compiler writes nodes to a tape, each when a view first needs it.
type Compiler struct {
	*Tape
	problem   *constrained.Problem
	blocks    Blocks
	nodes     []node
	constants []float64
	arena     []int32 // small lists are cut from one block, since first allocations are slow
	offset    float64 // the constant part of the linear row being written
	inputs    []int32 // the first slot of each block of z
}

type node struct {
	*constrained.Node
	args       [2]*node
	size, uses int
	constant   bool
	onState    bool    // whether it depends on x
	large      bool    // whether it may be a block
	entries    []entry // nil until written, and for good if its one reader takes it in

	places     [2][]int32 // for each entry, or each batch, its place in each argument; nil if the same
	length     int        // of the argument's axis; for a product, of the inner one
	stride     int        // of that axis
	sources    []int32    // of a ScatterAdd: the indices that go to i are sources[bounds[i]:bounds[i+1]]
	bounds     []int32
	normaliser int32 // the first slot of this node's logsumexp along normalised
	normalised int
}

// NewCompiler starts a tape for a valid problem, or says that it would be too large.
func NewCompiler(p *constrained.Problem, blocks Blocks) (*Compiler, error) {
	c := &Compiler{Tape: &Tape{}, problem: p, blocks: blocks, nodes: make([]node, len(p.Nodes)), inputs: make([]int32, 0, len(p.States)+len(p.Parameters))}
	unknowns := 0
	for _, variables := range [][]constrained.Variable{p.States, p.Parameters} {
		c.states = int32(unknowns)
		for _, v := range variables {
			c.inputs = append(c.inputs, int32(unknowns))
			unknowns += len(v.Initial)
		}
	}
	slots, terms, constants := 0, 0, 0
	for i := range c.nodes {
		n := c.link(i)
		if n.Op == constrained.Constant {
			constants += n.size
		}
		slots, terms = slots+n.size, terms+n.cost()
	}
	if total := unknowns + max(terms, slots); total > maxTerms {
		return nil, fmt.Errorf("the problem is too large: one evaluation takes about %d operations, and the limit is %d", total, maxTerms)
	}
	c.unknowns = int32(unknowns)
	slots, terms = c.expected()
	c.start = make([]int32, c.first()+1, unknowns+slots+4)
	c.terms, c.steps = make([]term, 0, terms), make([]step, 0, len(p.Nodes)/2)
	c.constants = make([]float64, 1, constants+constants/4+1) // the first is 0
	return c, nil
}

// expected estimates the size of the tape, in which a chain of linear nodes is written once.
func (c *Compiler) expected() (slots, terms int) {
	for i := range c.nodes {
		n := &c.nodes[i]
		if n.constant || n.isShape() || n.args[0] == nil {
			continue
		}
		if slots += n.size; !n.isLinear() || n.Op == constrained.MatMul {
			terms += n.cost()
			continue
		}
		for _, arg := range n.args[:len(n.Args)] {
			if n.takesIn(arg) {
				slots -= arg.size
			} else if !arg.constant || n.Op == constrained.Add || n.Op == constrained.Sub {
				terms += max(arg.size, n.size)
			}
		}
	}
	return slots, terms
}

const zeroEntry entry = ^0

func (c *Compiler) link(i int) *node {
	n := &c.nodes[i]
	n.Node = &c.problem.Nodes[i]
	n.size = constrained.Size(n.Shape)
	constant := true
	for k, r := range n.Args {
		arg := &c.nodes[r-1]
		arg.uses++
		constant, n.onState = constant && arg.constant, n.onState || arg.onState
		if k < len(n.args) {
			n.args[k] = arg
		}
	}
	n.constant = n.Op == constrained.Constant || constant && (n.isLinear() || n.isShape())
	n.onState = n.onState || n.Op == constrained.State
	n.large = c.suitsBlock(n)
	return n
}

// cost bounds the terms that n adds to the tape.
func (n *node) cost() int {
	switch a := n.args[0]; {
	case a == nil || n.isShape() || n.large || n.constant || n.Op == constrained.Reshape:
		return 0
	case n.Op == constrained.MatMul && n.isLinear():
		return n.size * a.Shape[len(a.Shape)-1]
	case n.Op == constrained.MatMul || n.Op == constrained.Solve:
		return 2 * n.size * (a.Shape[len(a.Shape)-1] + 1)
	case n.Op == constrained.Softmax || n.Op == constrained.LogSoftmax:
		return 4 * n.size
	default:
		return max(a.size, n.size) + n.size
	}
}

// OnState reports whether any of the nodes depends on x.
func (c *Compiler) OnState(refs ...constrained.Ref) bool {
	return slices.ContainsFunc(refs, func(r constrained.Ref) bool { return c.nodes[r-1].onState })
}

// View compiles the given nodes, and returns their entries end to end.
func (c *Compiler) View(refs ...constrained.Ref) View {
	var v View
	for _, r := range refs {
		slots := c.slots(&c.nodes[r-1])
		if v.slots == nil {
			v.slots = slots[:len(slots):len(slots)]
		} else {
			v.slots = append(v.slots, slots...)
		}
	}
	v.end, v.steps = c.next(), len(c.steps)
	return v
}

// Finish returns the tape. No more views may be compiled.
func (c *Compiler) Finish() *Tape {
	n := int(c.next())
	block := make([]float64, 3*n)
	c.value, c.tangent, c.adjoint = block[:n:n], block[n:2*n:2*n], block[2*n:]
	c.value[c.one()] = 1
	return c.Tape
}

func (c *Compiler) list(n int) []int32 {
	const block = 1024
	if n > len(c.arena) {
		if n > block/4 {
			return make([]int32, n)
		}
		c.arena = make([]int32, block)
	}
	list := c.arena[:n:n]
	c.arena = c.arena[n:]
	return list
}

func (c *Compiler) count(from, by int32, n int) []int32 {
	list := c.list(n)
	for i := range list {
		list[i] = from + by*int32(i)
	}
	return list
}

func (c *Compiler) next() int32 { return int32(len(c.start) - 1) }

func (c *Compiler) put(from, other int32, partial float64) {
	c.terms = append(c.terms, term{from, other, partial})
}

func (c *Compiler) endRow() int32 {
	c.start = append(c.start, int32(len(c.terms)))
	return c.next() - 1
}

// endStep makes a step of the rows since the last one.
func (c *Compiler) endStep(s step) {
	s.lo, s.hi = c.first(), c.next()
	if len(c.steps) > 0 {
		s.lo = c.steps[len(c.steps)-1].hi
	}
	if s.lo < s.hi {
		c.steps = append(c.steps, s)
	}
}

// entries writes n to the tape if it is not there yet.
func (c *Compiler) entries(n *node) []entry {
	if n.entries == nil {
		n.entries = c.write(n)
	}
	return n.entries
}

// slots is like entries, but gives each constant a slot.
func (c *Compiler) slots(n *node) []int32 {
	slots, copied := c.entries(n), false
	for i, e := range slots {
		if e >= 0 {
			continue
		}
		if !copied {
			slots, copied = append(c.list(len(slots))[:0], slots...), true
		}
		slots[i] = c.zero()
		if v := c.constants[^e]; v != 0 {
			c.put(c.one(), 0, v)
			slots[i] = c.endRow()
		}
	}
	c.endStep(step{kind: linearStep})
	return slots
}

func (c *Compiler) write(n *node) []entry {
	if c.isBlock(n) {
		return c.writeBlock(n)
	}
	if n.isLinear() {
		return c.writeLinear(n)
	}
	if n.isShape() {
		return c.rearrange(n)
	}
	switch n.Op {
	case constrained.Constant:
		c.constants = append(c.constants, n.Data...)
		return c.count(^int32(len(c.constants)-n.size), -1, n.size)
	case constrained.State:
		return c.count(c.inputs[n.Index[0]], 1, n.size)
	case constrained.Parameter:
		return c.count(c.inputs[len(c.problem.States)+n.Index[0]], 1, n.size)
	case constrained.Heat:
		return c.count(c.heat(), 1, 1)
	case constrained.Mul, constrained.Div, constrained.MatMul:
		return c.writeProduct(n)
	case constrained.LogSumExp, constrained.Softmax, constrained.LogSoftmax:
		return c.writeNormalised(n)
	case constrained.Solve:
		return c.writeSolve(n)
	default:
		return c.writeUnary(n.Op, n.args[0])
	}
}

func (c *Compiler) writeUnary(op constrained.Op, arg *node) []entry {
	from := c.slots(arg)
	slots := c.count(c.next(), 1, len(from))
	for _, slot := range from {
		c.put(slot, 0, 0)
		c.endRow()
	}
	c.endStep(step{kind: unaryStep, op: op, onState: arg.onState})
	return slots
}

func (c *Compiler) writeProduct(n *node) []entry {
	a, b := c.slots(n.args[0]), c.slots(n.args[1])
	if n.Op == constrained.Div {
		b = c.writeUnary(reciprocal, n.args[1])
	}
	c.layOut(n)
	slots := c.count(c.next(), 1, n.size)
	for i := range n.size {
		j, k := n.factors(i)
		for l := range n.length {
			if x, y := a[j+l], b[k+l*n.stride]; x != c.zero() && y != c.zero() {
				c.put(x, y, 0)
				c.put(y, x, 0)
			}
		}
		c.endRow()
	}
	c.endStep(step{kind: productStep, onState: n.onState})
	return slots
}

// writeNormalised writes logsumexp, softmax or log-softmax. Those of one
// argument share its exponentials.
func (c *Compiler) writeNormalised(n *node) []entry {
	arg := n.args[0]
	from := c.slots(arg)
	c.layOut(n)
	if arg.normaliser == 0 || arg.normalised != n.Axis {
		arg.normaliser, arg.normalised = c.next(), n.Axis
		for group := range arg.size / n.length {
			c.endRow()
			for l, first := 0, n.line(group); l < n.length; l++ {
				c.put(from[first+l*n.stride], 0, 0)
			}
			c.endRow()
		}
		c.endStep(step{kind: normaliserStep, onState: n.onState})
	}
	slots, kind := c.list(n.size), linearStep
	for group := range arg.size / n.length {
		top := arg.normaliser + 2*int32(group)
		if n.Op == constrained.LogSumExp {
			c.put(top, 0, 1)
			c.put(top+1, 0, 1)
			slots[group] = c.endRow()
			continue
		}
		for l, i := 0, n.line(group); l < n.length; l, i = l+1, i+n.stride {
			c.put(from[i], c.start[top+1]+int32(l), 1)
			if n.Op == constrained.LogSoftmax {
				c.put(top, 0, -1)
			} else {
				kind = softmaxStep
			}
			c.put(top+1, 0, -1)
			slots[i] = c.endRow()
		}
	}
	c.endStep(step{kind: kind, onState: n.onState})
	return slots
}

func (c *Compiler) writeSolve(n *node) []entry {
	matrices, sides := c.slots(n.args[0]), c.slots(n.args[1])
	c.layOut(n)
	size, width := int32(n.length), int32(n.stride)
	s := &system{n: size, columns: width, matrix: dense.NewLU(n.length), column: make([]float64, size)}
	slots := c.list(n.size)[:0]
	for batch := range n.size / int(size*width) {
		matrix, side := matrices[n.place(0, batch)*int(size*size):], sides[n.place(1, batch)*int(size*width):]
		bracket := c.next()
		solution := bracket + size*width
		for k := range size * width {
			c.put(side[k], 0, 1)
			for l := range size {
				c.put(matrix[k/width*size+l], solution+l*width+k%width, 0)
			}
			c.endRow()
		}
		for k := range size * width {
			for l := range size {
				c.put(bracket+l*width+k%width, 0, 0)
			}
			slots = append(slots, c.endRow())
		}
		c.endStep(step{kind: solveStep, system: s, onState: n.onState})
	}
	return slots
}
