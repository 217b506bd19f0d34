package simulate

import (
	"context"
	"math/rand/v2"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/regression"
)

// A machine is one run of a program.
type machine struct {
	*Program
	ctx               context.Context
	stop              context.CancelCauseFunc
	random            *rand.Rand
	time, evaluations int64

	value, next [][]float64 // each register, and where its next value is put together
	takenAt     [][]float64 // the point of each register that holds a full gradient
	table       table
	draws
	multiples   []float64 // the scalars, for each row of the batch in turn
	slot        int       // the row of the batch that is being read, or wholeBatch
	totalWeight float64   // of the epoch's average, in units of the last step's weight
	features    lazyFeatures
	descent     *kernel.Descent // x and d in a streak on dense rows

	solver     *regression.Solver
	subproblem regression.Problem

	spare, estimated []float64
	operands         [][]float64
	weights          []float64
}

// wholeBatch is the slot in which whatever depends on i stands for its mean over the batch.
const wholeBatch = -1

func newMachine(ctx context.Context, stop context.CancelCauseFunc, p *Program, random *rand.Rand) *machine {
	m := &machine{Program: p, ctx: ctx, stop: stop, random: random,
		takenAt: make([][]float64, p.registers), multiples: make([]float64, p.batch*p.scalars)}
	for range p.registers {
		m.value, m.next = append(m.value, m.vector()), append(m.next, m.vector())
	}
	m.spare, m.estimated = m.vector(), m.vector()
	m.prepareDraws()
	m.begin()
	return m
}

func (m *machine) vector() []float64 { return make([]float64, m.problem.Rows.Width) }

// begin gives each variable its first value.
func (m *machine) begin() {
	m.ask(m.start.before)
	m.prepare(m.start.sets)
	m.commit(&m.start)
	if len(m.start.during) > 0 {
		m.evaluations = 0 // the gradients of the terms give their mean as well
	}
	m.fillTable()
}

// estimate returns the output. Between restarts it is what a restart now would give.
func (m *machine) estimate() []float64 {
	m.settle()
	counted, early := m.evaluations, m.restart
	if e := m.method.Epoch; e == nil || m.time%e.Length == 0 {
		early = nil
	}
	m.prepare(early)
	m.swap(early)
	m.ask(m.end)
	m.evaluate(m.estimated, &m.output)
	m.swap(early)
	m.evaluations = counted
	return m.estimated
}

// stepsPerCheck is how often a loop of cheap steps looks for a cancellation.
const stepsPerCheck = 256

// advanceTo takes steps until a time, or until the run is cancelled.
func (m *machine) advanceTo(time int64) {
	for m.time < time && m.ctx.Err() == nil {
		until, checked := min(time, m.time+stepsPerCheck), m.evaluations
		switch {
		case m.streak == nil:
			for m.time < until && m.evaluations-checked <= stepsPerCheck {
				m.advance()
			}
		case m.problem.Rows.Sparse():
			m.sparseStreak(until)
		default:
			m.denseStreak(until)
		}
	}
}

// advance takes one step of the method's schedule.
func (m *machine) advance() {
	switch {
	case m.method.Epoch != nil:
		m.epochStep(m.method.Epoch)
	case m.timeStep > 0:
		m.rungeKutta()
	case len(m.steps) > 1:
		m.step(&m.steps[m.time])
	default:
		m.step(&m.steps[0])
	}
	m.time++
}

func (m *machine) epochStep(e *firstorder.Epoch) {
	if e.Average != nil && !e.Average.After {
		m.addToAverage()
	}
	m.step(&m.steps[0])
	if e.Average != nil && e.Average.After {
		m.addToAverage()
	}
	if (m.time+1)%e.Length == 0 {
		m.settle()
		m.prepare(m.restart)
		m.swap(m.restart)
		m.totalWeight = 0
	}
}

func (m *machine) addToAverage() {
	if m.features.active {
		m.features.addToAverage(m.lazy)
		return
	}
	m.totalWeight = m.totalWeight/m.theta + 1
	latest, average := m.next[m.average], m.value[m.average]
	m.evaluate(latest, &m.averaged)
	kernel.Axpy(-1, average, latest)
	kernel.Axpy(1/m.totalWeight, latest, average)
}

func (m *machine) step(s *step) {
	m.drawRows()
	mode := &s.modes[s.law.draw(m.random)]
	if mode.lazy != nil {
		m.lazyStep(mode.lazy)
		return
	}
	m.settle()
	m.ask(mode.before)
	for m.slot = 0; m.slot < m.batch; m.slot++ {
		m.readRow(mode)
	}
	m.averageRows()
	m.ask(mode.after)
	m.prepare(mode.sets)
	m.sweepRows(mode.sweep)
	m.commit(mode)
	m.storeRows(mode)
}

// prepare works out the next values from the old ones, and swap puts them in place.
func (m *machine) prepare(sets []assignment) {
	for k := range sets {
		m.evaluate(m.next[sets[k].to], &sets[k].value)
	}
}

func (m *machine) swap(sets []assignment) {
	for k := range sets {
		to := sets[k].to
		m.value[to], m.next[to] = m.next[to], m.value[to]
	}
}

func (m *machine) commit(mode *mode) {
	m.swap(mode.sets)
	for k := range mode.adds {
		m.addRows(m.value[mode.adds[k].to], &mode.adds[k].value)
	}
}

// multiple returns the multiple of the row in a slot that a sum holds.
func (m *machine) multiple(s *sum, slot int) (total float64) {
	scalars := m.multiples[slot*m.scalars:]
	for _, t := range s.scalars {
		total += t.weight * scalars[t.at]
	}
	return total
}

// addRows adds the part of a sum that lies along the drawn rows.
func (m *machine) addRows(dst []float64, s *sum) {
	switch {
	case len(s.scalars) == 0:
	case m.slot != wholeBatch:
		m.problem.AddRow(dst, m.multiple(s, m.slot), m.rows[m.slot])
	default:
		for slot, i := range m.rows {
			m.problem.AddRow(dst, m.share*m.multiple(s, slot), i)
		}
	}
}

func (m *machine) evaluate(dst []float64, s *sum) {
	m.operands, m.weights = m.operands[:0], m.weights[:0]
	for _, t := range s.vectors {
		m.operands, m.weights = append(m.operands, m.value[t.at]), append(m.weights, t.weight)
	}
	clear(dst)
	if len(s.scalars) == 0 || m.slot == wholeBatch || m.problem.Rows.Sparse() {
		m.addRows(dst, s)
	} else {
		values, _ := m.problem.Rows.Row(m.rows[m.slot])
		m.operands, m.weights = append(m.operands, values), append(m.weights, m.multiple(s, m.slot))
	}
	kernel.Combine(dst, m.weights, m.operands, 0)
}

// view returns the value of a sum, to be read before the next view.
func (m *machine) view(s *sum) []float64 {
	if len(s.scalars) == 0 && len(s.vectors) == 1 && s.vectors[0].weight == 1 {
		return m.value[s.vectors[0].at]
	}
	m.evaluate(m.spare, s)
	return m.spare
}

// predict returns the inner product of a sum with the row that is being read, at the cost of the row's entries.
func (m *machine) predict(s *sum) (total float64) {
	i := m.rows[m.slot]
	for _, t := range s.vectors {
		if m.features.active && t.at == m.lazy.moving {
			total += t.weight * m.features.prediction
		} else {
			total += t.weight * m.problem.Predict(i, m.value[t.at])
		}
	}
	if len(s.scalars) > 0 {
		total += m.multiple(s, m.slot) * m.squaredLength(i)
	}
	return total
}
