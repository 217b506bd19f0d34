package simulate

import "github.com/lurie-toolbox/lurie/core/internal/kernel"

// A streak is the commonest lazy step with its sums spelt out: it draws one row and nothing else, asks
// for that term at a multiple of x, and keeps at most one number for the row. On short rows
// going through a mode's lists would take longer than the arithmetic.
type streak struct {
	query            *query
	weight           float64 // of x in the query's centre
	centre           blend   // the multiple of the row in it
	next, kick, turn blend   // the row's number, and what is added to x and to d
}

// A blend has the weights of a row's stored number and of its slope.
type blend struct{ stored, slope float64 }

func (b blend) of(stored, slope float64) float64 { return b.stored*stored + b.slope*slope }

func (p *Program) findStreak() {
	modes := p.steps[0].modes
	mode := modes[0].lazy
	if p.batch > 1 || p.stride > 1 || p.method.Epoch != nil || len(modes) > 1 || len(mode.during) != 1 || len(mode.adds) > 0 {
		return
	}
	q := &mode.during[0]
	if len(q.centre.vectors) != 1 || q.centre.vectors[0].at != p.lazy.moving {
		return
	}
	spell := func(s sum) (b blend) {
		for _, t := range s.scalars {
			if t.at == q.to {
				b.slope = t.weight
			} else {
				b.stored = t.weight
			}
		}
		return b
	}
	p.streak = &streak{q, q.centre.vectors[0].weight, spell(q.centre), blend{stored: 1}, spell(mode.kick), spell(mode.turn)}
	for _, rule := range mode.rows {
		p.streak.next = spell(rule.value)
	}
}

// streakStep makes the query and updates the row's number, given aᵢᵀx. It returns the multiples of the row for x and d.
func (m *machine) streakStep(i int, prediction float64) (kick, turn float64) {
	s, cells, stored := m.streak, m.table.cells, 0.0
	if len(cells) > 0 {
		stored = cells[i]
	}
	if prediction *= s.weight; s.centre.stored != 0 {
		prediction += s.centre.stored * stored * m.squaredLength(i)
	}
	slope := m.slope(s.query, i, prediction)
	if len(cells) > 0 {
		cells[i] = s.next.of(stored, slope)
	}
	return s.kick.of(stored, slope), s.turn.of(stored, slope)
}

// sparseStreak takes steps until a time, or until the features have to be settled.
func (m *machine) sparseStreak(until int64) {
	f, rule := &m.features, m.lazy
	m.wake(m.steps[0].modes[0].lazy)
	for until = min(until, m.time+int64(len(rule.powers)-1-f.now)); m.time < until; m.time, f.now = m.time+1, f.now+1 {
		i := m.drawRow()
		values, columns := m.problem.Rows.Row(i)
		kick, turn := m.streakStep(i, f.predict(rule, values, columns))
		f.add(rule, kick, turn, values, columns)
	}
}

// denseStreak takes steps until a time. A dense row leaves no feature for later, so each step is one pass over them.
func (m *machine) denseStreak(until int64) {
	rows, x := &m.problem.Rows, m.value[m.lazy.moving]
	if m.descent == nil {
		m.descent = kernel.NewDescent(rows.Width, m.lazy.keep, m.lazy.cut)
	}
	m.ask(m.steps[0].modes[0].lazy.before)
	copy(m.descent.X, x)
	m.evaluate(m.descent.D, &m.lazy.push)
	row, _ := rows.Row(m.peek(0))
	for prediction := kernel.Dot(row, x); m.time < until; m.time++ {
		kick, turn := m.streakStep(m.drawRow(), prediction)
		next, _ := rows.Row(m.peek(1))
		prediction, row = m.descent.Step(kick, turn, row, next), next
	}
	for j, push := range m.descent.D {
		m.restore(j, m.descent.X[j], push)
	}
}
