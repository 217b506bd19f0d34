package sdp

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A matrix is block diagonal, and stored flat as its layout says.
type matrix = []float64

// A layout puts the 1×1 blocks first, so that they are handled as one vector,
// and then each larger block by rows.
type layout struct {
	scalars int
	dense   []span
	cells   int       // length of a matrix
	order   int       // sum of the block sizes, ν
	square  []float64 // scratch for the largest block
}

// A span is the place of one block in a matrix.
type span struct{ offset, size int }

func (s span) of(a matrix) []float64 { return a[s.offset : s.offset+s.size*s.size] }

// newLayout also returns the place of each block.
func newLayout(blocks []Block) (layout, []span) {
	var l layout
	spans := make([]span, len(blocks))
	for k, block := range blocks {
		if block.Size == 1 {
			spans[k] = span{l.scalars, 1}
			l.scalars++
		}
	}
	l.cells, l.order = l.scalars, l.scalars
	largest := 1
	for k, block := range blocks {
		if n := block.Size; n > 1 {
			spans[k] = span{l.cells, n}
			l.dense = append(l.dense, spans[k])
			l.cells += n * n
			l.order += n
			largest = max(largest, n)
		}
	}
	l.square = make([]float64, largest*largest)
	return l, spans
}

// allocate points each target at a new zero matrix.
func (l *layout) allocate(targets ...*matrix) { carve(l.cells, targets...) }

func carve(length int, targets ...*[]float64) {
	all := make([]float64, length*len(targets))
	for i, target := range targets {
		*target = all[i*length : (i+1)*length : (i+1)*length]
	}
}

// product sets dst = ab, for factors of the given shapes.
func (l *layout) product(dst, a, b matrix, left, right dense.Shape) {
	for i, v := range a[:l.scalars] {
		dst[i] = v * b[i]
	}
	for _, s := range l.dense {
		dense.MulSquare(s.of(dst), s.of(a), s.of(b), s.size, left, right, dense.Full)
	}
}

// jordan sets dst = (ab + ba)/2, for symmetric a and b.
func (l *layout) jordan(dst, a, b matrix) {
	l.product(dst, a, b, dense.Full, dense.Full)
	for _, s := range l.dense {
		dense.Symmetrize(s.of(dst), s.size)
	}
}

// gram sets dst = uuᵀ, for an upper triangular u.
func (l *layout) gram(dst, u matrix) {
	for i, v := range u[:l.scalars] {
		dst[i] = v * v
	}
	for _, s := range l.dense {
		dense.Transpose(l.square, s.of(u), s.size)
		s.symmetricProduct(dst, s.of(u), l.square, dense.Upper, dense.Lower)
	}
}

// sandwich sets dst = left·a·right for a symmetric a, where left has the given triangular shape and
// right is its transpose. dst may be a.
func (l *layout) sandwich(dst, left, a, right matrix, shape dense.Shape) {
	for i, v := range a[:l.scalars] {
		dst[i] = left[i] * v * right[i]
	}
	for _, s := range l.dense {
		// One triangle of the result needs only that triangle of left·a.
		dense.MulSquare(l.square, s.of(left), s.of(a), s.size, shape, dense.Full, shape)
		s.symmetricProduct(dst, l.square, s.of(right), dense.Full, shape.Transposed())
	}
}

// symmetricProduct sets a block of dst to a product that is known to be symmetric, by way of its cheaper triangle.
func (s span) symmetricProduct(dst matrix, a, b []float64, left, right dense.Shape) {
	part := right.Transposed()
	if dense.MulSquare(s.of(dst), a, b, s.size, left, right, part); s.size > dense.Tile {
		dense.Mirror(s.of(dst), s.size, part)
	}
}

func (l *layout) transpose(dst, a matrix) {
	copy(dst, a[:l.scalars])
	for _, s := range l.dense {
		dense.Transpose(s.of(dst), s.of(a), s.size)
	}
}

func (l *layout) addIdentity(a matrix, factor float64) {
	for i := range l.scalars {
		a[i] += factor
	}
	for _, s := range l.dense {
		for i := range s.size {
			a[s.offset+i*(s.size+1)] += factor
		}
	}
}

// cholesky overwrites a with the upper triangular U of a = UᵀU, and reports
// whether a is positive definite.
func (l *layout) cholesky(a matrix) bool {
	for i, v := range a[:l.scalars] {
		if !(v > 0) {
			return false
		}
		a[i] = math.Sqrt(v)
	}
	for _, s := range l.dense {
		block := s.of(a)
		if !isDefinite(block, s.size) {
			return false
		}
		for i := range s.size {
			clear(block[i*s.size:][:i])
		}
	}
	return true
}

// isDefinite leaves the Cholesky factor of a in its upper triangle.
func isDefinite(a []float64, n int) bool { return dense.Cholesky{Entries: a, N: n}.Factor(0) }

// upperRoot sets dst to the upper triangular V of a = VVᵀ, and reports whether a is positive definite.
// That is Cholesky's factor with the rows and columns in reverse order. It overwrites a.
func (l *layout) upperRoot(dst, a matrix) bool {
	reverse := func() {
		for _, s := range l.dense {
			slices.Reverse(s.of(a))
		}
	}
	reverse()
	definite := l.cholesky(a)
	reverse()
	l.transpose(dst, a)
	return definite
}

func (l *layout) invertUpper(dst, u matrix) {
	for i, v := range u[:l.scalars] {
		dst[i] = 1 / v
	}
	for _, s := range l.dense {
		dense.InvertUpper(s.of(dst), s.of(u), s.size)
	}
}

func norm(x []float64) float64 { return math.Sqrt(kernel.Dot(x, x)) }
