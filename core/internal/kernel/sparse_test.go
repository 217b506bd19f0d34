package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSparseRowsAgreeWithDenseOnes(t *testing.T) {
	const width = 23
	source := rand.New(rand.NewPCG(1, 2))
	for entries := range width {
		row, x, y, pairs := make([]float64, width), make([]float64, width), make([]float64, width), make(Pairs, width)
		for j := range pairs {
			x[j], y[j] = source.NormFloat64(), source.NormFloat64()
			pairs[j] = [2]float64{x[j], y[j]}
		}
		var values []float64
		var columns []int32
		for _, j := range source.Perm(width)[:entries] {
			row[j] = source.NormFloat64()
			values, columns = append(values, row[j]), append(columns, int32(j))
		}
		first, second := pairs.Dot(values, columns)
		got, want := []float64{first, second, SparseDot(values, columns, x)}, []float64{floats.Dot(row, x), floats.Dot(row, y), floats.Dot(row, x)}
		pairs.Add(2, -3, values, columns)
		added := slices.Clone(x)
		SparseAxpy(2, values, columns, added)
		for j, pair := range pairs {
			got, want = append(got, pair[0], pair[1], added[j]), append(want, x[j]+2*row[j], y[j]-3*row[j], x[j]+2*row[j])
		}
		if !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("%d entries: got %v, want %v", entries, got, want)
		}
	}
}
