package regression

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// gemmSpeed is how many multiplications a dense product makes in the time of a scattered one.
const gemmSpeed = 25

// gramWork returns what a row adds to the work of AᵀA, in scattered multiplications, and whether those are the faster way.
func (p *Problem) gramWork() (work float64, scattered bool) {
	byEntries, byBlocks := math.Pow(p.Entries(), 2), math.Pow(float64(p.Rows.Width), 2)/2/gemmSpeed
	if p.Rows.Sparse() && byEntries < byBlocks {
		return byEntries, true
	}
	return byBlocks + p.Entries(), false
}

// gram returns AᵀWA, and the most operations that a term of it has passed through. With no weights, W is I.
func (p *Problem) gram(weights []float64) (product []float64, depth int) {
	const blockRows, stripRows = 512, 64
	n, width := p.Rows.Count, p.Rows.Width
	weight := func(i int) float64 {
		if weights == nil {
			return 1
		}
		return weights[i]
	}
	product = make([]float64, width*width)
	if _, scattered := p.gramWork(); scattered {
		for i := range n {
			values, columns := p.Rows.Row(i)
			for k, column := range columns {
				p.AddRow(product[int(column)*width:], weight(i)*values[k], i)
			}
		}
		return product, n
	}
	// Summing by blocks of rows keeps the sums shallow. Each strip of the product ends at the diagonal.
	rows, part := make([]float64, min(n, blockRows)*width), make([]float64, stripRows*width)
	for first := 0; first < n; first += blockRows {
		block := kernel.Matrix(min(blockRows, n-first), width, rows)
		clear(rows)
		for i := range block.Rows {
			p.AddRow(rows[i*width:(i+1)*width], math.Sqrt(weight(first+i)), first+i)
		}
		for from := 0; from < width; from += stripRows {
			to, left, right := min(from+stripRows, width), block, block
			left.Data, left.Cols, right.Cols = block.Data[from:], to-from, to
			kernel.Gemm(blas.Trans, blas.NoTrans, 1, left, right, 0, kernel.Matrix(to-from, to, part))
			for j := from; j < to; j++ {
				floats.Add(product[j*width:][:to], part[(j-from)*to:][:to])
			}
		}
	}
	for j := range width {
		for k := range j {
			product[k*width+j] = product[j*width+k]
		}
	}
	return product, min(n, blockRows) + n/blockRows + 1
}
