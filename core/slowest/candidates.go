package slowest

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// The range of g's curvature is cut into this many parts. With tables an instance costs more.
const (
	coarseParts = 8
	fineParts   = 20
)

// candidates returns the instances to try, with those that are most often slowest first.
func candidates(m *firstorder.Method) []Instance {
	c := m.Class
	if m.Has(firstorder.Component) {
		return componentCandidates(c)
	}
	alike := func(curvature exact.Number) Instance {
		return Instance{Groups: []Group{{curvature, exact.Int(1)}}, N: c.N}
	}
	instances := []Instance{alike(c.LeastG), alike(c.L)}
	varied := m.Has(firstorder.Sample) && !c.N.Equal(exact.Int(1)) && c.LeastF.Cmp(c.L) < 0
	parts := coarseParts
	if varied && len(m.Tables) == 0 {
		parts = fineParts
	}
	for _, mean := range means(c, parts) {
		next := alike(mean)
		if varied {
			next = widest(c, mean)
		}
		if len(next.Groups) > 1 || !mean.Equal(c.LeastG) {
			instances = append(instances, next)
		}
	}
	if slices.ContainsFunc(m.Inputs, func(in firstorder.Input) bool { return !in.Relative.IsZero() }) {
		instances = withErrors(instances, c, varied)
	}
	return instances
}

// means returns curvatures from g's least up to, and without, L.
func means(c firstorder.Class, parts int) []exact.Number {
	grid, step := []exact.Number{c.LeastG}, c.L.Sub(c.LeastG).Div(exact.Int(int64(parts)))
	for k := 1; k < parts && !step.IsZero(); k++ {
		grid = append(grid, grid[k-1].Add(step))
	}
	return grid
}

// widest returns the curvatures with a given mean that are furthest apart.
func widest(c firstorder.Class, mean exact.Number) Instance {
	one, width := exact.Int(1), c.L.Sub(c.LeastF)
	high := mean.Sub(c.LeastF).Div(width)
	var between Group
	if whole := high.Mul(c.N).Floor(); !whole.Equal(high.Mul(c.N)) {
		between = Group{c.LeastF.Add(width.Mul(high.Mul(c.N).Sub(whole))), c.N.Inv()}
		high = whole.Div(c.N)
	}
	groups := []Group{{c.L, high}, between, {c.LeastF, one.Sub(high).Sub(between.Share)}}
	return Instance{Groups: slices.DeleteFunc(groups, func(g Group) bool { return g.Share.IsZero() }), N: c.N}
}

// withErrors gives each instance the relative errors at their limits. It adds the
// one in the plane, where an error can oppose the gradients of steep terms.
func withErrors(instances []Instance, c firstorder.Class, varied bool) (all []Instance) {
	for _, in := range instances {
		against, along := in, in
		against.ErrorSign, along.ErrorSign = -1, 1
		all = append(all, against, along)
	}
	half := exact.Frac(1, 2)
	if !varied || !c.N.Mul(half).IsInt() {
		return all
	}
	// g's least curvature is l_f + (L − l_f)·cos², with cos = 2t/(1 + t²) rounded up.
	square := c.LeastG.Sub(c.LeastF).Div(c.L.Sub(c.LeastF)).Float64()
	const up = 1 + 1e-9
	t, one := exact.Float(up*math.Sqrt(square)/(1+math.Sqrt(1-square))), exact.Int(1)
	cos, sin := t.Add(t).Div(one.Add(t.Mul(t))), one.Sub(t.Mul(t)).Div(one.Add(t.Mul(t)))
	if square == 0 || cos.Cmp(sin) > 0 {
		return all
	}
	return append(all, Instance{Groups: []Group{{c.L, half}, {c.LeastF, half}}, N: c.N, Plane: exact.Vector{cos, sin}})
}

// componentCandidates raises the terms from their least curvatures to reach each
// mean: all in proportion, and one after another, starting from each in turn.
func componentCandidates(c firstorder.Class) (instances []Instance) {
	n := exact.Int(int64(len(c.Components)))
	var least, room exact.Number
	for _, f := range c.Components {
		least, room = least.Add(f.Least), room.Add(f.L.Sub(f.Least))
	}
	add := func(rise func(room exact.Number) exact.Number, first int) {
		in := Instance{Groups: make([]Group, len(c.Components)), N: n}
		for k := range c.Components {
			j := (first + k) % len(c.Components)
			in.Groups[j] = Group{c.Components[j].Least.Add(rise(c.Components[j].L.Sub(c.Components[j].Least))), n.Inv()}
		}
		mean := in.meanCurvature()
		known := slices.ContainsFunc(instances, func(other Instance) bool {
			return slices.EqualFunc(in.Groups, other.Groups, func(a, b Group) bool { return a.Curvature.Equal(b.Curvature) })
		})
		if !known && mean.Cmp(c.LeastG) >= 0 && mean.Cmp(c.L) <= 0 {
			instances = append(instances, in)
		}
	}
	grid := slices.Insert(means(c, coarseParts), 1, c.L)
	for first := range c.Components {
		for k, mean := range grid {
			total := clamp(mean.Mul(n).Sub(least), room)
			left := total
			add(func(room exact.Number) exact.Number {
				rise := clamp(left, room)
				left = left.Sub(rise)
				return rise
			}, first)
			if k < 2 && !room.IsZero() {
				add(func(own exact.Number) exact.Number { return own.Mul(total).Div(room) }, 0)
			}
		}
	}
	return instances
}

// clamp returns the number from 0 to most that is nearest to x.
func clamp(x, most exact.Number) exact.Number {
	switch {
	case x.Sign() < 0:
		return exact.Number{}
	case x.Cmp(most) > 0:
		return most
	}
	return x
}
