package rule

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// What may be known about each term of a finite sum, beside its smoothness.
const (
	StronglyConvex = "strongly-convex" // curvature at least m
	Convex         = "convex"          // curvature at least 0
	Smooth         = "smooth"          // curvature at least −L
)

// Assume says that g, and each term, has curvature from m to L.
func (b *Builder) Assume(m, L exact.Number) {
	c := &b.method.Class
	c.L, c.LeastG, c.LeastF = L, m, m
}

// Terms weakens what [Builder.Assume] said about each term to one of
// [StronglyConvex], [Convex] and [Smooth].
func (b *Builder) Terms(class string) {
	switch c := &b.method.Class; class {
	case StronglyConvex:
		c.LeastF = c.LeastG
	case Convex:
		c.LeastF = exact.Number{}
	case Smooth:
		c.LeastF = c.L.Neg()
	default:
		b.fail("the class %q is not %s, %s or %s", class, StronglyConvex, Convex, Smooth)
	}
}

// Count gives the number of terms, which a method with a table needs.
func (b *Builder) Count(n exact.Number) { b.method.Class.N = n }

// Regulariser says that the method minimises g + (r/2)|x|².
func (b *Builder) Regulariser(r exact.Number) { b.method.Class.Regulariser = r }

// Sigma2 says that avg |∇f_j(x*)|² is at most bound.
func (b *Builder) Sigma2(bound exact.Number) { b.method.Class.Sigma2 = &bound }

// Supply adds a supply rate of the author's own: in each step the expected sum
// of the products, with all vectors measured from the fixed point, is at most
// bound. It is taken on trust, and every result lists it as an assumption.
func (b *Builder) Supply(name string, bound exact.Number, products ...firstorder.Product) {
	b.method.Supplies = append(b.method.Supplies, firstorder.Supply{Name: name, Products: products, Bound: bound})
}

// Explicit gives the method as matrices (A_i, B_i, C) instead of as a rule,
// optionally with a range of curvature for each term. Supply rates then refer
// to the vectors that it returns: the entries of ξ and of w.
func (b *Builder) Explicit(matrices firstorder.Matrices, terms ...firstorder.Curvature) (xi, w []Vector) {
	b.matrices, b.method.Class.Components = &matrices, terms
	if len(matrices.Modes) > 0 && len(matrices.Modes[0].B) > 0 {
		for k := range matrices.Modes[0].B {
			xi = append(xi, variable(firstorder.State, k))
		}
		for k := range matrices.Modes[0].B[0] {
			w = append(w, variable(firstorder.Read, k))
		}
	}
	return xi, w
}
