package autodiff

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// Blocks says which operations may run as dense blocks. The zero value allows none.
// A tape with blocks has no [Jacobian] in θ, and none in x if a view is [Tape.Opaque].
type Blocks struct {
	LeastWork int  // the multiplications from which an operation is worth a block
	OnState   bool // whether one may depend on x
}

// suitsBlock reports whether n has the size and shape for a block. Small batched matrices stay as terms.
func (c *Compiler) suitsBlock(n *node) bool {
	if c.blocks.LeastWork == 0 || n.constant || n.onState && !c.blocks.OnState {
		return false
	}
	switch a, b := n.args[0], n.args[1]; n.Op {
	case constrained.MatMul:
		return len(b.Shape) == 2 && n.size*b.Shape[0] >= c.blocks.LeastWork
	case constrained.Solve:
		return len(n.Shape) == 2 && n.size*a.Shape[0] >= c.blocks.LeastWork
	case constrained.Softmax: // one of x stays as terms, since its Jacobian is sparse
		return !n.onState && !a.constant && n.Axis == len(n.Shape)-1 && n.size >= c.blocks.LeastWork
	default:
		return false
	}
}

// isBlock reports whether n is to run as a block. A product of matrices that are mostly zeros is not.
func (c *Compiler) isBlock(n *node) bool {
	if !n.large || n.Op != constrained.MatMul {
		return n.large
	}
	speedUp := 30.0 // of a dense kernel over terms
	if n.Shape[len(n.Shape)-1] == 1 {
		speedUp = 4
	}
	return speedUp*c.density(n.args[0])*c.density(n.args[1]) >= 1
}

func (c *Compiler) density(n *node) float64 {
	nonzeros := 0
	for _, e := range c.entries(n) {
		if e >= 0 || c.constants[^e] != 0 {
			nonzeros++
		}
	}
	return float64(nonzeros) / float64(n.size)
}

func (c *Compiler) writeBlock(n *node) []entry {
	var b block
	switch n.Op {
	case constrained.MatMul:
		p := &product{a: c.operand(n.args[0]), b: c.operand(n.args[1])}
		if p.byColumns = p.a.slots == nil && p.a.rows > p.a.columns; p.byColumns {
			rows := slices.Clone(p.a.value)
			for i := range p.a.rows {
				for j := range p.a.columns {
					p.a.value[j*p.a.rows+i] = rows[i*p.a.columns+j]
				}
			}
		}
		b = p
	case constrained.Solve:
		size := n.Shape[0]
		b = &solution{m: c.operand(n.args[0]), b: c.operand(n.args[1]), factors: dense.NewLU(size), w: make([]float64, n.size), column: make([]float64, size)}
	default:
		x, factor := n.args[0], 1.0
		if x.Op == constrained.Mul && x.args[1].constant && len(x.args[1].Shape) == 0 { // a temperature
			x, factor = x.args[0], c.constants[^c.entries(x.args[1])[0]]
		}
		b = &softmax{x: c.operand(x), c: factor}
	}
	slots := c.count(c.next(), 1, n.size)
	for range slots {
		c.endRow()
	}
	c.endStep(step{kind: blockStep, block: b, onState: n.onState})
	return slots
}

// operand takes the last axis of n for the columns, and the others for the rows.
func (c *Compiler) operand(n *node) operand {
	o := operand{columns: n.Shape[len(n.Shape)-1], onState: n.onState}
	if o.rows = n.size / o.columns; n.constant {
		o.value = make([]float64, n.size)
		for i, e := range c.entries(n) {
			o.value[i] = c.constants[^e]
		}
		return o
	}
	o.slots, o.contiguous = c.slots(n), true
	for i, slot := range o.slots {
		o.contiguous = o.contiguous && slot == o.slots[0]+int32(i)
	}
	if !o.contiguous {
		o.value, o.room = make([]float64, n.size), make([]float64, n.size)
	}
	return o
}
