package rule

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A Vector is a linear combination of a method's variables and inputs. It is
// immutable, and the zero value is the zero vector.
type Vector struct{ sum firstorder.Linear }

func variable(role firstorder.Role, index int) Vector {
	return Vector{firstorder.Variable(role, index)}
}

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector { return Vector{v.sum.Plus(exact.Int(1), w.sum)} }

// Minus returns v − w.
func (v Vector) Minus(w Vector) Vector { return Vector{v.sum.Minus(w.sum)} }

// Times returns c·v.
func (v Vector) Times(c exact.Number) Vector { return Vector{v.sum.Times(c)} }

// Linear returns the terms of v.
func (v Vector) Linear() firstorder.Linear { return v.sum }

// A Table holds one vector for each of the n terms.
type Table struct{ index int }

// Own returns the row of the index i that is drawn in this step.
func (t Table) Own() Vector { return variable(firstorder.Own, t.index) }

// Other returns any row j ≠ i. Only the rule for the other rows can read it.
func (t Table) Other() Vector { return variable(firstorder.Other, t.index) }

// Mean returns the mean of all rows.
func (t Table) Mean() Vector { return variable(firstorder.Mean, t.index) }

// Dot returns the inner product of two vectors, for [Builder.Supply].
func Dot(v, w Vector) firstorder.Product { return firstorder.Product{Left: v.sum, Right: w.sum} }
