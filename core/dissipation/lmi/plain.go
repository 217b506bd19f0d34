package lmi

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// plainStep is the step of a plain iteration, from a state that one step has
// reached. With memory, the mean state ends with g₋, the last gradient of g,
// and δ, the last move of the query point v.
type plainStep struct {
	*tables
	symbols
	memory   bool
	state    []vector // in terms of the coordinates ξ
	kept     []int    // the entries of the state that are coordinates
	gradient vector   // ∇g(v)
	read     reader
	next     move
}

// advance takes the step from the state and the gradient.
func (p *plainStep) advance() {
	p.read = p.reader(p.state, p.gradient)
	p.next = p.move(p.read)
	if p.memory {
		moved := p.reader(p.next.state, vector{}).sum(p.point).minus(p.read.sum(p.point))
		p.next.state = append(p.next.state, p.gradient, moved)
	}
}

// newPlainStep takes one step from a free state, to find which entries of a
// reached state determine the others, and then a second one from there.
func newPlainStep(m *firstorder.Method, memory bool) *plainStep {
	p := &plainStep{tables: newTables(m), memory: memory}
	if memory {
		p.findStore()
	}
	var free symbols
	p.state, p.gradient = free.state(len(m.States)+p.count()), free.mean()
	p.advance()

	var reached exact.Span
	p.state = nil
	for k, entry := range p.next.state {
		flat := make(exact.Vector, free.means)
		copy(flat, entry.mean)
		weights, added := reached.Include(append(flat, entry.dev...))
		if p.state = append(p.state, vector{mean: weights}); added {
			p.kept = append(p.kept, k)
		}
	}
	p.means = len(p.kept)
	p.gradient = p.mean()
	if memory {
		// The change of the gradient is small where the rate is decided, so it
		// makes a better symbol than the gradient.
		p.gradient = p.gradient.add(p.lastGradient())
	}
	p.advance()
	return p
}

func (p *plainStep) lastGradient() vector { return p.state[len(p.state)-2] }

func (p *plainStep) lastMove() vector { return p.state[len(p.state)-1] }

func (p *plainStep) coordinates(state []vector) (xi []vector) {
	for _, k := range p.kept {
		xi = append(xi, state[k])
	}
	return xi
}

// plain asks for E V⁺ ≤ (1 − γ)V, where V is ξᵀPξ, plus avg (Y_j − Ȳ)ᵀS(Y_j − Ȳ),
// plus, with memory, multiples of the slack in the facts about stored points.
func (s *System) plain(memory bool) {
	p, class := newPlainStep(s.scaled, memory), s.scaled.Class
	step := &inequality{name: "step"}
	terms := storageTerms{name: "V", p: s.quadratic("V.P", len(p.kept)), coordinates: p.describe()}
	now := products(p.coordinates(p.state))
	terms.p.add(step, One, one, now)
	terms.p.add(step, Gap, minusOne, now)
	terms.p.add(step, One, minusOne, products(p.coordinates(p.next.state)))
	s.requireBounding(terms.p.definite("positive"), p.read.sum(s.scaled.Output))
	if p.spread && p.count() > 0 {
		terms.s = s.quadratic("V.S", p.count())
		terms.s.add(step, One, one, p.covariance)
		terms.s.add(step, Gap, minusOne, p.covariance)
		terms.s.add(step, One, minusOne, p.nextCovariance(p.next))
		s.require(terms.s.definite("positive tables"))
	}

	g := function{name: "g", least: class.LeastG, renewal: one, fresh: triple{"new", p.read.sum(p.point), p.gradient, p.value()}}
	if memory {
		g.stored = &triple{"old", g.fresh.x.minus(p.lastMove()), p.lastGradient(), p.value()}
	}
	terms.slacks = s.remember(step, g)
	if p.spread {
		f := function{name: "f", least: class.LeastF, renewal: p.share, fresh: g.fresh}
		f.fresh.grad = p.gradient.add(p.deviation(p.count()))
		if p.gradients != nil {
			at := p.rows(p.points, p.read)
			f.stored = &triple{"tab", at, p.rows(p.gradients, p.read), p.valueAbove(f.least, at)}
			terms.gradients, terms.points = p.gradients, p.points
		}
		terms.slacks = append(terms.slacks, s.remember(step, f)...)
	}
	s.trust(step, p.read)
	s.require(step)
	s.storages, s.start, s.memory = append(s.storages, terms), s.plainStart(*p, terms), true
}

// A function is g, or f_j averaged over j, with its triple at the query point
// and perhaps a stored one, which that replaces with the probability renewal.
type function struct {
	name           string
	least, renewal exact.Number
	fresh          triple
	stored         *triple
}

// remember assumes the facts about a function. For the two between its stored
// triple and x* it also puts a multiple a·h of their slack into the storage.
func (s *System) remember(step *inequality, f function) (slacks []slackTerm) {
	if f.stored == nil {
		s.interpolate(step, f.name, []triple{f.fresh}, firstorder.Curvature{Least: f.least, L: one})
		return nil
	}
	fresh, stored := f.fresh, *f.stored
	name := func(p, q triple) string { return step.name + ": " + pairName(f.name, p, q) }
	var now, then [2]form
	now[0], now[1] = interpolation(fresh, optimum, f.least, one)
	then[0], then[1] = interpolation(stored, optimum, f.least, one)
	s.assume(step, pairName(f.name, fresh, optimum), now[0], exact.Number{})
	s.assume(step, pairName(f.name, optimum, fresh), now[1], exact.Number{})
	for k, pair := range [][2]triple{{stored, optimum}, {optimum, stored}} {
		// The term −γ·a·h of (1 − γ)V is part of the multiplier, so λ > γ·a.
		a, lambda := s.unknown("V."+pairName(f.name, pair[0], pair[1])), s.multiplier(name(pair[0], pair[1]))
		s.requireSign(a)
		s.requirePositive(s.Unknowns[lambda].Name, summand{lambda, One, one}, summand{a, Gap, minusOne})
		step.add(a, One, f.renewal, then[k].minus(now[k]))
		step.add(lambda, One, minusOne, then[k])
		slacks = append(slacks, slackTerm{a, f.name == "f", k == 0})
	}

	forward, backward := interpolation(fresh, stored, f.least, one)
	s.assume(step, pairName(f.name, fresh, stored), forward, exact.Number{})
	// The stored value nearly cancels between four of these terms. Measuring the
	// last multiplier from where it cancels exactly saves the solver those digits.
	last := []summand{{s.multiplier(name(stored, fresh) + " offset"), One, one}}
	if !f.least.Equal(one) {
		last = append(last, summand{last[0].unknown - 1, One, one},
			summand{slacks[0].unknown, One, f.renewal}, summand{slacks[1].unknown, One, f.renewal.Neg()})
	}
	s.requirePositive(name(stored, fresh), last...)
	for _, t := range last {
		step.add(t.unknown, One, t.coefficient.Neg(), backward)
	}
	return slacks
}

// describe says what each coordinate is.
func (p *plainStep) describe() (coordinates []coordinate) {
	var all []coordinate
	for k := range p.method.States {
		all = append(all, coordinate{sum: firstorder.Variable(firstorder.State, k)})
	}
	for k := range p.method.Tables {
		all = append(all, coordinate{sum: firstorder.Variable(firstorder.Mean, k)})
	}
	all = slices.Concat(all, slices.Repeat([]coordinate{{memory: meanPoint}}, p.count()-len(p.method.Tables)),
		[]coordinate{{memory: lastGradient}, {memory: lastMove}})
	for _, k := range p.kept {
		coordinates = append(coordinates, all[k])
	}
	return coordinates
}
