package sdp

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A term adds value·x[unknown] to one cell of a matrix.
type term struct {
	unknown, cell int32
	value         float64
}

// An operator is a linear map from the unknowns to matrices. It lists both
// triangles, and the terms of block k are terms[starts[k]:starts[k+1]].
type operator struct {
	terms  []term
	starts []int
}

func (o *operator) block(k int) []term { return o.terms[o.starts[k]:o.starts[k+1]] }

// addTo adds factor·O(x) to dst.
func (o *operator) addTo(dst matrix, factor float64, x []float64) {
	for _, t := range o.terms {
		dst[t.cell] += factor * t.value * x[t.unknown]
	}
}

// addSizesTo adds the absolute values of the terms of factor·O(x) to dst.
func (o *operator) addSizesTo(dst matrix, factor float64, x []float64) {
	for _, t := range o.terms {
		dst[t.cell] += math.Abs(factor * t.value * x[t.unknown])
	}
}

// addAdjointTo adds factor·⟨O_i, z⟩ to each dst[i].
func (o *operator) addAdjointTo(dst []float64, factor float64, z matrix) {
	// An unknown's terms mostly follow each other, and are summed in a register.
	var unknown int32
	var sum float64
	for _, t := range o.terms {
		if t.unknown != unknown {
			dst[unknown] += factor * sum
			unknown, sum = t.unknown, 0
		}
		sum += t.value * z[t.cell]
	}
	dst[unknown] += factor * sum
}

// A model is a Problem in the solver's form: S(x, γ) = C + A(x) − γB(x).
type model struct {
	layout
	source      *Problem
	origin      float64      // from which γ is measured, in a rebased problem
	errorBounds []errorBound // of each unknown's coefficients, in a rebased problem
	unknowns    int
	spans       []span
	a, b        operator
	constant    matrix // C, at the γ given to compile; nil if there is none

	lowRank *lowRank // replaces a and b if the problem has Vectors or Derived unknowns
}

func compile(p *Problem, gamma float64) *model {
	m := &model{source: p, unknowns: p.Unknowns}
	m.layout, m.spans = newLayout(p.Blocks)
	if p.hasLowRank() {
		m.lowRank = newLowRank(m)
		return m
	}
	m.a = m.gather(p, func(b Block) []Entry { return b.A }, 1)
	m.b = m.gather(p, func(b Block) []Entry { return b.B }, -gamma)
	return m
}

// gather builds one operator, and adds its constants, times weight, to C.
func (m *model) gather(p *Problem, part func(Block) []Entry, weight float64) operator {
	count := 0
	for _, block := range p.Blocks {
		count += len(part(block))
	}
	o := operator{terms: make([]term, 0, 2*count), starts: make([]int, 1, len(p.Blocks)+1)}
	add := func(e Entry, cell int) {
		if e.Unknown != Constant {
			o.terms = append(o.terms, term{int32(e.Unknown), int32(cell), e.Value})
			return
		}
		if m.constant == nil {
			m.allocate(&m.constant)
		}
		m.constant[cell] += weight * e.Value
	}
	for k, block := range p.Blocks {
		s := m.spans[k]
		for _, e := range part(block) {
			if e.Value == 0 {
				continue
			}
			add(e, s.offset+e.Row*s.size+e.Col)
			if e.Row != e.Col {
				add(e, s.offset+e.Col*s.size+e.Row)
			}
		}
		o.starts = append(o.starts, len(o.terms))
	}
	return o
}

// apply sets dst = A(x) − γB(x).
func (m *model) apply(dst matrix, x []float64, gamma float64) {
	if clear(dst); m.lowRank != nil {
		m.lowRank.apply(dst, x, 0)
	}
	m.a.addTo(dst, 1, x)
	m.b.addTo(dst, m.origin-gamma, x)
}

// evaluate sets dst = S(x, γ).
func (m *model) evaluate(dst matrix, x []float64, gamma float64) {
	m.apply(dst, x, gamma)
	if m.constant != nil {
		kernel.Axpy(1, m.constant, dst)
	}
}

// adjoint sets dst[i] = ⟨A_i − γB_i, z⟩.
func (m *model) adjoint(dst []float64, z matrix, gamma float64) {
	if clear(dst); m.lowRank != nil {
		m.lowRank.adjoint(dst, z)
	}
	m.a.addAdjointTo(dst, 1, z)
	m.b.addAdjointTo(dst, m.origin-gamma, z)
}

// eachTerm visits the terms of A − γB in block k.
func (m *model) eachTerm(k int, gamma float64, visit func(t term)) {
	for _, t := range m.a.block(k) {
		visit(t)
	}
	for _, t := range m.b.block(k) {
		t.value *= m.origin - gamma
		visit(t)
	}
}
