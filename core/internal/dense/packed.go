package dense

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A symmetric matrix is packed as its lower triangle, row by row. A leading
// block of the matrix is then a prefix of the packed form.

// Triangle returns the length of a packed matrix of order n, and so where row n begins.
func Triangle(n int) int { return n * (n + 1) / 2 }

// Unpack sets the square matrix a from its packed form.
func Unpack(a blas64.General, packed []float64) {
	data, stride := a.Data, a.Stride
	for i := range a.Rows {
		row, at := data[i*stride:][:i+1], i
		for j, entry := range packed[Triangle(i):][:len(row)] {
			row[j], data[at] = entry, entry
			at += stride
		}
	}
}

// PackSum sets packed to A + A'.
func PackSum(packed []float64, a blas64.General) {
	data, stride := a.Data, a.Stride
	for i := range a.Rows {
		row, at := packed[Triangle(i):][:i+1], i
		for j, entry := range data[i*stride:][:len(row)] {
			row[j] = entry + data[at]
			at += stride
		}
	}
}

// Trace returns the trace of the leading block of order n.
func Trace(packed []float64, n int) float64 {
	sum := 0.0
	for i := range n {
		sum += packed[Triangle(i)+i]
	}
	return sum
}

// AddIdentity adds scale I to the leading block of order n.
func AddIdentity(packed []float64, n int, scale float64) {
	for i := range n {
		packed[Triangle(i)+i] += scale
	}
}

// The blocks of all the nodes are tested in a row, and a factor for each would double the memory of a large table.
var roomForFactors = sync.Pool{New: func() any { return new([]float64) }}

// Definite reports whether a packed matrix of order n is positive definite once
// slack times its trace is added to its diagonal. It leaves that added.
func Definite(packed []float64, n int, slack float64) bool {
	AddIdentity(packed, n, slack*Trace(packed, n))
	room := roomForFactors.Get().(*[]float64)
	defer roomForFactors.Put(room)
	*room = slices.Grow((*room)[:0], n*n)[:n*n]
	Unpack(kernel.Matrix(n, n, *room), packed)
	return Cholesky{*room, n}.Factor(0)
}

// AddColumn adds scale times column j of a packed matrix to dst, whose length is the order.
func AddColumn(dst []float64, scale float64, packed []float64, j int) {
	kernel.Axpy(scale, packed[Triangle(j):][:j], dst)
	for i, at := j, Triangle(j)+j; i < len(dst); i, at = i+1, at+i+1 {
		dst[i] += scale * packed[at]
	}
}

// AddCross adds scale (e_j z' + z e_j') to a packed matrix, whose order is the length of z.
func AddCross(packed []float64, scale float64, z []float64, j int) {
	kernel.Axpy(scale, z[:j+1], packed[Triangle(j):])
	for i, at := j, Triangle(j)+j; i < len(z); i, at = i+1, at+i+1 {
		packed[at] += scale * z[i]
	}
}
