package slowest

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A matrix is a list of rows.
type matrix[T number[T]] [][]T

func newMatrix[T number[T]](rows, columns int) matrix[T] {
	a, entries := make(matrix[T], rows), make([]T, rows*columns)
	for i := range a {
		a[i] = entries[i*columns : (i+1)*columns]
	}
	return a
}

func addScaled[T number[T]](dst []T, c T, row []T) {
	if c.IsZero() {
		return
	}
	for j, x := range row {
		if !x.IsZero() {
			dst[j] = dst[j].Add(c.Mul(x))
		}
	}
}

// add adds c·b to a, and returns a.
func (a matrix[T]) add(c T, b matrix[T]) matrix[T] {
	for i, row := range b {
		addScaled(a[i], c, row)
	}
	return a
}

func (a matrix[T]) times(b matrix[T]) matrix[T] {
	product := newMatrix[T](len(a), len(b[0]))
	for i, row := range a {
		for k, c := range row {
			addScaled(product[i], c, b[k])
		}
	}
	return product
}

func convert[S number[S], T number[T]](a matrix[S], to func(S) T) matrix[T] {
	b := newMatrix[T](len(a), len(a[0]))
	for i, row := range a {
		for j, x := range row {
			if !x.IsZero() {
				b[i][j] = to(x)
			}
		}
	}
	return b
}

func toDense(a matrix[float]) (dense *mat.Dense, finite bool) {
	dense, size := mat.NewDense(len(a), len(a[0]), nil), 0.0
	for i, row := range a {
		for j, x := range row {
			dense.Set(i, j, float64(x))
			size += math.Abs(float64(x))
		}
	}
	return dense, size <= math.MaxFloat64
}

func (a matrix[T]) transposed() matrix[T] {
	b := newMatrix[T](len(a[0]), len(a))
	for i, row := range a {
		for j, x := range row {
			b[j][i] = x
		}
	}
	return b
}

// diagonal returns a square matrix with c at the places from first up to end on its diagonal.
func diagonal[T number[T]](size, first, end int, c T) matrix[T] {
	a := newMatrix[T](size, size)
	for i := first; i < end; i++ {
		a[i][i] = c
	}
	return a
}
