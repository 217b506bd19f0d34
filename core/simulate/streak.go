package simulate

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

// continueStreak follows a lazy step with more, until a time or until the features have to be settled.
func (m *machine) continueStreak(until int64) {
	s, f, rule, cells := m.streak, &m.features, m.lazy, m.table.cells
	for until = min(until, m.time+int64(len(rule.powers)-1-f.now)); m.time < until; m.time, f.now = m.time+1, f.now+1 {
		i, stored := m.drawRow(), 0.0
		values, columns := m.entries(i)
		prediction := s.weight * f.predict(rule, values, columns)
		if len(cells) > 0 {
			stored = cells[i]
		}
		if s.centre.stored != 0 {
			prediction += s.centre.stored * stored * m.squaredLength(i)
		}
		slope := m.slope(s.query, i, prediction)
		if len(cells) > 0 {
			cells[i] = s.next.of(stored, slope)
		}
		f.add(rule, s.kick.of(stored, slope), s.turn.of(stored, slope), values, columns)
	}
}
