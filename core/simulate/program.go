package simulate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/regression"
)

var one = exact.Int(1)

// A Program is a method on a problem, as weighted sums of a machine's registers.
type Program struct {
	method  *firstorder.Method
	problem *regression.Problem
	parts   []regression.Part
	batch   int
	share   float64 // of one row in the batch

	// Where each kind of register starts. The shared variables come first.
	means, owns, commons, average, registers int
	// scalars is how many multiples of a drawn row there are: one for each table, then one for each query.
	scalars int
	layout

	start    mode
	steps    []step
	end      []query
	output   sum
	lazy     *lazyRule // nil if every step goes through all features
	streak   *streak   // nil unless every step is one simple lazy step
	averaged sum
	restart  []assignment
	theta    float64 // by which the weights of the average grow
	timeStep float64
}

// Roles of this package's own.
const (
	common firstorder.Role = "common" // the part that all rows of a table share
	vector firstorder.Role = "vector" // a register
	slope  firstorder.Role = "slope"  // a sample's multiple of the row aᵢ
)

// A sum is a weighted sum of registers, and of multiples of the row aᵢ.
type sum struct {
	vectors, scalars []term
}

type term struct {
	at     int
	weight float64
}

// An assignment gives a register, or a row of a table, its next value.
type assignment struct {
	to    int
	value sum
}

type step struct {
	law   law
	modes []mode
}

// A mode is all that a step does once its draws are made.
type mode struct {
	// The queries that it needs: before it reads a drawn row, for each such row, and after them all.
	before, during, after []query

	sets  []assignment
	adds  []assignment // of a multiple of aᵢ to a register, which needs no pass over the rest
	rows  []assignment
	sweep *sweep    // nil unless it goes through every row of the tables
	lazy  *lazyMode // nil unless it can leave features for later
}

// Compile prepares a method for a problem, of which its oracle k stands for parts[k].
// An error says why the method cannot be run.
func Compile(m *firstorder.Method, problem *regression.Problem, parts []regression.Part) (*Program, error) {
	n, tables := exact.Int(int64(problem.Rows.Count)), len(m.Tables)
	switch {
	case tables > 0 && !m.N.Equal(n):
		return nil, fmt.Errorf("it is described for %s terms, but the data have %s rows", m.N, n)
	case m.BatchSize().Cmp(n) > 0:
		return nil, fmt.Errorf("its batch of %s is larger than the %s rows of the data", m.Batch.Short(), n)
	case !m.BatchSize().Equal(one):
		if err := m.CheckMeaning(); err != nil {
			return nil, err
		}
	}
	p := &Program{method: m, problem: problem, parts: parts, batch: int(m.BatchSize().Int64()), means: len(m.States)}
	p.owns, p.commons, p.average = p.means+tables, p.means+2*tables, p.means+3*tables
	p.registers, p.share = p.average+1, 1/float64(p.batch)

	start, steps, end, err := p.resolveFrames()
	if err != nil {
		return nil, err
	}
	p.layOut(start, steps)
	p.start = p.mode(start.frame, start.modes[0])
	for k, s := range steps {
		if err := p.addStep(s, m.Steps[k].Modes); err != nil {
			return nil, err
		}
	}
	for _, q := range end.frame.needed(end.modes[0].states) {
		p.end = append(p.end, p.query(q))
	}
	p.output = p.sum(end.modes[0].states[0])
	p.findLazyRule(steps)
	switch m.Schedule {
	case firstorder.Epochs:
		return p, p.addEpoch(m.Epoch)
	case firstorder.Flow:
		return p, p.chooseTimeStep()
	}
	return p, nil
}

// rules are a mode's, with each symbol replaced by what a machine computes.
type rules struct {
	states, means, commons, rows []firstorder.Linear
	others                       []firstorder.Linear // as described: only their Other and OtherRead matter
}

// A resolved frame has rules that read its queries.
type resolved struct {
	frame *frame
	modes []rules
}

// resolveFrames gives the start, the steps and the end registers of their own, so that
// measuring a run does not disturb it.
func (p *Program) resolveFrames() (start resolved, steps []resolved, end resolved, err error) {
	m := p.method
	reserve := func(frames ...*firstorder.Frame) int {
		first := p.registers
		for _, f := range frames {
			p.registers, p.scalars = max(p.registers, first+len(f.Queries)), max(p.scalars, len(m.Tables)+len(f.Queries))
		}
		return first
	}
	f := newFrame(m, &m.Start.Frame, p.parts, reserve(&m.Start.Frame))
	start = resolved{f, []rules{{states: f.all(m.Start.States), rows: f.all(m.Start.Tables)}}}

	f = newFrame(m, &m.End.Frame, p.parts, reserve(&m.End.Frame))
	end = resolved{f, []rules{{states: f.all([]firstorder.Linear{m.End.Output})}}}
	frames := []*frame{start.frame, end.frame}

	first := reserve(m.Frames()[1 : 1+len(m.Steps)]...)
	for k := range m.Steps {
		s := resolved{frame: newFrame(m, &m.Steps[k].Frame, p.parts, first)}
		s.frame.boundErrors()
		for _, given := range m.Steps[k].Modes {
			r := rules{states: s.frame.all(given.States), rows: s.frame.all(given.Own), others: given.Others}
			for t, others := range given.Others {
				r.means = append(r.means, s.frame.linear(given.NextMean(t, m.BatchSize().Div(m.N))))
				r.commons = append(r.commons, s.frame.linear(others.Recast(common, "")))
			}
			s.modes = append(s.modes, r)
		}
		steps, frames = append(steps, s), append(frames, s.frame)
	}
	for _, f := range frames {
		if f.err != nil {
			return start, steps, end, f.err
		}
	}
	return start, steps, end, nil
}

var errModes = errors.New("the probabilities of the modes must be positive and sum to 1")

func (p *Program) addStep(s resolved, given []firstorder.Mode) error {
	var total exact.Number
	var probabilities []float64
	var modes []mode
	for k, r := range s.modes {
		if given[k].Probability.Sign() <= 0 {
			return errModes
		}
		total, probabilities = total.Add(given[k].Probability), append(probabilities, given[k].Probability.Float64())
		modes = append(modes, p.mode(s.frame, r))
	}
	if !total.Equal(one) {
		return errModes
	}
	p.steps = append(p.steps, step{newLaw(probabilities), modes})
	return nil
}

func (p *Program) addEpoch(e *firstorder.Epoch) error {
	if e.Average != nil {
		if e.Average.Theta.Sign() <= 0 {
			return errors.New("the weights of the average must be positive")
		}
		p.averaged, p.theta = p.sum(e.Average.Of), e.Average.Theta.Float64()
	}
	for k, rule := range e.Restart {
		p.restart = append(p.restart, assignment{k, p.sum(rule)})
	}
	return nil
}

// shared calls visit with each variable that all terms share, and its rule.
func (r rules) shared(visit func(variable, next firstorder.Linear)) {
	for k, next := range r.states {
		visit(firstorder.Variable(firstorder.State, k), next)
	}
	for t, next := range r.means {
		visit(firstorder.Variable(firstorder.Mean, t), next)
		visit(firstorder.Variable(common, t), r.commons[t])
	}
}

func (p *Program) mode(f *frame, r rules) (result mode) {
	r.shared(func(variable, next firstorder.Linear) {
		to, change := p.register(variable[0]), p.sum(next.Minus(variable))
		switch {
		case len(change.vectors) > 0 || p.method.Schedule == firstorder.Flow:
			result.sets = append(result.sets, assignment{to, p.sum(next)})
		case len(change.scalars) > 0:
			result.adds = append(result.adds, assignment{to, change})
		}
	})
	for t, next := range r.rows {
		if p.drift != nil || !next.Equal(firstorder.Variable(firstorder.Own, t)) {
			result.rows = append(result.rows, assignment{t, p.sum(next)})
		}
	}
	result.sweep = p.newSweep(f, r.others)
	for _, q := range f.needed(slices.Concat(r.states, r.means, r.commons, r.rows, f.all(r.others))) {
		switch {
		case q.drawn && q.kind != onTerm && p.batch > 1:
			result.after = append(result.after, p.query(q))
		case q.drawn:
			result.during = append(result.during, p.query(q))
		default:
			result.before = append(result.before, p.query(q))
		}
	}
	return result
}

func (p *Program) register(t firstorder.Term) int {
	switch t.Role {
	case firstorder.Mean:
		return p.means + t.Index
	case firstorder.Own:
		return p.owns + t.Index
	case common:
		return p.commons + t.Index
	case firstorder.Averaged:
		return p.average
	}
	return t.Index
}

// alongRow reports whether a term is a multiple of the row aᵢ.
func (p *Program) alongRow(t firstorder.Term) bool {
	return t.Role == slope || t.Role == firstorder.Own && p.scalar[t.Index]
}

func (p *Program) sum(l firstorder.Linear) (s sum) {
	for _, t := range l {
		if weight := t.Coefficient.Float64(); p.alongRow(t) {
			s.scalars = append(s.scalars, term{t.Index, weight})
		} else {
			s.vectors = append(s.vectors, term{p.register(t), weight})
		}
	}
	return s
}
