package moments

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

// A step of a table changes one weight, so T leaves most entries of X alone and is very sparse. It is
// also far from normal: near the largest stable step, its resolvent grows exponentially with the
// number of states, which no Krylov method survives. Sparse elimination does, and has little fill.

const (
	// D is formed if it has few entries, or on a table at most tableFill times as many as the chain alone would give it.
	fewEntries, tableFill, mostEntries = 300_000, 4, 30_000_000
	// Factors are given up past this many multiply-adds, which take some seconds, or entries, which take 700 MB.
	mostFactorWork, mostFactorFill = 4e9, 6e7
	// With the matrix and its ordering, those of a large table may take this much.
	mostFactorBytes = 4 << 30
	// Elimination rounds D to 1e-16 absolutely, so it needs modes that move faster than this.
	slowestEliminated = 1e-9
)

// factors are those of shift − D for unsplit moments, with a block of unknowns for each vertex.
// They outlive a change of step size, which leaves the pattern as it is.
type factors struct {
	lu       *sparse.Unpivoted // nil if they cost too much
	matrix   sparse.Matrix     // the first entry of each row is on the diagonal
	diagonal []float64         // of the matrix at a shift of 0
	work     []float64

	steps       *steps // what the matrix was formed from
	version     int
	unit, shift float64
	regular     bool
	nonnegative bool // whether every H is
}

// factors returns those of op, or nil if it is better solved by iteration.
func (op *operator) factors() *factors {
	m, key := op.model, shape{order: op.order, lifted: op.lifted, episode: op.episode}
	if m.settings.only == iteration || !op.episode && !m.suitsElimination() {
		return nil
	}
	if m.large && op.order == 2 && !m.affords(mostFactorBytes) {
		return nil
	}
	f, planned := m.factors[key]
	if !planned {
		f = &factors{}
		m.factors[key] = f
	}
	if planned && f.lu == nil {
		return nil
	}
	if f.steps == op.steps && f.version == op.steps.version && f.unit == op.unit {
		return f
	}
	f.steps, f.version, f.unit, f.shift = op.steps, op.steps.version, op.unit, math.NaN()
	if h := op.edgeMaps(); h == nil {
		f.lu = nil
	} else if f.form(op, h); f.lu == nil || !f.lu.Fits(&f.matrix) {
		f.lu = sparse.NewUnpivoted(&f.matrix, op.factorBudget(), mostFactorFill)
	}
	if f.lu == nil {
		*f = factors{}
		return nil
	}
	return f
}

// factorBudget returns the multiply-adds that factors may take: those of the iterations that they would spare.
func (op *operator) factorBudget() float64 {
	const tableApplications, least = 500, 2e7
	switch {
	case op.model.insists:
		return mostFactorWork
	case op.steps.tabular:
		return min(max(tableApplications*op.work(), least), mostFactorWork)
	}
	return least
}

// suitsElimination reports whether no mode is too slow for it.
func (m *Model) suitsElimination() bool {
	return m.insists || !slices.ContainsFunc(m.average.Values, func(value complex128) bool { return cmplx.Abs(value) < slowestEliminated })
}

// factorsAt is like [operator.factors], but nil too if a pivot is likely to vanish at the shift. If an
// entry of x moves only by way of others, as θ does in GTD, then one pivot is no more than the shift.
func (op *operator) factorsAt(shift float64) *factors {
	const leastPivot, leastShift = 0.01, 1e-8 // against the rest of a row of Ā
	for i := range op.steps.dim {
		row := dense.Row(op.steps.average, i)[:op.steps.dim]
		if size := dense.Largest(row); !op.episode && math.Abs(row[i]) < leastPivot*size && shift < leastShift*size {
			return nil
		}
	}
	return op.factors()
}

// edgeMaps returns the H of all edges, one below the other, or nil if they have too many entries.
func (op *operator) edgeMaps() *sparse.Matrix {
	t, n := op.steps, op.dim
	least := float64(len(t.edges)) * float64(op.width)
	h, row, entries, limit := &sparse.Matrix{}, make([]float64, t.dim+1), 0.0, float64(fewEntries)
	if h.Reset(0, 0); op.model.insists {
		limit = mostEntries
	} else if t.tabular {
		limit = min(max(limit, tableFill*least), mostEntries)
	}
	for _, e := range t.edges {
		before := len(h.Columns)
		for i := range n {
			moved := t.sharedRow(row, i)
			for j := e.from; j < e.from+e.terms; j++ {
				if u := dense.Row(t.u, j)[i]; u != 0 {
					kernel.Axpy(u, dense.Row(t.v, j), row)
					moved = true
				}
			}
			if h.Append(int32(i), 1+row[i]); moved {
				row[t.dim] /= op.unit
				for k, entry := range row[:n] {
					if entry != 0 && k != i {
						h.Append(int32(k), entry)
					}
				}
				clear(row)
			}
			h.EndRow()
		}
		fill := math.Pow(float64(len(h.Columns)-before)/float64(n), float64(op.order))
		if entries += fill * float64(op.width); entries > limit {
			return nil
		}
	}
	return h
}

// sharedRow adds row i of the lifted shared step to dst, and reports whether it has any entry.
func (t *steps) sharedRow(dst []float64, i int) (some bool) {
	for _, m := range t.shared {
		if k := i - m.to; k >= 0 && k < t.width {
			dst[m.from+k] += m.scale
			dst[t.dim], some = t.drift[i], true
		}
	}
	return some
}

// form writes I − T, in which a hub is a vertex like the others.
func (f *factors) form(op *operator, h *sparse.Matrix) {
	edges, vertices, a := op.steps.system.Edges, len(op.chain.In), &f.matrix
	into := make([][]int, vertices)
	for i, e := range edges {
		into[e.To] = append(into[e.To], i)
	}
	place := make([]int32, vertices*op.width) // of each column in the matrix, counted from 1
	a.Reset(len(place), 0)
	add := func(column int, value float64) {
		if at := place[column]; at > a.Start[a.Rows()] {
			a.Values[at-1] += value
		} else {
			a.Append(int32(column), value)
			place[column] = int32(len(a.Columns))
		}
	}
	f.diagonal, f.nonnegative = f.diagonal[:0], slices.Min(h.Values) >= 0
	for t := range vertices {
		hubs := op.chain.In[t].From(op.nodes)
		// Entry (i, j) of a packed block. For order 1 there is only i.
		for entry, i, j := 0, 0, 0; entry < op.width; entry++ {
			add(t*op.width+entry, 1)
			for k, hub := range hubs.Ends {
				add(int(hub)*op.width+entry, -hubs.Weights[k])
			}
			for _, e := range into[t] {
				from, p := edges[e].From*op.width, edges[e].Probability
				columns, values := h.Row(e*op.dim + i)
				for c, k := range columns {
					if op.order == 1 {
						add(from+int(k), -p*values[c])
						continue
					}
					others, weights := h.Row(e*op.dim + j)
					for d, l := range others {
						add(from+dense.Triangle(int(max(k, l)))+int(min(k, l)), -p*values[c]*weights[d])
					}
				}
			}
			f.diagonal = append(f.diagonal, a.Values[a.Start[a.Rows()]])
			a.EndRow()
			if j++; j > i || op.order == 1 {
				i, j = i+1, 0
			}
		}
	}
}

// solve returns the solution of (shift − D) x = b. The receiver may be nil.
func (f *factors) solve(op *operator, shift float64, b []float64) ([]float64, error) {
	if f == nil {
		return nil, errElsewhere
	}
	if shift != f.shift {
		for row, entry := range f.diagonal[:op.nodes*op.width] {
			f.matrix.Values[f.matrix.Start[row]] = entry + shift
		}
		f.shift, f.regular = shift, f.lu.Factor(&f.matrix)
	}
	if !f.regular {
		return nil, ErrNoConvergence
	}
	x := op.space.Copy(b)
	op.join(x)
	f.work = append(append(f.work[:0], x[op.width:]...), make([]float64, len(f.diagonal)-op.nodes*op.width)...)
	if !f.lu.Solve(&f.matrix, f.work) {
		op.space.Put(x)
		return nil, ErrNoConvergence
	}
	copy(x[op.width:], f.work)
	op.split(x)
	op.model.tick()
	return x, nil
}
