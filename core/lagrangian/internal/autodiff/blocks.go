package autodiff

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// A block is a large operation that runs on whole matrices with dense kernels. Its slots have no
// terms, so it takes no room on the tape, but neither does it show its sparsity.
//
// Each method gets the vectors over all slots that it needs, and y is the block's own part of the first.
type block interface {
	operands() [2]*operand // the second may be nil
	evaluate(y, value []float64)
	// push sets dy from the tangents of the arguments.
	push(dy, tangent []float64, stateOnly bool)
	// pull adds to the adjoints of the arguments.
	pull(weights, adjoint []float64, stateOnly bool)
	// curve adds to seeds the derivative of what pull would add, along the tangents.
	curve(s *step, t *Tape, seeds []float64)
}

// An operand is a matrix that a block reads.
type operand struct {
	rows, columns int
	slots         []int32 // nil for a constant
	contiguous    bool    // the slots are consecutive, so that nothing needs copying
	onState       bool
	value, room   []float64
}

func (o *operand) matrix(data []float64) blas64.General {
	return kernel.Matrix(o.rows, o.columns, data)
}

// varies reports whether the operand has a derivative in z, or in x alone.
func (o *operand) varies(stateOnly bool) bool { return o.slots != nil && (o.onState || !stateOnly) }

// load brings the operand's value up to date.
func (o *operand) load(value []float64) {
	if o.contiguous {
		o.value = value[o.slots[0]:][:len(o.slots)]
	} else {
		gather(o.value, value, View{slots: o.slots})
	}
}

// in returns the operand's part of a vector over all slots. It is valid until the next call.
func (o *operand) in(all []float64) []float64 {
	if o.contiguous {
		return all[o.slots[0]:][:len(o.slots)]
	}
	gather(o.room, all, View{slots: o.slots})
	return o.room
}

// addTo has add increase the operand's part of a vector over all slots.
func (o *operand) addTo(all []float64, add func(part []float64)) {
	if o.contiguous {
		add(o.in(all))
		return
	}
	clear(o.room)
	add(o.room)
	for i, slot := range o.slots {
		all[slot] += o.room[i]
	}
}

// addProduct adds αAB to c, where either factor may be transposed. A product with a
// vector is limited by memory, so it goes row by row, and skips the zeros of the vector.
func addProduct(c blas64.General, alpha float64, tA blas.Transpose, a blas64.General, tB blas.Transpose, b blas64.General) {
	row := func(m blas64.General, i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }
	switch {
	case c.Cols == 1 && tA == blas.NoTrans:
		for i := range c.Rows {
			c.Data[i] += alpha * kernel.Dot(row(a, i), b.Data[:a.Cols])
		}
	case c.Cols == 1:
		for i, weight := range b.Data[:a.Rows] {
			if weight != 0 {
				kernel.Axpy(alpha*weight, row(a, i), c.Data[:c.Rows])
			}
		}
	case tA == blas.NoTrans && a.Cols == 1: // an outer product
		for i, weight := range a.Data[:c.Rows] {
			kernel.Axpy(alpha*weight, b.Data[:c.Cols], row(c, i))
		}
	default:
		kernel.Gemm(tA, tB, alpha, a, b, 1, c)
	}
}

// A product is Y = AB.
type product struct {
	a, b operand
	// A constant A is stored by columns, which suits the tall matrices of features.
	byColumns bool
}

func (p *product) operands() [2]*operand { return [2]*operand{&p.a, &p.b} }

func (p *product) result(y []float64) blas64.General { return kernel.Matrix(p.a.rows, p.b.columns, y) }

// left returns A, or its transpose, as a factor.
func (p *product) left(transposed bool) (blas.Transpose, blas64.General) {
	stored := p.a.matrix(p.a.value)
	if p.byColumns {
		stored = kernel.Matrix(p.a.columns, p.a.rows, p.a.value)
	}
	if transposed != p.byColumns {
		return blas.Trans, stored
	}
	return blas.NoTrans, stored
}

func (p *product) evaluate(y, value []float64) {
	p.a.load(value)
	p.b.load(value)
	clear(y)
	tA, a := p.left(false)
	addProduct(p.result(y), 1, tA, a, blas.NoTrans, p.b.matrix(p.b.value))
}

func (p *product) push(dy, tangent []float64, stateOnly bool) {
	clear(dy)
	if p.a.varies(stateOnly) {
		addProduct(p.result(dy), 1, blas.NoTrans, p.a.matrix(p.a.in(tangent)), blas.NoTrans, p.b.matrix(p.b.value))
	}
	if tA, a := p.left(false); p.b.varies(stateOnly) {
		addProduct(p.result(dy), 1, tA, a, blas.NoTrans, p.b.matrix(p.b.in(tangent)))
	}
}

func (p *product) pull(weights, adjoint []float64, stateOnly bool) {
	if p.a.varies(stateOnly) {
		p.a.addTo(adjoint, func(part []float64) {
			addProduct(p.a.matrix(part), 1, blas.NoTrans, p.result(weights), blas.Trans, p.b.matrix(p.b.value))
		})
	}
	if tA, a := p.left(true); p.b.varies(stateOnly) {
		p.b.addTo(adjoint, func(part []float64) { addProduct(p.b.matrix(part), 1, tA, a, blas.NoTrans, p.result(weights)) })
	}
}

func (p *product) curve(s *step, t *Tape, seeds []float64) {
	if p.a.slots == nil || p.b.slots == nil {
		return
	}
	weights := p.result(t.adjoint[s.lo:s.hi])
	p.a.addTo(seeds, func(part []float64) {
		addProduct(p.a.matrix(part), 1, blas.NoTrans, weights, blas.Trans, p.b.matrix(p.b.in(t.tangent)))
	})
	p.b.addTo(seeds, func(part []float64) {
		addProduct(p.b.matrix(part), 1, blas.Trans, p.a.matrix(p.a.in(t.tangent)), blas.NoTrans, weights)
	})
}

// A solution is Y = M⁻¹B, so dY = M⁻¹(dB − dM·Y). It keeps the factors of M, and never its inverse.
type solution struct {
	m, b         operand
	factors      *dense.LU
	y, w, column []float64 // w is M⁻ᵀ times the weights
}

func (s *solution) operands() [2]*operand { return [2]*operand{&s.m, &s.b} }

func (s *solution) solveColumns(data []float64, solve func(column []float64)) {
	for j := range s.b.columns {
		for i := range s.column {
			s.column[i] = data[i*s.b.columns+j]
		}
		solve(s.column)
		for i, x := range s.column {
			data[i*s.b.columns+j] = x
		}
	}
}

func (s *solution) evaluate(y, value []float64) {
	s.m.load(value)
	s.b.load(value)
	s.y = y
	copy(y, s.b.value)
	if copy(s.factors.Entries, s.m.value); !s.factors.Factor() {
		floats.AddConst(math.NaN(), y)
		return
	}
	s.solveColumns(y, s.factors.Solve)
}

func (s *solution) push(dy, tangent []float64, stateOnly bool) {
	if clear(dy); s.b.varies(stateOnly) {
		copy(dy, s.b.in(tangent))
	}
	if s.m.varies(stateOnly) {
		addProduct(s.b.matrix(dy), -1, blas.NoTrans, s.m.matrix(s.m.in(tangent)), blas.NoTrans, s.b.matrix(s.y))
	}
	s.solveColumns(dy, s.factors.Solve)
}

func (s *solution) pull(weights, adjoint []float64, stateOnly bool) {
	copy(s.w, weights)
	s.solveColumns(s.w, s.factors.SolveT)
	if s.b.varies(stateOnly) {
		s.b.addTo(adjoint, func(part []float64) { kernel.Axpy(1, s.w, part) })
	}
	if s.m.varies(stateOnly) {
		s.m.addTo(adjoint, func(part []float64) {
			addProduct(s.m.matrix(part), -1, blas.NoTrans, s.b.matrix(s.w), blas.Trans, s.b.matrix(s.y))
		})
	}
}

// curve seeds the curvature of wᵀ(B − MY).
func (s *solution) curve(own *step, t *Tape, seeds []float64) {
	if s.m.slots == nil {
		return
	}
	copy(s.w, t.adjoint[own.lo:own.hi])
	s.solveColumns(s.w, s.factors.SolveT)
	addProduct(s.b.matrix(seeds[own.lo:own.hi]), -1, blas.Trans, s.m.matrix(s.m.in(t.tangent)), blas.NoTrans, s.b.matrix(s.w))
	s.m.addTo(seeds, func(part []float64) {
		addProduct(s.m.matrix(part), -1, blas.NoTrans, s.b.matrix(s.w), blas.Trans, s.b.matrix(t.tangent[own.lo:own.hi]))
	})
}

// A softmax is y = softmax(cx) in each row, so dy = c·y(dx − yᵀdx). That Jacobian is symmetric.
type softmax struct {
	x operand
	c float64
	y []float64
}

func (s *softmax) operands() [2]*operand { return [2]*operand{&s.x} }

func (s *softmax) row(data []float64, i int) []float64 { return data[i*s.x.columns:][:s.x.columns] }

func (s *softmax) evaluate(y, value []float64) {
	const grain = 1 << 14 // exponentials, which are worth another core
	s.x.load(value)
	s.y = y
	parallel.For(s.x.rows, grain/s.x.columns+1, func(from, to int) {
		for i := from; i < to; i++ {
			softmaxRow(s.row(y, i), s.row(s.x.value, i), s.c)
		}
	})
}

func softmaxRow(y, x []float64, c float64) {
	top, sum := math.Inf(-1), 0.0
	for _, v := range x {
		if c*v > top {
			top = c * v
		}
	}
	for j, v := range x {
		weight := 0.0
		if gap := float64(c*v) - top; !(gap < negligible) { // rounded as top was, so that the largest gap is 0
			weight = kernel.Exp(gap)
		}
		y[j], sum = weight, sum+weight
	}
	floats.Scale(1/sum, y)
}

// addImage adds the Jacobian times v to dst.
func (s *softmax) addImage(dst, v []float64) {
	for i := range s.x.rows {
		y, v, dst := s.row(s.y, i), s.row(v, i), s.row(dst, i)
		mean, c := kernel.Dot(y, v), s.c
		for j, p := range y {
			dst[j] += c * p * (v[j] - mean)
		}
	}
}

func (s *softmax) push(dy, tangent []float64, _ bool) {
	clear(dy)
	s.addImage(dy, s.x.in(tangent))
}

func (s *softmax) pull(weights, adjoint []float64, _ bool) {
	s.x.addTo(adjoint, func(part []float64) { s.addImage(part, weights) })
}

func (s *softmax) curve(own *step, t *Tape, seeds []float64) {
	s.x.addTo(seeds, func(part []float64) {
		for i := range s.x.rows {
			y, dy, weights, dst := s.row(s.y, i), s.row(t.tangent[own.lo:], i), s.row(t.adjoint[own.lo:], i), s.row(part, i)
			mean, change := kernel.Dot(y, weights), kernel.Dot(dy, weights)
			for j := range dst {
				dst[j] += s.c * (dy[j]*(weights[j]-mean) - y[j]*change)
			}
		}
	})
}
