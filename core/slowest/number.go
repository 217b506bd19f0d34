package slowest

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// The moments' map is written once, and formed in floats to rank instances and in
// rationals or whole numbers to decide. The zero value of each number is 0.
type number[T any] interface {
	Add(T) T
	Mul(T) T
	IsZero() bool
}

// A field's numbers can also be divided.
type field[T any] interface {
	number[T]
	Inv() T
}

type float float64

func toFloat(x exact.Number) float { return float(x.Float64()) }
func (x float) Add(y float) float  { return x + y }
func (x float) Mul(y float) float  { return x * y }
func (x float) Inv() float         { return 1 / x }
func (x float) IsZero() bool       { return x == 0 }

type whole struct{ *big.Int }

func (x whole) IsZero() bool { return x.Int == nil || x.Sign() == 0 }

func (x whole) Add(y whole) whole {
	switch {
	case x.IsZero():
		return y
	case y.IsZero():
		return x
	}
	return whole{new(big.Int).Add(x.Int, y.Int)}
}

func (x whole) Mul(y whole) whole {
	if x.IsZero() || y.IsZero() {
		return whole{}
	}
	return whole{new(big.Int).Mul(x.Int, y.Int)}
}

// A wide is a long float, for the powers of a map over an epoch, which are too long as rationals.
type wide struct{ f *big.Float }

const (
	wideBits = 256
	// A wide's exponent is held within ±wideRange, far past any float64's, so that a
	// power cannot overflow.
	wideRange = 4000
)

func newWide(set func(*big.Float) *big.Float) wide {
	f := set(new(big.Float).SetPrec(wideBits))
	switch exponent := f.MantExp(nil); {
	case exponent < -wideRange || f.Sign() == 0:
		return wide{}
	case exponent > wideRange:
		f.SetMantExp(f, wideRange-exponent)
	}
	return wide{f}
}

func toWide(x exact.Number) wide {
	return newWide(func(f *big.Float) *big.Float { return f.SetRat(x.Rat()) })
}

func (x wide) IsZero() bool { return x.f == nil }

func (x wide) Add(y wide) wide {
	switch {
	case x.IsZero():
		return y
	case y.IsZero():
		return x
	}
	return newWide(func(f *big.Float) *big.Float { return f.Add(x.f, y.f) })
}

func (x wide) Mul(y wide) wide {
	if x.IsZero() || y.IsZero() {
		return wide{}
	}
	return newWide(func(f *big.Float) *big.Float { return f.Mul(x.f, y.f) })
}

func (x wide) Inv() wide {
	return newWide(func(f *big.Float) *big.Float { return f.Quo(big.NewFloat(1), x.f) })
}

func (x wide) exact() exact.Number {
	if x.IsZero() {
		return exact.Number{}
	}
	r, _ := x.f.Rat(nil)
	return exact.FromRat(r)
}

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
