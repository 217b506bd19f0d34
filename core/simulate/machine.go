package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// lookAhead is how many steps early an index is drawn, so that its rows are in the cache in time.
const lookAhead = 2

// A machine is one run of a program.
type machine struct {
	*program
	random            *rand.Rand
	time, evaluations int64

	value, next [][]float64 // each register, and where its next value is put together
	slopes      []float64   // ℓ′(aᵢᵀv) for each sampled input
	takenAt     [][]float64 // the point of each full gradient; nil before the first
	table       table
	row         int // i
	coming      [lookAhead]int
	totalWeight float64 // of the epoch's average, in units of the last step's weight
	estimated   []float64

	operands [][]float64
	weights  []float64
	oldRow   []float64
}

func newMachine(p *program, random *rand.Rand) *machine {
	m := &machine{program: p, random: random, slopes: make([]float64, len(p.method.Inputs)), takenAt: make([][]float64, len(p.method.Inputs))}
	for range p.registers {
		m.value, m.next = append(m.value, m.vector()), append(m.next, m.vector())
	}
	m.estimated = m.vector()
	for k := range m.coming {
		m.coming[k] = random.IntN(p.problem.Rows.Count)
	}
	m.fillTable()
	return m
}

func (m *machine) vector() []float64 { return make([]float64, m.problem.Rows.Width) }

// estimate returns the output. Between restarts it is what a restart now would give.
func (m *machine) estimate() []float64 {
	if e := m.method.Epoch; e != nil && m.time%e.Length != 0 {
		m.evaluate(m.estimated, m.earlyOutput)
	} else {
		m.evaluate(m.estimated, m.output)
	}
	return m.estimated
}

// advance takes one step of the method's schedule.
func (m *machine) advance() {
	switch m.method.Schedule {
	case firstorder.Horizon:
		m.step(&m.steps[m.time])
	case firstorder.Epochs:
		m.epochStep(m.method.Epoch)
	case firstorder.Flow:
		m.rungeKutta()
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
		m.prepare(m.restart)
		m.commit(m.restart)
		m.totalWeight = 0
	}
}

func (m *machine) addToAverage() {
	m.totalWeight = m.totalWeight/m.theta + 1
	latest, average := m.next[m.average], m.value[m.average]
	m.evaluate(latest, m.averaged)
	kernel.Axpy(-1, average, latest)
	kernel.Axpy(1/m.totalWeight, latest, average)
}

func (m *machine) step(s *step) {
	m.drawRow()
	mode := &s.modes[s.law.draw(m.random)]
	m.loadRow()
	m.read(mode)
	m.prepare(mode.sets)
	m.moveOtherRows()
	m.commit(mode.sets)
	m.storeRow()
}

func (m *machine) drawRow() {
	slot := &m.coming[m.time%lookAhead]
	m.row, *slot = *slot, m.random.IntN(m.problem.Rows.Count)
	values, _ := m.problem.Rows.Row(*slot)
	kernel.Prefetch(values)
	kernel.Prefetch(m.problem.Labels[*slot:][:1])
	kernel.Prefetch(m.table.row(*slot))
}

// read sets the points, and the inputs that a mode needs.
func (m *machine) read(mode *mode) {
	for q, at := range m.at {
		if at >= m.points {
			m.evaluate(m.value[at], m.located[q])
		}
	}
	for _, k := range mode.reads {
		in := &m.method.Inputs[k]
		switch in.Kind {
		case firstorder.Sample:
			m.slopes[k] = m.slope(m.row, m.point(k))
			if m.drift != nil && m.drift.reads(k) {
				m.fullGradient(k)
			}
		case firstorder.Full:
			m.fullGradient(k)
		case firstorder.Component:
			m.termGradient(m.value[m.inputs+k], in.Component, m.point(k))
		case firstorder.Error:
			m.drawError(m.value[m.inputs+k], in)
		}
	}
}

func (m *machine) point(input int) []float64 { return m.value[m.at[m.method.Inputs[input].Point]] }

func (m *machine) slope(row int, x []float64) float64 {
	m.evaluations++
	return m.problem.Loss.Slope(m.problem.Predict(row, x), m.problem.Labels[row])
}

func (m *machine) termGradient(dst []float64, row int, x []float64) {
	m.problem.AddRow(floats.ScaleTo(dst, m.ridge, x), m.slope(row, x), row)
}

func (m *machine) fullGradient(input int) {
	if x := m.point(input); !slices.Equal(x, m.takenAt[input]) {
		m.takenAt[input] = append(m.takenAt[input][:0], x...)
		m.problem.Gradient(m.value[m.inputs+input], x, m.ridge)
		m.evaluations += int64(m.problem.Rows.Count)
	}
}

func (m *machine) drawError(dst []float64, in *firstorder.Input) {
	gradient := m.value[m.inputs+in.Of]
	if m.method.Inputs[in.Of].Kind == firstorder.Sample {
		gradient = floats.ScaleTo(dst, m.ridge, m.point(in.Of))
		m.problem.AddRow(gradient, m.slopes[in.Of], m.row)
	}
	size := math.Hypot(in.Relative.Float64()*floats.Norm(gradient, 2), in.Absolute.Float64())
	for j := range dst {
		dst[j] = m.random.NormFloat64()
	}
	floats.Scale(size/floats.Norm(dst, 2), dst)
}

// prepare works out the next values from the old ones, and commit puts them in place.
func (m *machine) prepare(sets []assignment) {
	for k := range sets {
		m.evaluate(m.next[sets[k].to], sets[k].value)
	}
}

func (m *machine) commit(sets []assignment) {
	for k := range sets {
		to := sets[k].to
		if m.drift == nil && m.owns <= to && to < m.commons {
			copy(m.value[to], m.next[to]) // the register is the table's own row
		} else {
			m.value[to], m.next[to] = m.next[to], m.value[to]
		}
	}
}

func (m *machine) evaluate(dst []float64, s sum) {
	m.operands, m.weights = m.operands[:0], append(m.weights[:0], s.weights...)
	for _, register := range s.registers {
		m.operands = append(m.operands, m.value[register])
	}
	scale := 0.0
	for _, sampled := range s.samples {
		scale += sampled.weight * m.slopes[sampled.input]
	}
	clear(dst)
	values, _ := m.problem.Rows.Row(m.row)
	switch {
	case scale == 0:
	case m.problem.Rows.Sparse():
		m.problem.AddRow(dst, scale, m.row)
	default:
		m.operands, m.weights = append(m.operands, values), append(m.weights, scale)
	}
	kernel.Combine(dst, m.weights, m.operands, 0)
}
