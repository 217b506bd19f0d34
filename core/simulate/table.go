package simulate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A layout says how the rows of the method's tables are stored, side by side for each term.
type layout struct {
	scalar  []bool // whether a table's row j is always a multiple of aⱼ, so that one number holds it
	offsets []int  // where each table starts, and where the last one ends
	stride  int
	drift   *drift // nil if the rows j ≠ i stay
}

type table struct {
	cells  []float64
	fresh  []float64 // the next rows of the batch
	old    []float64 // a row before it drifts
	stamps []int64   // under a drift, when each row was last brought up to date
}

// layOut takes every table to be scalar, until a rule shows that it is not.
func (p *Program) layOut(start resolved, steps []resolved) {
	p.drift = newDrift(p.method)
	p.scalar = slices.Repeat([]bool{p.drift == nil}, len(p.method.Tables))
	for range p.scalar {
		for _, s := range append([]resolved{start}, steps...) {
			for _, r := range s.modes {
				for t, next := range r.rows {
					p.scalar[t] = p.scalar[t] && len(p.sum(next).vectors) == 0
				}
			}
		}
	}
	p.offsets = []int{0}
	for _, scalar := range p.scalar {
		if scalar {
			p.stride++
		} else {
			p.stride += p.problem.Rows.Width
		}
		p.offsets = append(p.offsets, p.stride)
	}
}

// row returns what is stored for term j.
func (m *machine) row(j int) []float64 { return m.table.cells[j*m.stride:][:m.stride] }

// cell returns one table's part of a row.
func (l *layout) cell(row []float64, t int) []float64 { return row[l.offsets[t]:l.offsets[t+1]] }

// write puts a rule's value for the term that is being read into a row.
func (m *machine) write(row []float64, rule *assignment) {
	if m.scalar[rule.to] {
		row[m.offsets[rule.to]] = m.multiple(&rule.value, m.slot)
	} else {
		m.evaluate(m.cell(row, rule.to), &rule.value)
	}
}

func (m *machine) fillTable() {
	n := m.problem.Rows.Count
	m.table = table{cells: kernel.Scattered[float64](n * m.stride), fresh: make([]float64, m.batch*m.stride)}
	if m.drift != nil {
		m.table.stamps = make([]int64, n)
	}
	rules := slices.DeleteFunc(slices.Clone(m.start.rows), func(rule assignment) bool { return len(rule.value.vectors)+len(rule.value.scalars) == 0 })
	if len(rules) == 0 {
		return
	}
	drawn := m.rows[0]
	for j := range n {
		m.rows[0] = j
		m.ask(m.start.during)
		for k := range rules {
			m.write(m.row(j), &rules[k])
			if t := rules[k].to; m.scalar[t] {
				m.problem.AddRow(m.value[m.means+t], m.cell(m.row(j), t)[0]/float64(n), j)
			} else {
				kernel.Axpy(1/float64(n), m.cell(m.row(j), t), m.value[m.means+t])
			}
		}
	}
	m.rows[0] = drawn
}

// readRow loads the tables' rows for the current slot, makes the queries that depend on it, and works out its next rows.
func (m *machine) readRow(mode *mode) {
	i := m.rows[m.slot]
	if m.drift != nil {
		m.catchUp(i, m.time)
	}
	for t, scalar := range m.scalar {
		switch own := m.owns + t; {
		case scalar:
			m.multiples[m.slot*m.scalars+t] = m.table.cells[i*m.stride+m.offsets[t]]
			continue
		case m.drift != nil:
			floats.AddTo(m.value[own], m.cell(m.row(i), t), m.value[m.commons+t])
		case m.batch > 1:
			copy(m.value[own], m.cell(m.row(i), t))
		default:
			m.value[own] = m.cell(m.row(i), t)
		}
		if m.batch > 1 {
			if m.slot == 0 {
				clear(m.next[m.owns+t])
			}
			kernel.Axpy(m.share, m.value[m.owns+t], m.next[m.owns+t])
		}
	}
	m.ask(mode.during)
	for k := range mode.rows {
		m.write(m.table.fresh[m.slot*m.stride:], &mode.rows[k])
	}
}

// averageRows makes whatever depends on i stand for its mean over the batch.
func (m *machine) averageRows() {
	if m.slot = 0; m.batch == 1 {
		return
	}
	m.slot = wholeBatch
	for own := m.owns; own < m.commons; own++ {
		m.value[own], m.next[own] = m.next[own], m.value[own]
	}
}

func (m *machine) storeRows(mode *mode) {
	for slot, i := range m.rows {
		row, fresh := m.row(i), m.table.fresh[slot*m.stride:]
		for k := range mode.rows {
			switch t := mode.rows[k].to; {
			case m.scalar[t]:
				row[m.offsets[t]] = fresh[m.offsets[t]]
			case m.drift == nil:
				copy(m.cell(row, t), m.cell(fresh, t))
			default:
				floats.SubTo(m.cell(row, t), m.cell(fresh, t), m.value[m.commons+t])
				m.table.stamps[i] = m.time + 1
			}
		}
	}
}
