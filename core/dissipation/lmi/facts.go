package lmi

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// assume subtracts from q a new multiple of a fact: that E f ≥ −bound.
func (s *System) assume(q *inequality, name string, f form, bound exact.Number) {
	lambda := s.multiplier(q.name + ": " + name)
	s.Unknowns[lambda].Cost = bound
	s.requireSign(lambda)
	q.add(lambda, One, minusOne, f)
}

func pairName(function string, p, q triple) string {
	return function + "(" + p.name + "," + q.name + ")"
}

// interpolate assumes the interpolation inequality between all ordered pairs
// of x* and the triples, which belong to one function.
func (s *System) interpolate(q *inequality, function string, triples []triple, c firstorder.Curvature) {
	triples = append([]triple{optimum}, triples...)
	for k, a := range triples {
		for _, b := range triples[:k] {
			ab, ba := interpolation(a, b, c.Least, c.L)
			s.assume(q, pairName(function, a, b), ab, exact.Number{})
			s.assume(q, pairName(function, b, a), ba, exact.Number{})
		}
	}
}

// trust assumes the method's own supply rates.
func (s *System) trust(q *inequality, read reader) {
	for k, supply := range s.scaled.Supplies {
		var f form
		for _, p := range supply.Products {
			f = f.minus(inner(read.sum(p.Left), read.sum(p.Right)))
		}
		s.assume(q, indexed("supply", k), f, supply.Bound)
	}
}

// A triple is a point x with a function's gradient and value there, measured
// from x*: the value is f(x) − f(x*) − ⟨∇f(x*), x − x*⟩, so x* is the zero triple.
type triple struct {
	name    string
	x, grad vector
	value   form
}

var optimum = triple{name: "*"}

// interpolation returns h(p, q) and h(q, p), which are nonnegative for every
// function with curvature from l to L. With Δ = p − q,
//
//	h(p, q) = (L − l)(ΔF − ⟨g_q, Δx⟩) − ½|Δg|² − ½lL|Δx|² + l⟨Δg, Δx⟩
//	        = ½⟨Δg − lΔx, LΔx − Δg⟩ + (L − l)(ΔF − ½⟨g_p + g_q, Δx⟩),
//
// and swapping p and q changes the sign of the last term only.
func interpolation(p, q triple, l, L exact.Number) (pq, qp form) {
	dx, dg := p.x.minus(q.x), p.grad.minus(q.grad)
	half := one.Shift(-1)
	even := inner(dg.plus(l.Neg(), dx).times(half), dx.times(L).minus(dg))
	odd := p.value.minus(q.value).minus(inner(p.grad.add(q.grad).times(half), dx)).times(L.Sub(l))
	return even.add(odd), even.minus(odd)
}

// valueAbove returns the value at x of a function with curvature at least l, in
// terms of a new symbol that is nonnegative even if l is not.
func (s *symbols) valueAbove(l exact.Number, x vector) form {
	if l.Sign() >= 0 {
		return s.value()
	}
	return s.value().plus(l.Shift(-1), inner(x, x))
}
