package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
)

// balance changes the unit of each entry of x by a power of 2, so that the steps read and write
// it about equally. An entry in millimetres beside one in kilometres would drown in any norm.
func (t *steps) balance() {
	magnitudes := func(rows blas64.General) blas64.General {
		rows.Data, rows.Cols = slices.Clone(rows.Data), t.dim
		for i, entry := range rows.Data {
			rows.Data[i] = math.Abs(entry)
		}
		return rows
	}
	coupling := dense.Product(blas.Trans, blas.NoTrans, magnitudes(t.u), magnitudes(t.v))
	if !dense.Finite(coupling.Data...) {
		return
	}
	t.units = slices.Repeat([]float64{1}, t.dim+1)
	gonum.Implementation{}.Dgebal(lapack.Scale, t.dim, coupling.Data, t.dim, t.units[:t.dim])
	for i := range t.u.Rows {
		floats.Div(dense.Row(t.u, i), t.units)
		floats.Mul(dense.Row(t.v, i), t.units)
	}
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
