package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// balance returns a power of 2 as the unit of each entry of (x, 1), so that the steps read and write
// it about equally. An entry in millimetres beside one in kilometres would drown in any norm.
func (t *steps) balance() []float64 {
	magnitudes := func(rows blas64.General) blas64.General {
		rows.Data, rows.Cols = slices.Clone(rows.Data), t.dim
		for i, entry := range rows.Data {
			rows.Data[i] = math.Abs(entry)
		}
		return rows
	}
	coupling := dense.Product(blas.Trans, blas.NoTrans, magnitudes(t.u), magnitudes(t.v))
	units := slices.Repeat([]float64{1}, t.dim+1)
	if dense.Finite(coupling.Data...) {
		gonum.Implementation{}.Dgebal(lapack.Scale, t.dim, coupling.Data, t.dim, units[:t.dim])
	}
	return units
}

// balancedTrace returns E|x|² in those units, from a block in the units of the description.
func (t *steps) balancedTrace(block []float64) (sum float64) {
	for i, unit := range t.units[:t.dim] {
		sum += block[dense.Triangle(i)+i] / unit / unit
	}
	return sum
}

// restore returns a copy of a lifted block in the units of the description.
func (t *steps) restore(block []float64, order int) []float64 {
	block = slices.Clone(block)
	for i, unit := range t.units {
		if order == 1 {
			block[i] *= unit
			continue
		}
		row := block[dense.Triangle(i):][:i+1]
		floats.Mul(row, t.units[:i+1])
		floats.Scale(unit, row)
	}
	return block
}

// gain returns about the most that one step can multiply x by, in the units of the description.
func (t *steps) gain() float64 {
	most := 0.0
	for i := range t.u.Rows {
		u, v, writes, reads := dense.Row(t.u, i), dense.Row(t.v, i), 0.0, 0.0
		for j, unit := range t.units[:t.dim] {
			writes, reads = max(writes, math.Abs(u[j]*unit)), max(reads, math.Abs(v[j]/unit))
		}
		most = max(most, writes*reads)
	}
	return most
}
