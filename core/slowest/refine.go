package slowest

import (
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

const (
	floatBits = 53
	// Each round of refinement gains floatBits less the condition number's.
	refinements = 12
)

// refine returns an x whose image under a is positive definite, which decides as well
// as the exact solution does, or nil. Floats propose it, and whole numbers check it.
func (o operator) refine(a [][]big.Int) []big.Int {
	n := len(a)
	columns, rows, rounded := balance(a)
	var lu mat.LU
	lu.Factorize(rounded)
	// The target is I in balanced units, and so long that rounding x to whole numbers does not show in it.
	unit := slices.Max(rows) + floatBits
	x, image, step := make([]big.Int, n), make([]big.Int, n), mat.NewVecDense(n, nil)
	var product big.Int
	for range refinements {
		for i, row := range a {
			step.SetVec(i, scaledFloat(product.Sub(product.Lsh(&row[n], uint(unit+columns[i])), &image[i]), -rows[i]))
		}
		_ = lu.SolveVecTo(step, false, step) // a poor solution fails the check
		if size := mat.Norm(step, 1); math.IsNaN(size) || math.IsInf(size, 0) {
			return nil
		}
		for j := range x {
			new(big.Float).SetMantExp(big.NewFloat(step.AtVec(j)), columns[j]).Int(&product)
			x[j].Add(&x[j], &product)
		}
		for i, row := range a {
			image[i].SetInt64(0)
			for j := range x {
				image[i].Add(&image[i], product.Mul(&row[j], &x[j]))
			}
		}
		if o.definite(image) {
			return x
		}
	}
	return nil
}

// balance rounds a's square part, with entry (i, j) times 2^(columns[j] − rows[i]). The columns'
// exponents, from 0 up, undo the units of the method's variables, and the rows' bring each row near 1.
func balance(a [][]big.Int) (columns, rows []int, rounded *mat.Dense) {
	n, longest := len(a), 0
	for i := range a {
		longest = max(longest, a[i][i].BitLen())
	}
	columns, rows, rounded = make([]int, n), make([]int, n), mat.NewDense(n, n, nil)
	rounded.Apply(func(i, j int, _ float64) float64 { return scaledFloat(&a[i][j], -longest) }, rounded)
	if !math.IsInf(mat.Norm(rounded, 1), 0) {
		scales := make([]float64, n)
		gonum.Implementation{}.Dgebal(lapack.Scale, n, rounded.RawMatrix().Data, n, scales)
		for j, least := 0, math.Ilogb(slices.Min(scales)); j < n; j++ {
			columns[j] = math.Ilogb(scales[j]) - least
		}
	}
	for i, row := range a {
		for j := range n {
			if row[j].Sign() != 0 {
				rows[i] = max(rows[i], row[j].BitLen()+columns[j])
			}
		}
	}
	rounded.Apply(func(i, j int, _ float64) float64 { return scaledFloat(&a[i][j], columns[j]-rows[i]) }, rounded)
	return columns, rows, rounded
}

// scaledFloat returns x·2^exponent.
func scaledFloat(x *big.Int, exponent int) float64 {
	if x.Sign() == 0 {
		return 0
	}
	f := new(big.Float).SetPrec(floatBits).SetInt(x)
	scaled, _ := f.SetMantExp(f, exponent).Float64()
	return scaled
}
