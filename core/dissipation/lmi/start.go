package lmi

import (
	"math/big"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// An extent bounds a value, or a symbol's root mean square, when |x₀ − x*| = 1.
type extent struct{ least, most exact.Number }

// A start is the storage for a start at rest, in symbols of known extent.
type start struct {
	inequality
	extents [valuePart + 1][]extent
}

// restingStart takes a scene whose one symbol is x₀, and whose one point too.
func (s *System) restingStart(sc *scene) *start {
	value := extent{s.scaled.Class.LeastG.Shift(-1), one.Shift(-1)}
	return &start{sc.inequality, [...][]extent{meanPart: {{one, one}}, valuePart: {value}}}
}

// resting returns the shared variables e·x₀: the fixed point, with x₀ in place of x*.
func (s *System) resting(x0 vector) []vector {
	state := make([]vector, len(s.Rest.States))
	for k := range state {
		variable := s.units.original(firstorder.Variable(firstorder.State, k))
		state[k] = x0.times(variable.Row(firstorder.State, len(state)).Dot(s.Rest.States))
	}
	return state
}

// RestingRow returns a and b such that, at rest, row j of a table is a·x₀ + b·∇f_j(x₀).
func (s *System) RestingRow(table int) (a, b exact.Number) {
	b = s.Rest.Rows[table]
	return s.Rest.Means[table].Add(b.Mul(s.Method.Class.Regulariser)), b
}

// plainStart returns E V after one step from rest, where a stored point is x₀.
func (s *System) plainStart(p plainStep, terms storageTerms) *start {
	var sym symbols
	class, x0, gradient := s.scaled.Class, sym.mean(), sym.mean()
	steepest := slices.MaxFunc(exact.Vector{one, class.LeastF.Abs()}, exact.Number.Cmp)
	devs := make([]extent, p.count())
	p.state, p.gradient = s.resting(x0), sym.mean()
	for k, unit := range s.units.tables {
		a, b := s.RestingRow(k)
		a, b = a.Div(unit), b.Mul(s.units.gradient).Div(unit)
		p.state, devs[k].most = append(p.state, x0.times(a).plus(b, gradient)), b.Abs().Mul(steepest)
	}
	if p.count() > len(s.units.tables) {
		p.state = append(p.state, x0)
	}
	p.advance()

	v := p.read.sum(p.point).mean
	reach := v.At(0).Abs().Add(v.At(1).Abs()) // bounds the first query point
	at := &start{}
	at.extents[meanPart] = []extent{{one, one}, {most: one}, {most: reach}}
	at.extents[devPart] = append(devs, extent{most: reach.Mul(steepest)})
	terms.p.add(&at.inequality, One, one, products(p.coordinates(p.next.state)))
	terms.s.add(&at.inequality, One, one, p.nextCovariance(p.next))
	for _, slack := range terms.slacks {
		// Neither h(x, x*) nor h(x*, x) is negative, and their sum is at most (L − l)²|x|²/4.
		width, square := one.Sub(class.LeastG), reach.Mul(reach)
		if slack.tabled {
			width, square = one.Sub(class.LeastF), one.Add(square.Sub(one).Mul(p.share))
		}
		at.add(slack.unknown, One, one, sym.value())
		at.extents[valuePart] = append(at.extents[valuePart], extent{most: width.Mul(width).Mul(square).Shift(-2)})
	}
	return at
}

// StartBound returns [Theorem.Start] for unchecked values.
func (s *System) StartBound(values exact.Vector) (bound exact.Number) {
	if s.start == nil {
		return bound
	}
	var v form
	for _, t := range s.start.terms {
		v = v.plus(values[t.unknown], t.form)
	}
	for _, c := range v {
		extents := s.start.extents[c.part]
		size := extents[c.row].most
		switch {
		case c.part != valuePart && c.row != c.col:
			c.value = c.value.Abs().Shift(1).Mul(extents[c.col].most)
		case c.value.Sign() < 0:
			size = extents[c.row].least
		}
		if c.part != valuePart && c.row == c.col {
			size = size.Mul(size)
		}
		bound = bound.Add(c.value.Mul(size))
	}
	return rounded(bound, big.ToPositiveInf)
}
