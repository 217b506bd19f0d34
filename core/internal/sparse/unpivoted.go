package sparse

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// An Unpivoted is the sparse LU of matrices that share a pattern, with every pivot on the diagonal.
// That suits an M-matrix and its like: nothing cancels, so each entry of a solution keeps its
// own digits, even if they span many orders of magnitude. Exchanging rows would spoil that.
//
// The last unknowns are all linked by the time their turn comes. They are left to a dense LU, whose
// matrix products are some twenty times faster for each multiplication.
type Unpivoted struct {
	order, place []int32 // the unknown at each step, and the step of each unknown
	lower, upper Matrix  // by step; the rows of the tail are in lower alone
	inverses     []float64
	tail         *dense.LU
	pattern      Matrix

	work, b, residual []float64
}

// A row of U that fills this share of what is left, and has so many entries, begins the tail.
const tailShare, tailEntries, denseSpeed = 0.4, 48, 20

// NewUnpivoted plans the factors for the pattern of a, which must hold the diagonal. It returns nil
// if they would take longer than maxWork sparse multiplications, or hold more than maxFill entries.
func NewUnpivoted(a *Matrix, maxWork, maxFill float64) *Unpivoted {
	// The ordering sees A + Aᵀ, whose factors may cost far more than those of A.
	const asymmetry = 10
	order, _ := minimumDegree(a, asymmetry*denseSpeed*maxWork, asymmetry*maxFill)
	if order == nil {
		return nil
	}
	n, f := len(order), newSparseLU(order, 0)
	f.lower.Reset(n, len(a.Columns))
	f.upper.Reset(n, len(a.Columns))
	for j := range order {
		f.stepOf[j], f.seen[j] = none, none
	}
	head, work := n, 0.0
	for k, own := range order {
		f.findPattern(a, k)
		if left := float64(n - k); k < head && len(f.open) >= tailEntries && float64(len(f.open)) >= tailShare*left {
			head, work, maxFill = k, work+left*left*left/3/denseSpeed, maxFill-left*left
		}
		if k < head {
			f.setPivot(k, own)
			f.prune(k)
		}
		for _, j := range f.path {
			work += float64(f.upper.Start[j+1] - f.upper.Start[j])
		}
		if work > maxWork || float64(len(f.lower.Columns)+len(f.upper.Columns)) > maxFill {
			return nil
		}
	}
	u := &Unpivoted{
		order: order, place: f.stepOf, lower: f.lower, upper: f.upper, inverses: make([]float64, head), tail: dense.NewLU(n - head),
		pattern: Matrix{Start: slices.Clone(a.Start), Columns: slices.Clone(a.Columns)}, work: f.work,
	}
	for k, own := range order {
		u.place[own] = int32(k)
	}
	for i, column := range u.upper.Columns {
		u.upper.Columns[i] = u.place[column]
	}
	u.tail.Unpivoted = true
	return u
}

// Fits reports whether a has the pattern that was planned for.
func (u *Unpivoted) Fits(a *Matrix) bool {
	return slices.Equal(u.pattern.Start, a.Start) && slices.Equal(u.pattern.Columns, a.Columns)
}

// Factor reports whether every pivot is finite and not zero.
func (u *Unpivoted) Factor(a *Matrix) bool {
	work, head := u.work, len(u.inverses)
	clear(work)
	for k, own := range u.order {
		columns, values := a.Row(int(own))
		for i, column := range columns {
			work[u.place[column]] = values[i]
		}
		steps, multiples := u.lower.Row(k)
		for i, j := range steps {
			multiples[i], work[j] = work[j], 0
			u.upper.AddRow(work, -multiples[i], int(j))
		}
		if k >= head {
			copy(u.tail.Row(k-head), work[head:])
			clear(work[head:])
			continue
		}
		u.inverses[k], work[k] = 1/work[k], 0
		columns, values = u.upper.Row(k)
		for i, column := range columns {
			values[i], work[column] = work[column]*u.inverses[k], 0
		}
	}
	return dense.Finite(u.inverses...) && u.tail.Factor()
}

func (u *Unpivoted) solve(b []float64) {
	x, head := u.work, len(u.inverses)
	for k, own := range u.order {
		if x[k] = b[own] - u.lower.RowDot(k, x); k < head {
			x[k] *= u.inverses[k]
		}
	}
	u.tail.Solve(x[head:])
	for k, own := range slices.Backward(u.order) {
		if k < head {
			x[k] -= u.upper.RowDot(k, x)
		}
		b[own] = x[k]
	}
}

// Solve replaces b by A⁻¹b, for the matrix that was factored. A tiny pivot can ruin the factors, so it
// reports whether the result solves a system whose entries are each within 1e-13 of those given.
func (u *Unpivoted) Solve(a *Matrix, b []float64) bool {
	const refinements, allowed = 3, 1e-13
	u.b, u.residual = append(u.b[:0], b...), append(u.residual[:0], b...)
	floor := allowed * dense.Largest(b) // for rows whose terms are all zero but for rounding
	clear(b)
	for range refinements {
		u.solve(u.residual)
		kernel.Axpy(1, u.residual, b)
		solved := true
		for i, left := range u.b {
			size := math.Abs(left)
			columns, values := a.Row(i)
			for k, j := range columns {
				term := values[k] * b[j]
				left, size = left-term, size+math.Abs(term)
			}
			u.residual[i], solved = left, solved && math.Abs(left) <= allowed*size+floor && size < 1e290
		}
		if solved {
			return true
		}
	}
	return false
}
