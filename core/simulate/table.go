package simulate

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A table holds, for each term, its row of each of the method's tables.
type table struct {
	cells  []float64
	stride int
	stamps []int64 // under a drift, when each row was last brought up to date
}

func (t *table) row(j int) []float64 { return t.cells[j*t.stride : (j+1)*t.stride] }

// A drift is a rule Y_j⁺ = RY_j + G∇f_j + (the same for all j) for the rows j ≠ i. The last part
// goes to a common register, and R reaches a row when that is next drawn, so
// only G costs a pass over the table.
type drift struct {
	squares   []*mat.Dense // R, R², R⁴, ...
	gradients *mat.Dense   // G, with a column for each input; nil if it is 0
}

func newDrift(m *firstorder.Method) (*drift, error) {
	first, tables := m.Steps[0].Modes[0].Others, len(m.Tables)
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			if !slices.EqualFunc(mode.Others, first, firstorder.Linear.Equal) {
				return nil, errors.New("the rule for a table's other rows must be the same in every mode")
			}
		}
	}
	stays := true
	for t, rule := range first {
		stays = stays && rule.Equal(firstorder.Variable(firstorder.Other, t))
	}
	if stays {
		return nil, nil
	}
	d := &drift{squares: []*mat.Dense{coefficients(first, firstorder.Other, tables)}}
	for k := range 62 {
		d.squares = append(d.squares, &mat.Dense{})
		d.squares[k+1].Mul(d.squares[k], d.squares[k])
	}
	if g := coefficients(first, firstorder.OtherRead, len(m.Inputs)); mat.Norm(g, 1) != 0 {
		d.gradients = g
	}
	return d, nil
}

func coefficients(rules []firstorder.Linear, role firstorder.Role, columns int) *mat.Dense {
	a := mat.NewDense(len(rules), columns, nil)
	a.Apply(func(i, j int, _ float64) float64 { return rules[i].At(role, j).Float64() }, a)
	return a
}

// reads reports whether the rule takes each row's gradient at an input's point.
func (d *drift) reads(input int) bool {
	return d.gradients != nil && mat.Norm(d.gradients.ColView(input), 1) != 0
}

// cell returns row j of table t as it is stored.
func (m *machine) cell(j, t int) []float64 {
	width := m.problem.Rows.Width
	return m.table.row(j)[t*width : (t+1)*width]
}

// fillTable starts each table whose row i becomes κ∇f_i with κ∇f_j(0).
func (m *machine) fillTable() {
	n := m.problem.Rows.Count
	m.table.stride = len(m.method.Tables) * m.problem.Rows.Width
	m.table.cells = kernel.Scattered(n * m.table.stride)
	if m.drift != nil {
		m.table.stamps = make([]int64, n)
	}
	for t, rule := range m.method.Steps[0].Modes[0].Own {
		if len(rule) != 1 || rule[0].Role != firstorder.Read || m.method.Inputs[rule[0].Index].Kind != firstorder.Sample {
			continue
		}
		kappa := rule[0].Coefficient.Float64()
		for j, label := range m.problem.Labels {
			clear(m.cell(j, t)) // a first touch that writes takes one page fault, and one that reads takes two
			m.problem.AddRow(m.cell(j, t), kappa*m.problem.Loss.Slope(0, label), j)
			kernel.Axpy(1/float64(n), m.cell(j, t), m.value[m.means+t])
		}
		m.evaluations = int64(n)
	}
}

func (m *machine) loadRow() {
	if m.drift != nil {
		m.catchUp(m.row, m.time)
	}
	for t := range m.method.Tables {
		if m.drift == nil {
			m.value[m.owns+t] = m.cell(m.row, t)
		} else {
			floats.AddTo(m.value[m.owns+t], m.cell(m.row, t), m.value[m.commons+t])
		}
	}
}

func (m *machine) storeRow() {
	if m.drift == nil {
		return
	}
	for t := range m.method.Tables {
		floats.SubTo(m.cell(m.row, t), m.value[m.owns+t], m.value[m.commons+t])
	}
	m.table.stamps[m.row] = m.time + 1
}

// catchUp applies R to row j once for each step that it has missed.
func (m *machine) catchUp(j int, now int64) {
	tables, width := len(m.method.Tables), m.problem.Rows.Width
	row := m.table.row(j)
	for missed, k := now-m.table.stamps[j], 0; missed > 0; missed, k = missed>>1, k+1 {
		if missed&1 == 1 {
			m.oldRow = append(m.oldRow[:0], row...)
			kernel.Mul(kernel.Matrix(tables, width, row), m.drift.squares[k].RawMatrix(), kernel.Matrix(tables, width, m.oldRow))
		}
	}
	m.table.stamps[j] = now
}

// moveOtherRows adds G∇f_j to every row. Row i is overwritten afterwards.
func (m *machine) moveOtherRows() {
	if m.drift == nil || m.drift.gradients == nil {
		return
	}
	counted := m.evaluations // the mean of these gradients has been counted
	for k := range m.method.Inputs {
		if !m.drift.reads(k) {
			continue
		}
		gradient := m.next[m.inputs+k]
		for j := range m.problem.Labels {
			m.catchUp(j, m.time+1)
			m.termGradient(gradient, j, m.point(k))
			for t := range m.method.Tables {
				kernel.Axpy(m.drift.gradients.At(t, k), gradient, m.cell(j, t))
			}
		}
	}
	m.evaluations = counted
}
