package regression

import (
	"gonum.org/v1/gonum/blas"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// batch is how many rows a pass takes at a time. They stay in the cache between their two uses, and share the calls
// and the logarithm, which cost more than all else on a short row.
const batch = 32

// DenseRows returns a matrix of zeros, in memory that suits drawing rows at random.
func DenseRows(count, width int) input.Rows {
	return input.Rows{Count: count, Width: width, Values: kernel.Scattered[float64](count * width)}
}

// SparseRows returns a matrix of ones with no rows yet, and room in such memory for some rows and entries.
func SparseRows(count, entries int) input.Rows {
	return input.Rows{Binary: true, Columns: kernel.Scattered[int32](entries)[:0], Starts: kernel.Scattered[int](count + 1)[:1]}
}

// Entries returns the mean number that a row stores.
func (p *Problem) Entries() float64 {
	return float64(max(len(p.Rows.Values), len(p.Rows.Columns))) / float64(p.Rows.Count)
}

// Predict returns aᵢᵀx.
func (p *Problem) Predict(i int, x []float64) float64 {
	values, columns := p.Rows.Row(i)
	if !p.Rows.Sparse() {
		return kernel.Dot(values, x)
	}
	return kernel.SparseDot(values, columns, x)
}

// AddRow adds scale·aᵢ to dst.
func (p *Problem) AddRow(dst []float64, scale float64, i int) {
	if values, columns := p.Rows.Row(i); p.Rows.Sparse() {
		kernel.SparseAxpy(scale, values, columns, dst)
	} else {
		kernel.Axpy(scale, values, dst)
	}
}

// predictRows sets t[k] to the prediction of row first + k.
func (p *Problem) predictRows(t []float64, first int, x []float64) {
	if width := p.Rows.Width; !p.Rows.Sparse() {
		kernel.MulVec(t, kernel.Matrix(len(t), width, p.Rows.Values[first*width:]), x)
		return
	}
	for k := range t {
		values, columns := p.Rows.Row(first + k)
		t[k] = kernel.SparseDot(values, columns, x)
	}
}

// addRows adds scales[k] times row first + k to dst, for each k.
func (p *Problem) addRows(dst []float64, first int, scales []float64) {
	if width := p.Rows.Width; !p.Rows.Sparse() {
		rows := kernel.Matrix(len(scales), width, p.Rows.Values[first*width:])
		kernel.Gemm(blas.NoTrans, blas.NoTrans, 1, kernel.Matrix(1, len(scales), scales), rows, 1, kernel.Matrix(1, width, dst))
		return
	}
	for k, scale := range scales {
		values, columns := p.Rows.Row(first + k)
		kernel.SparseAxpy(scale, values, columns, dst)
	}
}

// addThroughRows adds Aᵀφ(Ax) to dst in one pass, where change applies φ to a batch of predictions.
func (p *Problem) addThroughRows(dst, x []float64, change func(first int, t []float64)) {
	var buffer [batch]float64
	for first := 0; first < p.Rows.Count; first += batch {
		t := buffer[:min(batch, p.Rows.Count-first)]
		p.predictRows(t, first, x)
		change(first, t)
		p.addRows(dst, first, t)
	}
}
