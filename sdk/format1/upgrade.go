package format1

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Upgrade checks m, which may be anything, and returns a valid general description with the same
// meaning. The error is a [*firstorder.RuleError] if m is well formed, but is about nothing.
func (m *Method) Upgrade() (general *firstorder.Method, err error) {
	if m.Matrices != nil {
		if m, err = m.asRule(); err != nil {
			return nil, err
		}
	}
	if err := m.validate(); err != nil {
		return nil, err
	}
	u := upgrade{old: m, b: rule.NewBuilder(), variables: map[firstorder.Role][]rule.Vector{}}
	u.declare()
	u.inputs(u.points())
	u.supplies()
	u.steps()
	u.epoch()
	u.b.Output(u.sum("the output", m.Output, firstorder.State, firstorder.Mean))
	if err := cmp.Or(u.err, m.checkMeaning()); err != nil {
		return nil, err
	}
	return u.b.Build()
}

// An upgrade says to a builder what a description says, and remembers the first sum that it could not read.
type upgrade struct {
	old       *Method
	b         *rule.Builder
	variables map[firstorder.Role][]rule.Vector
	err       error
}

var (
	ownRoles   = []firstorder.Role{firstorder.State, firstorder.Mean, firstorder.Own, Read}
	otherRoles = append([]firstorder.Role{firstorder.Other, firstorder.OtherRead}, ownRoles...)
)

func (u *upgrade) define(role firstorder.Role, v rule.Vector) {
	u.variables[role] = append(u.variables[role], v)
}

// sum returns the vector that l stands for, if it reads only variables that exist and have one of the roles.
func (u *upgrade) sum(place string, l firstorder.Linear, roles ...firstorder.Role) (v rule.Vector) {
	for k, t := range l {
		var err error
		switch {
		case !slices.Contains(roles, t.Role):
			err = fmt.Errorf("a term has the role %.40q, but only %q can be read here", t.Role, roles)
		case t.Index < 0 || t.Index >= len(u.variables[t.Role]):
			err = fmt.Errorf("there is no %s %d", t.Role, t.Index)
		case t.Role == firstorder.OtherRead && u.old.Inputs[t.Index].Kind != Sample:
			err = fmt.Errorf("input %d is not a sample, so it has no value for row j", t.Index)
		case slices.ContainsFunc(l[:k], func(s firstorder.Term) bool { return s.Role == t.Role && s.Index == t.Index }):
			err = fmt.Errorf("%s %d occurs twice", t.Role, t.Index)
		}
		if err = cmp.Or(err, firstorder.ValidNumbers(&t.Coefficient)); err != nil {
			u.err = cmp.Or(u.err, firstorder.Within(place, err))
			return rule.Vector{}
		}
		v = v.Plus(u.variables[t.Role][t.Index].Times(t.Coefficient))
	}
	return v
}

func (u *upgrade) declare() {
	b, c := u.b, u.old.Class
	b.Assume(c.LeastG, c.L)
	b.TermsFrom(c.LeastF)
	b.Regulariser(c.Regulariser)
	b.Count(c.N)
	if c.Sigma2 != nil {
		b.Sigma2(*c.Sigma2)
	}
	for _, name := range u.old.States {
		u.define(firstorder.State, b.State(name))
	}
	for _, name := range u.old.Tables {
		table := b.Table(name)
		u.define(firstorder.Mean, table.Mean())
		u.define(firstorder.Own, table.Own())
		u.define(firstorder.Other, table.Other())
	}
}

func (u *upgrade) points() (points []rule.Vector) {
	for q, p := range u.old.Points {
		points = append(points, u.sum(fmt.Sprint("point ", q), p.At, firstorder.State, firstorder.Mean))
		if p.Name != "" || !slices.ContainsFunc(u.old.Inputs, func(in Input) bool { return in.Kind != Error && in.Point == q }) {
			u.b.Point(p.Name, points[q])
		}
	}
	return points
}

func (u *upgrade) inputs(points []rule.Vector) {
	b, ranges := u.b, u.old.Class.Components
	var g rule.Oracle
	var components []rule.Oracle
	if len(ranges) == 0 {
		g = b.G()
	} else {
		components = b.Components(len(ranges), ranges...)
		g = rule.Mean(components...)
	}
	own, other := make([]rule.Vector, len(u.old.Inputs)), make([]rule.Vector, len(u.old.Inputs))
	for k, in := range u.old.Inputs {
		switch in.Kind {
		case Full:
			own[k] = b.Gradient(g, points[in.Point])
		case Sample:
			own[k], other[k] = b.Sample(points[in.Point]), b.OtherSample(points[in.Point])
		case Component:
			own[k] = b.Gradient(components[in.Component], points[in.Point])
		}
	}
	for k, in := range u.old.Inputs {
		if in.Kind == Error {
			own[k] = b.Inexact(own[in.Of], in.Relative, in.Absolute).Minus(own[in.Of])
		}
	}
	u.variables[Read], u.variables[firstorder.OtherRead] = own, other
}

func (u *upgrade) supplies() {
	for k, s := range u.old.Supplies {
		place := fmt.Sprint("supply rate ", k)
		var products []firstorder.Product
		for _, p := range s.Products {
			products = append(products, rule.Dot(u.sum(place, p.Left, ownRoles...), u.sum(place, p.Right, ownRoles...)))
		}
		u.b.Supply(s.Name, s.Bound, products...)
	}
}

func (u *upgrade) steps() {
	give := u.b.Next
	if u.old.Schedule == firstorder.Flow {
		give = u.b.Derivative
	}
	step := func(k int) {
		for j, mode := range u.old.Steps[k].Modes {
			place := fmt.Sprintf("step %d, mode %d", k, j)
			rules := func(role firstorder.Role, sums []firstorder.Linear, roles []firstorder.Role) {
				for at, l := range sums {
					give(u.variables[role][at], u.sum(place, l, roles...))
				}
			}
			u.b.Sometimes(mode.Probability, func() {
				rules(firstorder.State, mode.States, ownRoles)
				rules(firstorder.Own, mode.Own, ownRoles)
				rules(firstorder.Other, mode.Others, otherRoles)
			})
		}
	}
	if u.old.Schedule == firstorder.Horizon {
		u.b.Horizon(len(u.old.Steps), step)
	} else {
		step(0)
	}
}

func (u *upgrade) epoch() {
	b, e := u.b, u.old.Epoch
	if e == nil {
		return
	}
	b.Epoch(e.Length)
	if a := e.Average; a != nil {
		averaged := b.AverageBefore
		if a.After {
			averaged = b.AverageAfter
		}
		average := averaged(u.sum("the average", a.Of, firstorder.State), a.Theta)
		if u.define(firstorder.Averaged, average); a.Pick {
			b.Pick(average)
		}
	}
	for _, row := range e.Keep {
		u.define(Kept, u.sum("kept rows", row, firstorder.State))
	}
	for k, restart := range e.Restart {
		b.Restart(u.variables[firstorder.State][k], u.sum("restart rules", restart, Kept, firstorder.Averaged))
	}
}
