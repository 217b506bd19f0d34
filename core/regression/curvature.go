package regression

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// MaxGramFeatures is the most features for which an eigenvalue of AᵀA is computed.
const MaxGramFeatures = 2000

const epsilon = 0x1p-52

// GreatestCurvature returns the largest curvature of one term, without the penalty.
func (p *Problem) GreatestCurvature() float64 {
	longest := 0.0
	for i := range p.Labels {
		values, _ := p.Rows.Row(i)
		longest = max(longest, floats.Dot(values, values))
	}
	return p.Loss.curvature(0) * longest
}

// LeastCurvature returns a lower bound on the curvature of the mean loss, without
// the penalty. It is 0 unless the loss is squared and the features are independent
// and at most MaxGramFeatures.
func (p *Problem) LeastCurvature() float64 {
	n, width := p.Rows.Count, p.Rows.Width
	if p.Loss != Squared || width > min(n, MaxGramFeatures) {
		return 0
	}
	// Rounding changes an entry of AᵀA, and of its Cholesky factor, in proportion to
	// its own features' norms. So the allowance comes off the diagonal, and the least
	// eigenvalue is taken from the inverse: it keeps its digits in any units.
	gram := p.gram()
	shrink := 1 - 4*epsilon*(float64(width)+math.Sqrt(float64(n)))
	for j := range width {
		gram.SetSym(j, j, shrink*gram.At(j, j))
	}
	var factor mat.Cholesky
	if !factor.Factorize(gram) {
		return 0
	}
	_ = factor.InverseTo(gram) // only warns of a condition number that units alone can cause
	var eigen mat.EigenSym
	if math.IsInf(mat.Trace(gram), 0) || math.IsNaN(mat.Trace(gram)) || !eigen.Factorize(gram, false) {
		return 0
	}
	return p.Loss.curvature(0) / (float64(n) * floats.Max(eigen.Values(nil)))
}

// gram returns AᵀA.
func (p *Problem) gram() *mat.SymDense {
	width := p.Rows.Width
	product := make([]float64, width*width)
	if !p.Rows.Sparse() {
		a := kernel.Matrix(p.Rows.Count, width, p.Rows.Values)
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, a, a, 0, kernel.Matrix(width, width, product))
		return mat.NewSymDense(width, product)
	}
	for i := range p.Labels {
		values, columns := p.Rows.Row(i)
		for k, column := range columns {
			p.AddRow(product[int(column)*width:], values[k], i)
		}
	}
	return mat.NewSymDense(width, product)
}
