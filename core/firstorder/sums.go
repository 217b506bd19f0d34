package firstorder

import (
	"slices"
)

// Sums returns the place of every sum in m.
func (m *Method) Sums() []*Linear {
	sums := []*Linear{&m.Output}
	add := func(lists ...[]Linear) {
		for _, list := range lists {
			for k := range list {
				sums = append(sums, &list[k])
			}
		}
	}
	for q := range m.Points {
		sums = append(sums, &m.Points[q].At)
	}
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			add(mode.States, mode.Own, mode.Others)
		}
	}
	for _, s := range m.Supplies {
		for k := range s.Products {
			sums = append(sums, &s.Products[k].Left, &s.Products[k].Right)
		}
	}
	if e := m.Epoch; e != nil {
		if add(e.Keep, e.Restart); e.Average != nil {
			sums = append(sums, &e.Average.Of)
		}
	}
	return sums
}

// Clone returns a copy of m that shares only the terms of its sums, which
// nothing changes in place.
func (m *Method) Clone() *Method {
	c := *m
	c.States, c.Tables, c.Class.Components = slices.Clone(m.States), slices.Clone(m.Tables), slices.Clone(m.Class.Components)
	c.Points, c.Inputs = slices.Clone(m.Points), slices.Clone(m.Inputs)
	c.Steps, c.Supplies = slices.Clone(m.Steps), slices.Clone(m.Supplies)
	for k, step := range m.Steps {
		c.Steps[k].Modes = make([]Mode, len(step.Modes))
		for j, mode := range step.Modes {
			c.Steps[k].Modes[j] = Mode{mode.Probability, slices.Clone(mode.States), slices.Clone(mode.Own), slices.Clone(mode.Others)}
		}
	}
	for k, s := range m.Supplies {
		c.Supplies[k].Products = slices.Clone(s.Products)
	}
	if e := m.Epoch; e != nil {
		c.Epoch = &Epoch{Length: e.Length, Keep: slices.Clone(e.Keep), Restart: slices.Clone(e.Restart)}
		if e.Average != nil {
			c.Epoch.Average = new(*e.Average)
		}
	}
	return &c
}
