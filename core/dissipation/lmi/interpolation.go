package lmi

import (
	"iter"
	"slices"

	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A Triple is a query, measured from x*: the point x − x*, the answer u − u*, and the value
// f(x) − f(x*) − ⟨u*, x − x*⟩. So the query at x* is the zero triple.
type Triple struct {
	Point, Answer, Value Sum
	// Outside says that the point need not lie in the set. Its triple is then one of M·distance(x, set),
	// which agrees with all other queries once M is large; a bound for every such M holds for the indicator.
	Outside bool
}

// WholeObjective is the Oracle of the family for the objective as one function.
const WholeObjective = -1

// A Family is all the queries of one function or operator, x* first.
type Family struct {
	Oracle int
	// Draw, if it is not 0, makes it the family of the term f_i of that draw.
	Draw       int
	Conditions []firstorder.Condition
	Triples    []Triple
	// Solution, Optimal and Least are x*, and the answer and the value there.
	Solution, Optimal, Least Sum
}

// An Assumption is a form that the method says is nonnegative, or zero.
type Assumption struct {
	Form
	Equality bool
	// Frame and Index say where it is written. Without a frame it is the bound σ² of oracle Index,
	// and with Least it says that the least of the measures is at most this one.
	Frame *firstorder.Frame
	Index int
	Least bool
}

// Assumed is the Family of a [Constraint] that is one of an inequality's assumptions.
const Assumed = -1

// A Constraint names an inequality h ≥ 0, or an equation h = 0, that a proof may use: a condition of
// a family at its triples P and Q, or the assumption with the index P.
type Constraint struct {
	Family    int `json:"family"`
	Condition int `json:"condition"`
	P         int `json:"p"`
	Q         int `json:"q"`
}

// Constraints lists each constraint once.
func (q *Inequality) Constraints() iter.Seq[Constraint] {
	return func(yield func(Constraint) bool) {
		for k := range q.Assumed {
			if !yield(Constraint{Family: Assumed, P: k}) {
				return
			}
		}
		for k, family := range q.Families {
			for c, condition := range family.Conditions {
				for p := range family.Triples {
					for other := range family.Triples {
						if other > 0 && !condition.Pair {
							break
						}
						if constraint := (Constraint{k, c, p, other}); q.Has(constraint) && !yield(constraint) {
							return
						}
					}
				}
			}
		}
	}
}

// Has reports whether a constraint exists.
func (q *Inequality) Has(f Constraint) bool {
	if f.Family == Assumed {
		return inRange(f.P, len(q.Assumed))
	}
	if !inRange(f.Family, len(q.Families)) {
		return false
	}
	family := q.Families[f.Family]
	if !inRange(f.Condition, len(family.Conditions)) || !inRange(f.P, len(family.Triples)) || !inRange(f.Q, len(family.Triples)) {
		return false
	}
	switch c := &family.Conditions[f.Condition]; {
	case c.Inside && (family.Triples[f.P].Outside || family.Triples[f.Q].Outside):
		return false
	case c.Matrix:
		return f.P >= f.Q && f.Q > 0
	case c.Symmetric:
		return f.P > f.Q
	case c.Pair:
		return f.P != f.Q
	}
	return f.Q == 0
}

// Condition returns the condition of a constraint that exists. For an assumption, it only says whether that is an equation.
func (q *Inequality) Condition(f Constraint) *firstorder.Condition {
	if f.Family == Assumed {
		return &firstorder.Condition{Every: firstorder.Every{Inequality: firstorder.Inequality{Equality: q.Assumed[f.P].Equality}}}
	}
	return &q.Families[f.Family].Conditions[f.Condition]
}

// Form returns the h of a constraint that exists.
func (q *Inequality) Form(f Constraint) Form {
	if f.Family == Assumed {
		return q.Assumed[f.P].Form
	}
	family := q.Families[f.Family]
	return family.Form(&family.Conditions[f.Condition], family.Triples[f.P], family.Triples[f.Q])
}

// Form returns a condition at two triples.
func (family *Family) Form(c *firstorder.Condition, p, q Triple) Form {
	triples := [...]Triple{p, q, {}}
	centre := Triple{Point: family.Solution, Answer: family.Optimal, Value: family.Least}
	if c.Centred {
		centre = Triple{}
	}
	sum := func(l firstorder.Linear) (s Sum) {
		for _, t := range l {
			if t.Role == firstorder.Solution || t.Role == firstorder.Optimal {
				t.Index = len(triples) - 1
			}
			part, offset := triples[t.Index].Answer, centre.Answer
			if t.Role == firstorder.Argument || t.Role == firstorder.Solution {
				part, offset = triples[t.Index].Point, centre.Point
			}
			if s = s.Plus(t.Coefficient, part); len(offset) > 0 {
				s = s.Plus(t.Coefficient, offset)
			}
		}
		return s
	}
	h := Form{Constant: c.Constant}
	for _, product := range c.Products {
		h.addProduct(product.Coefficient, sum(product.Left), sum(product.Right), family.Draw)
	}
	for _, v := range c.Values {
		h.Values = h.Values.Plus(v.Coefficient, triples[v.Query].Value).Plus(v.Coefficient, centre.Value)
		h.addProduct(v.Coefficient, centre.Answer, triples[v.Query].Point, family.Draw)
	}
	return h
}

func (r *run) newFamily(oracle, draw int, class *firstorder.Class, optimal vector, least Sum) *Family {
	if _, known := r.system.conditions[class]; !known {
		r.system.conditions[class] = class.Conditions()
	}
	f := &Family{oracle, draw, r.system.conditions[class], []Triple{{}}, r.name(r.solution), r.name(optimal), least}
	r.Families = append(r.Families, f)
	return f
}

// at returns a triple of the family at a point, if it has one.
func (family *Family) at(point Sum) (Triple, bool) {
	k := slices.IndexFunc(family.Triples, func(t Triple) bool { return t.Point.Equal(point) })
	return family.Triples[max(k, 0)], k >= 0
}

// register adds the query with a point and an answer, both measured from x*. A function has one value
// at a point, so queries there share it. The terms' queries at a point that they share average to one of their mean.
func (r *run) register(family *Family, point, answer vector, outside bool) Triple {
	t := Triple{Point: r.name(point), Answer: r.name(answer), Outside: outside}
	known, met := family.at(t.Point)
	switch {
	case family.Draw > 0 && !r.isDrawn(point):
		t.Value = r.register(r.wholes[family.Oracle], point, r.beforeDraw(answer), false).Value
	case met:
		t.Value = known.Value
	case r.system.Method.Oracles[family.Oracle].Class.Kind != firstorder.Operator:
		t.Value = r.value()
	}
	if !slices.ContainsFunc(family.Triples, func(old Triple) bool { return old.Point.Equal(t.Point) && old.Answer.Equal(t.Answer) && !old.Outside }) {
		family.Triples = append(family.Triples, t)
	}
	return t
}

// gatherObjective adds the family of the objective Σ weight·f, at the points where each f has a query.
func (r *run) gatherObjective() {
	m, conditions := r.system.Method, r.system.objective
	if len(conditions) == 0 {
		return
	}
	objective := m.Objective()
	family := &Family{Oracle: WholeObjective, Conditions: conditions, Solution: r.name(r.solution)}
	for _, k := range objective {
		family.Optimal = family.Optimal.Plus(m.Oracles[k].Weight, r.wholes[k].Optimal)
		family.Least = family.Least.Plus(m.Oracles[k].Weight, r.wholes[k].Least)
	}
	for _, first := range r.wholes[objective[0]].Triples {
		if sum, ok := r.sumAt(first.Point, objective); ok {
			family.Triples = append(family.Triples, sum)
		}
	}
	r.Families = append(r.Families, family)
}

func (r *run) sumAt(point Sum, oracles []int) (Triple, bool) {
	sum := Triple{Point: point}
	for _, k := range oracles {
		t, ok := r.wholes[k].at(point)
		if !ok || t.Outside {
			return sum, false
		}
		weight := r.system.Method.Oracles[k].Weight
		sum.Answer, sum.Value = sum.Answer.Plus(weight, t.Answer), sum.Value.Plus(weight, t.Value)
	}
	return sum, true
}
