package dense

import (
	"sync"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// The matrices of this file are square, of order n, and stored by rows.

// A Shape is the part of a matrix that may differ from zero, or that is wanted.
type Shape uint8

// The triangles include the diagonal.
const (
	Full Shape = iota
	Upper
	Lower
)

// Transposed returns the shape of the transpose.
func (s Shape) Transposed() Shape { return [...]Shape{Full, Lower, Upper}[s] }

// Tile is the order up to which a product is formed whole. It is the width of the kernel's widest strip.
const Tile = 32

const (
	// sharedOrder is the order from which a product is worth several cores.
	sharedOrder = 192
	// packedOrder is the order from which a strip of b is copied before use, because its rows lie pages apart.
	packedOrder = 400
	// wideOrder is the order from which a no longer fits the caches, and wider strips read it less often.
	wideOrder = 1200
)

var packs = sync.Pool{New: func() any { return new([]float64) }}

// MulSquare sets a part of c to that of ab, and may overwrite the rest.
// It skips the zeros of triangular factors, and large products use every core.
func MulSquare(c, a, b []float64, n int, left, right, part Shape) {
	if n <= Tile {
		kernel.Mul(kernel.Matrix(n, n, c), kernel.Matrix(n, n, a), kernel.Matrix(n, n, b))
		return
	}
	width, grain := Tile, n
	if n >= wideOrder {
		width *= 3
	}
	if n >= sharedOrder {
		grain = width
	}
	parallel.For(n, grain, func(first, last int) {
		pack := packs.Get().(*[]float64)
		defer packs.Put(pack)
		for j := first; j < last; j += width {
			cols := min(width, n-j)
			top, bottom := right.Transposed().columns(j, cols, n)
			strip := Window(b, n, top, j, bottom-top, cols)
			if n >= packedOrder {
				*pack = (*pack)[:0]
				for i := range strip.Rows {
					*pack = append(*pack, Row(strip, i)...)
				}
				strip = kernel.Matrix(strip.Rows, cols, *pack)
			}
			for i, end := part.Transposed().columns(j, cols, n); i < end; i += Tile {
				rows := min(Tile, n-i)
				from, to := left.columns(i, rows, n)
				from, to = max(from, top), min(to, bottom)
				if from >= to {
					from, to = top, top
				}
				kernel.Mul(Window(c, n, i, j, rows, cols), Window(a, n, i, from, rows, to-from), Rows(strip, from-top, to-top, cols))
			}
		}
	})
}

// columns returns the range that the shape has in some rows.
func (s Shape) columns(first, rows, n int) (from, to int) {
	switch s {
	case Upper:
		return first, n
	case Lower:
		return 0, first + rows
	}
	return 0, n
}

// Transpose sets dst to the transpose of a.
func Transpose(dst, a []float64, n int) {
	for j := range n {
		column(dst[j*n:][:n], a[j:], n)
	}
}

// column copies every nth entry of a to dst.
func column(dst, a []float64, n int) {
	for i := range dst {
		dst[i] = a[i*n]
	}
}

// Mirror makes a symmetric, by copying the given triangle to the other.
func Mirror(a []float64, n int, from Shape) {
	for j := range n {
		top, bottom := from.Transposed().columns(j, 1, n)
		column(a[j*n+top:j*n+bottom], a[top*n+j:], n)
	}
}

// Symmetrize replaces a by (a + aᵀ)/2.
func Symmetrize(a []float64, n int) {
	for i := range n {
		at, row := i, a[i*n:i*n+i]
		for j, v := range row {
			mean := (v + a[at]) / 2
			row[j], a[at] = mean, mean
			at += n
		}
	}
}
