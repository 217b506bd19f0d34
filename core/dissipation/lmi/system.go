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
	"cmp"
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

// A summand is an unknown times a factor and a coefficient.
type summand struct {
	unknown     int
	factor      Factor
	coefficient exact.Number
}

// requirePositive asks that a sum of unknowns be positive.
func (s *System) requirePositive(name string, sum ...summand) {
	block := Block{Name: "the sign of " + name, Size: 1, Stage: s.stage}
	for _, t := range sum {
		block.Entries = append(block.Entries, Entry{Unknown: int32(t.unknown), Factor: t.factor, Value: t.coefficient})
	}
	s.Blocks = append(s.Blocks, block)
}

func (s *System) requireSign(unknown int) {
	s.requirePositive(s.Unknowns[unknown].Name, summand{unknown, One, one})
}

// A term is a form times an unknown and a factor.
type term struct {
	unknown int
	factor  Factor
	form    form
}

// An inequality asks that the sum of its terms be positive.
type inequality struct {
	name  string
	terms []term
}

func (q *inequality) add(unknown int, factor Factor, c exact.Number, f form) {
	if !c.Equal(one) {
		f = f.times(c)
	}
	q.terms = append(q.terms, term{unknown, factor, f})
}

// merged returns the terms with each unknown and factor once. So V − V⁺ cancels
// here, and not in the solver's floats.
func (q *inequality) merged() (terms []term) {
	slices.SortStableFunc(q.terms, func(a, b term) int {
		return cmp.Or(cmp.Compare(a.unknown, b.unknown), cmp.Compare(a.factor, b.factor))
	})
	for _, t := range q.terms {
		if last := len(terms) - 1; last >= 0 && terms[last].unknown == t.unknown && terms[last].factor == t.factor {
			terms[last].form = terms[last].form.add(t.form)
		} else {
			terms = append(terms, t)
		}
	}
	return terms
}

// require adds the blocks of q. Symbols that occur in no term are left out.
// It returns the row of each mean symbol in the first block added, or −1.
func (s *System) require(q *inequality) (meanRows []int) {
	terms := q.merged()
	var rows [valuePart + 1][]int
	var cells [valuePart + 1]int
	for _, t := range terms {
		for _, c := range t.form {
			for len(rows[c.part]) <= int(c.row) {
				rows[c.part] = append(rows[c.part], -1)
			}
			cells[c.part]++
			rows[c.part][c.row] = 0
			if c.part != valuePart {
				rows[c.part][c.col] = 0
			}
		}
	}
	var first [valuePart + 1]int
	for part, what := range [...]string{"the mean block of ", "the deviation block of ", "a function value in "} {
		size := number(rows[part])
		first[part] = len(s.Blocks)
		block := Block{Name: what + q.name, Size: 1, Stage: s.stage}
		if part == valuePart {
			s.Blocks = append(s.Blocks, slices.Repeat([]Block{block}, size)...)
		} else if size > 0 {
			block.Size, block.Entries = size, make([]Entry, 0, cells[part])
			s.Blocks = append(s.Blocks, block)
		}
	}
	for _, t := range terms {
		for _, c := range t.form {
			entry, at := Entry{Unknown: int32(t.unknown), Factor: t.factor, Value: c.value}, first[c.part]
			if c.part == valuePart {
				at += rows[valuePart][c.row]
			} else {
				entry.Row, entry.Col = int16(rows[c.part][c.row]), int16(rows[c.part][c.col])
			}
			s.Blocks[at].Entries = append(s.Blocks[at].Entries, entry)
		}
	}
	return rows[meanPart]
}

// number replaces the entries that are not −1 by 0, 1, ..., and counts them.
func number(rows []int) (count int) {
	for k, row := range rows {
		if row >= 0 {
			rows[k] = count
			count++
		}
	}
	return count
}

// requireBounding adds an inequality V − Σ λ·h > 0 whose mean block will bound
// the output. V has a free quadratic part, so the output's symbols occur in it.
func (s *System) requireBounding(q *inequality, output vector) {
	s.positive = len(s.Blocks)
	for symbol, row := range s.require(q) {
		if row >= 0 {
			s.output = append(s.output, output.mean.At(symbol))
		}
	}
}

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

// A reader gives the vector that each variable of a description stands for.
type reader func(role firstorder.Role, index int) vector

func (read reader) sum(l firstorder.Linear) (sum vector) {
	for _, t := range l {
		sum = sum.plus(t.Coefficient, read(t.Role, t.Index))
	}
	return sum
}

func (read reader) each(rules []firstorder.Linear) []vector {
	vectors := make([]vector, len(rules))
	for k, rule := range rules {
		vectors[k] = read.sum(rule)
	}
	return vectors
}

// reading returns the reader for shared variables and inputs.
func reading(state, inputs []vector) reader {
	return func(role firstorder.Role, k int) vector {
		if role == firstorder.State {
			return state[k]
		}
		return inputs[k]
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
