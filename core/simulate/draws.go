package simulate

import (
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// Single indices are drawn early, a chunk at a time, so that their rows are in the cache in time. Modes and noise come from
// the same stream, so a method that has them draws one index at a time, two steps early: that is part of what a seed means.
const chunk, lookAhead = 64, 8

// draws are the indices of a step.
type draws struct {
	rows   []int
	coming []int // a ring of two chunks, whose length is a power of 2
	order  []int // all indices; a batch is shuffled to the front
}

func (m *machine) prepareDraws() {
	n := m.problem.Rows.Count
	if m.batch == 1 {
		m.rows, m.coming = make([]int, 1), make([]int, 2*chunk)
		if m.method.HasModes() || m.method.Has(firstorder.Arbitrary) {
			m.coming = m.coming[:2]
		}
		m.refill(m.coming)
		return
	}
	m.order = make([]int, n)
	for i := range m.order {
		m.order[i] = i
	}
	m.rows = m.order[:m.batch]
}

func (m *machine) refill(indices []int) {
	for k := range indices {
		indices[k] = m.random.IntN(m.problem.Rows.Count)
	}
	m.prefetchTerms(indices)
}

// drawRow returns the next single index.
func (m *machine) drawRow() int {
	now, half := int(m.time)&(len(m.coming)-1), len(m.coming)/2
	i := m.coming[now]
	if (now+1)&(half-1) == 0 {
		m.refill(m.coming[now+1-half : now+1])
	}
	m.prefetchEntries(m.peek(min(half, lookAhead)))
	return i
}

// peek returns the single index of the step that is some steps ahead.
func (m *machine) peek(steps int) int { return m.coming[(int(m.time)+steps)&(len(m.coming)-1)] }

func (m *machine) drawRows() {
	if m.batch == 1 {
		m.rows[0] = m.drawRow()
		return
	}
	n := m.problem.Rows.Count
	for k := range m.rows {
		other := k + m.random.IntN(n-k)
		m.order[k], m.order[other] = m.order[other], m.order[k]
	}
	m.prefetchTerms(m.rows)
	for _, i := range m.rows {
		m.prefetchEntries(i)
	}
}

// prefetchTerms asks for the single numbers that an index leads to, and prefetchEntries for its rows.
func (m *machine) prefetchTerms(indices []int) {
	kernel.PrefetchEach(m.problem.Labels, indices)
	kernel.PrefetchEach(m.problem.Rows.Starts, indices)
	if m.stride == 1 {
		kernel.PrefetchEach(m.table.cells, indices)
	}
}

func (m *machine) prefetchEntries(i int) {
	if kernel.Prefetch(m.problem.Rows.Row(i)); m.stride > 1 {
		kernel.Prefetch(m.row(i), nil)
	}
}
