// Package lmi turns a first-order method into linear matrix inequalities, and
// checks a solution of them, all in exact arithmetic. It uses no solver: it is
// what a reader must trust to believe a certificate.
//
// Measured from the minimiser, each vector of a method is a mean over the index
// i plus a deviation. So each expectation that matters is a form: a quadratic
// form in mean symbols, one in deviation symbols, and multiples of function
// values, which are nonnegative. A form is nonnegative in every dimension, and
// for every number of terms, if both its blocks are positive definite and its
// multiples are positive. To prove X ≤ Y from facts h ≥ 0 it is then enough to
// find multipliers λ ≥ 0 that make Y − X − Σ λ·h such a form. The facts are the
// interpolation inequalities between the points that the method visits.
//
// With a storage V, whose coefficients are unknowns too, an iteration asks for
// E V⁺ ≤ (1 − γ)V and V ≥ 0. Epochs, horizons and flows ask for other chains of
// such inequalities. docs/math/dissipation.md derives them all.
package lmi

import (
	"context"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A Factor is a number on which a system depends, but not linearly.
type Factor uint8

// The factors. Under epochs of N steps, t(r) = Σ_{k<N} r^k.
const (
	One    Factor = iota
	Gap           // γ; under a flow, the decay in the system's unit of time
	Growth        // r − 1
	Ratio         // at least t(r)/t(θ)
	End           // at most r^N/t(r)
	Start         // at least 1/t(r)
	factors
)

// Factors holds a value for each Factor.
type Factors [factors]exact.Number

// Constant is the Unknown of an entry that multiplies none.
const Constant = -1

// An Entry adds Value, times its unknown and its factor, to a block at
// (Row, Col), and at (Col, Row). Row ≥ Col.
type Entry struct {
	Unknown  int32
	Row, Col int16
	Factor   Factor
	Value    exact.Number
}

// A Block is a symmetric matrix that must be positive definite.
type Block struct {
	Name    string
	Size    int
	Stage   int // under a horizon, the step that it belongs to
	Entries []Entry
}

// An Unknown is a coefficient of a storage, or a multiplier.
type Unknown struct {
	Name       string
	Multiplier bool
	Stage      int
	// Cost is its share in what should be small: the power M that noise
	// supplies, or the bound after a horizon.
	Cost exact.Number
}

// A System is the inequalities that a certificate for one method must meet.
type System struct {
	Method   *firstorder.Method
	Shape    Shape
	Unknowns []Unknown
	Blocks   []Block
	// Frequency converts the factor Gap into a flow's decay. It is otherwise 1.
	Frequency exact.Number
	// Rest is the fixed point. A start at rest is that, with any x₀ in place of x*.
	Rest firstorder.FixedPoint

	scaled   *firstorder.Method // with L = 1 and variables of size 1
	units    units
	stage    int // given to new unknowns and blocks
	storages []storageTerms
	// output is the output in the symbols of Blocks[positive], a lower bound on V.
	output   exact.Vector
	positive int
	start    *start // V at the start, if that is known
	memory   bool
}

// A Shape departs from the usual storages. Each field is ignored where it does not apply.
type Shape struct {
	// Quadratic gives a plain iteration a quadratic storage, without memory.
	Quadratic bool `json:"quadratic,omitzero"`
	// PerStep gives each step of an epoch a storage of its own. That is stronger
	// for short epochs, at a cost in proportion to their length.
	PerStep bool `json:"per_step,omitzero"`
}

// Build returns the system for a valid method. One that breaks a rule, or is
// too large, gives a [*firstorder.RuleError].
func Build(ctx context.Context, m *firstorder.Method, shape Shape) (*System, error) {
	shape = Shape{Quadratic: shape.Quadratic && m.Plain(), PerStep: shape.PerStep && m.Epoch != nil}
	if err := checkSize(m, shape); err != nil {
		return nil, err
	}
	fixed, err := m.Sound()
	if err != nil {
		return nil, err
	}
	s := &System{Method: m, Shape: shape}
	s.normalise(fixed)
	switch {
	case m.Has(firstorder.Component):
		s.explicit()
	case m.Plain():
		s.plain(!shape.Quadratic)
	case m.Schedule == firstorder.Iteration:
		s.iteration()
	case shape.PerStep:
		s.epochPerStep(ctx)
	case m.Schedule == firstorder.Epochs:
		s.epoch()
	case m.Schedule == firstorder.Flow:
		s.flow()
	default:
		s.horizon(ctx)
	}
	return s, ctx.Err()
}

// HasCost reports whether a certificate has a floor or a bound to make small.
func (s *System) HasCost() bool {
	return slices.ContainsFunc(s.Unknowns, func(u Unknown) bool { return !u.Cost.IsZero() })
}

func (s *System) unknown(name string) int {
	s.Unknowns = append(s.Unknowns, Unknown{Name: name, Stage: s.stage})
	return len(s.Unknowns) - 1
}

func (s *System) multiplier(name string) int {
	u := s.unknown(name)
	s.Unknowns[u].Multiplier = true
	return u
}
