package lmi

import (
	"slices"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A scene is one inequality for a method without tables, with its own symbols.
// It remembers the points that it has met, to assume the facts between them.
type scene struct {
	inequality
	symbols
	system  *System
	visited []triple // of g
	sampled []triple // of f_i, at points that are fixed before i is drawn
}

func (s *System) scene(name string) *scene {
	return &scene{inequality: inequality{name: name}, system: s}
}

func find(triples []triple, x vector) int {
	return slices.IndexFunc(triples, func(t triple) bool { return t.x.equal(x) })
}

// at returns g's triple at x. If x depends on i, so does its gradient, and its
// value is an expectation.
func (sc *scene) at(x vector) triple {
	if x.equal(vector{}) {
		return optimum
	}
	if k := find(sc.visited, x); k >= 0 {
		return sc.visited[k]
	}
	t := triple{strconv.Itoa(len(sc.visited)), x, sc.mean(), sc.value()}
	if !x.dev.IsZero() {
		t.grad = t.grad.add(sc.dev())
	}
	sc.visited = append(sc.visited, t)
	return t
}

// sample returns ∇f_i(x) − ∇f_i(x*), for an x that does not depend on i.
func (sc *scene) sample(x vector) vector {
	if k := find(sc.sampled, x); k >= 0 {
		return sc.sampled[k].grad
	}
	t := sc.at(x)
	t.grad = t.grad.add(sc.dev())
	sc.sampled = append(sc.sampled, t)
	return t.grad
}

// step reads the inputs at a state, assumes what is known about them, and
// returns the reader of the step's rules.
func (sc *scene) step(state []vector) reader {
	s, m := sc.system, sc.system.scaled
	centred := make([]vector, len(m.Inputs))
	read := reading(state, centred)
	for k, in := range m.Inputs {
		switch in.Kind {
		case firstorder.Full:
			centred[k] = sc.at(read.sum(m.Points[in.Point].At)).grad
		case firstorder.Sample:
			centred[k] = sc.sample(read.sum(m.Points[in.Point].At))
		default:
			centred[k] = sc.mean().add(sc.dev())
		}
	}
	s.trust(&sc.inequality, read)

	// ∇f_i(x*) is left out only if it cancels or is declared to be 0. The rules
	// have made sure that σ² is declared if it does not cancel.
	inputs := slices.Clone(centred)
	if m.NeedsSigma2() && !m.Class.Sigma2.IsZero() {
		noise := sc.dev()
		s.assume(&sc.inequality, "sigma2", inner(noise, noise).times(minusOne), *m.Class.Sigma2)
		for k, in := range m.Inputs {
			if in.Kind == firstorder.Sample {
				inputs[k] = inputs[k].add(noise)
			}
		}
	}
	for k, in := range m.Inputs {
		if in.Kind == firstorder.Error {
			allowed := inputs[in.Of].times(in.Relative)
			s.assume(&sc.inequality, indexed("error", k), inner(allowed, allowed).minus(inner(inputs[k], inputs[k])), in.Absolute.Mul(in.Absolute))
		}
	}
	return reading(state, inputs)
}

// addNext adds c·E V(ξ⁺), over the modes of a step.
func (sc *scene) addNext(v *storage, factor Factor, c exact.Number, step firstorder.Step, read reader) {
	for _, mode := range step.Modes {
		v.add(sc, factor, c.Mul(mode.Probability), read.each(mode.States))
	}
}

// facts assumes the interpolation inequalities, and returns the inequality.
func (sc *scene) facts() *inequality {
	// With equal curvatures the facts would lose the function values, so the
	// class is widened a little.
	widened := func(least exact.Number) firstorder.Curvature {
		if most := exact.Frac(9999, 10000); least.Cmp(most) > 0 {
			least = most
		}
		return firstorder.Curvature{Least: least, L: one}
	}
	class := sc.system.scaled.Class
	sc.system.interpolate(&sc.inequality, "g", sc.visited, widened(class.LeastG))
	sc.system.interpolate(&sc.inequality, "f", sc.sampled, widened(class.LeastF))
	return &sc.inequality
}
