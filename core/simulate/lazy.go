package simulate

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A lazyRule says that outside the entries of the drawn rows a step changes one variable only, by
//
//	x⁺ = shrink(ρx + d, τ),
//
// where the push d is a sum of variables that rest there, and shrink is the soft threshold. A feature
// can then miss k steps, and be brought up to date at once when a row next has it: while x keeps its sign,
//
//	x ← shrink(ρᵏx + Gₖd, Gₖτ),   Gₖ = 1 + ρ + ... + ρᵏ⁻¹.
//
// Inside its rows a step adds σaᵢ to ρx + d, and δaᵢ to the next d. It leaves even that for later:
// it adds (σ − δ)aᵢ/ρ to x and δaᵢ to d, after which the step is one that was missed.
// With no threshold the rule is linear, and no feature is brought up to date at all: what a step
// adds is carried back to the start, from which all have missed the same k steps.
type lazyRule struct {
	moving    int     // the register of x
	keep, cut float64 // ρ and τ
	push      sum
	// carried says that the push is one register, which is then not kept up apart from it.
	carried     bool
	powers      []power // for each k up to the most steps that a feature can miss
	averaged    bool    // an epoch takes the mean of x
	everyColumn []int32 // those of a dense row
}

type power struct{ keep, total float64 } // ρᵏ and Gₖ

// A lazyMode follows the rule. Its own mode has all else that the step does.
type lazyMode struct {
	mode
	kick, turn sum // the multiples of aᵢ that are added to x and to d
}

// A recurrence is how one mode moves x, in exact numbers.
type recurrence struct {
	x                   firstorder.Term // with ρ as its coefficient
	push, along, turned firstorder.Linear
	cut                 float64
	gradients           []int // the registers of the full gradients that it reads
}

const (
	// leastKeep and leastPower keep 1/ρ and 1/ρᵏ far from overflow.
	leastKeep, leastPower = 1e-6, 1e-100
	// A sum over the steps is a difference of numbers up to 1/ρᵏ times as large, and loses as much.
	leastAveragedPower = 0.1
	// The lazy step is the faster while a batch has at most fewEntries and lazyShare of the features: see BenchmarkStep.
	fewEntries, lazyShare = 16, 0.125
	// The table of powers has a length between these.
	minMissed, maxMissed = 1 << 10, 1 << 18
)

// findLazyRule takes the rule from the likeliest mode, and marks each mode that follows it.
func (p *Program) findLazyRule(steps []resolved) {
	rows, m := &p.problem.Rows, p.method
	pays := float64(p.batch)*p.problem.Entries() <= fewEntries+lazyShare*float64(rows.Width)
	if !pays && rows.Sparse() || len(steps) > 1 || m.Schedule == firstorder.Flow || slices.Contains(p.scalar, false) {
		return
	}
	s, modes := steps[0], p.steps[0].modes
	usual, ok := p.recurrence(s.frame, s.modes[likeliest(m.Steps[0].Modes)])
	if !ok || !usual.allows(m.Epoch) {
		return
	}
	// Bringing all features up to date once in so many steps costs next to nothing.
	rule := newLazyRule(usual.x.Coefficient.Float64(), usual.cut, min(minMissed+4*rows.Width, maxMissed))
	if m.Epoch != nil && m.Epoch.Average != nil {
		rule.averaged = true
		if k := slices.IndexFunc(rule.powers, func(p power) bool { return p.keep < leastAveragedPower }); k >= 0 {
			rule.powers = rule.powers[:k+1]
		}
	}
	rule.moving, rule.push = p.register(usual.x), p.sum(usual.push)
	rule.carried = len(usual.push) == 1 && usual.push[0].Role != vector
	for k, r := range s.modes {
		own, ok := p.recurrence(s.frame, r)
		if !ok || !(firstorder.Linear{own.x}).Equal(firstorder.Linear{usual.x}) || !own.push.Equal(usual.push) ||
			own.cut != usual.cut || !slices.Equal(own.gradients, usual.gradients) {
			continue
		}
		lazy := &lazyMode{kick: p.sum(own.along.Minus(own.turned).Times(own.x.Coefficient.Inv())), turn: p.sum(own.turned)}
		lazy.rows, lazy.adds = modes[k].rows, modes[k].adds
		for _, q := range slices.Concat(modes[k].before, modes[k].during) {
			switch q.kind {
			case gradient:
				lazy.before = append(lazy.before, q)
			case onTerm:
				lazy.during = append(lazy.during, q)
				rule.carried = rule.carried && !slices.ContainsFunc(q.centre.vectors, func(t term) bool { return t.at == rule.push.vectors[0].at })
			}
		}
		modes[k].lazy = lazy
	}
	for _, mode := range modes {
		if rule.carried && mode.lazy != nil {
			mode.lazy.adds = slices.DeleteFunc(slices.Clone(mode.adds), func(a assignment) bool { return a.to == rule.push.vectors[0].at })
		}
	}
	for j := 0; j < rows.Width && !rows.Sparse(); j++ {
		rule.everyColumn = append(rule.everyColumn, int32(j))
	}
	p.lazy = rule
	if p.findStreak(); !pays && p.streak == nil {
		for k := range modes {
			modes[k].lazy = nil
		}
	}
}

// WastesSparsity reports whether a step reads a few sparse rows, yet goes through many times as many features.
func (p *Program) WastesSparsity() bool {
	return p.lazy == nil && p.method.Has(firstorder.Sample) && p.problem.Rows.Sparse() &&
		float64(p.batch)*p.problem.Entries()+fewEntries <= lazyShare*float64(p.problem.Rows.Width)
}

func newLazyRule(keep, cut float64, mostMissed int) *lazyRule {
	powers := append(make([]power, 0, mostMissed+1), power{keep: 1})
	for k := 0; k < mostMissed && powers[k].keep > leastPower; k++ {
		powers = append(powers, power{keep * powers[k].keep, keep*powers[k].total + 1})
	}
	return &lazyRule{keep: keep, cut: cut, powers: powers}
}

// allows reports whether an epoch's average, if it has one, can wait too: the plain mean of an x with a linear rule.
func (c recurrence) allows(e *firstorder.Epoch) bool {
	return e == nil || e.Average == nil ||
		c.cut == 0 && e.Average.Theta.Equal(one) && e.Average.Of.Equal(firstorder.Variable(c.x.Role, c.x.Index))
}

// recurrence reads a mode's rules as a lazy rule, if they are one.
func (p *Program) recurrence(f *frame, r rules) (c recurrence, ok bool) {
	type variable struct {
		role  firstorder.Role
		index int
	}
	changes, moving := map[variable]firstorder.Linear{}, 0
	var next firstorder.Linear
	r.shared(func(v, rule firstorder.Linear) {
		change := rule.Minus(v)
		if changes[variable{v[0].Role, v[0].Index}] = change; len(p.sum(change).vectors) > 0 {
			c.x, next, moving = v[0], rule, moving+1
		}
	})
	changing := func(t firstorder.Term) bool { return p.alongRow(t) || len(changes[variable{t.Role, t.Index}]) > 0 }
	tasks, thresholded := f.needed(slices.Concat(r.states, r.means, r.rows)), false
	for _, t := range tasks {
		switch {
		case t.kind == onTerm:
		case t.kind == gradient && !slices.ContainsFunc(t.centre, changing):
			c.gradients = append(c.gradients, t.result.Index)
		case t.kind == threshold && !thresholded && next.Equal(firstorder.Linear{t.result}) &&
			!slices.ContainsFunc(tasks, func(other task) bool { return reads(other.centre, t.result) }):
			next, c.cut, thresholded = t.centre, t.step.Mul(t.part.L1).Float64(), true
		default:
			return c, false
		}
	}
	c.x.Coefficient = next.At(c.x.Role, c.x.Index)
	for _, t := range next.Minus(firstorder.Linear{c.x}) {
		if p.alongRow(t) {
			c.along = append(c.along, t)
		} else {
			c.push, c.turned = append(c.push, t), c.turned.Plus(t.Coefficient, changes[variable{t.Role, t.Index}])
		}
	}
	keep := c.x.Coefficient.Float64()
	return c, moving == 1 && keep >= leastKeep && keep <= 1
}
