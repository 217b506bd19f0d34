package moments

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
)

const (
	// rankCut is the least singular value, as a share of the largest, that counts toward the span.
	rankCut = 1e-10
	// A Gram matrix that stays definite when this share of its trace is taken off needs no SVD.
	clearlyFullRank = 1e-10
)

// A span is the subspace that the vectors of a learning rule fill. No update
// moves θ out of it, so the directions outside would each add an eigenvalue of 1.
type span struct {
	width   int
	basis   blas64.General // orthonormal rows; none if the span is everything
	outside []float64      // the part of the first θ that is not in the span
}

// usedVectors lists the pooled vectors that some step or the target reads.
func usedVectors(s *markov.System) []int {
	used := make([]bool, len(s.Vectors)/s.Width)
	for _, e := range s.Edges {
		for _, term := range e.Terms {
			for _, parts := range [][]markov.Part{term.U, term.V} {
				for _, p := range parts {
					used[p.Vector] = true
				}
			}
		}
	}
	if s.Target != nil {
		for _, i := range s.Target.Features {
			used[i] = true
		}
	}
	var list []int
	for i, yes := range used {
		if yes {
			list = append(list, i)
		}
	}
	return list
}

func findSpan(s *markov.System) (span, error) {
	whole := span{width: s.Width}
	used := usedVectors(s)
	if !s.Centre || !restsOutside(s) || len(used) == 0 {
		return whole, nil
	}
	vectors := dense.New(len(used), s.Width)
	for row, i := range used {
		copy(dense.Row(vectors, row), s.Vector(i))
	}
	if len(used) >= s.Width {
		gram := make([]float64, dense.Triangle(s.Width))
		dense.PackSum(gram, dense.Product(blas.Trans, blas.NoTrans, vectors, vectors))
		if dense.Definite(gram, s.Width, -clearlyFullRank) {
			return whole, nil
		}
	}
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(vectors.Rows, vectors.Cols, vectors.Data), mat.SVDThinV) {
		return whole, fmt.Errorf("the span of the features: %w", ErrNoConvergence)
	}
	rank := svd.Rank(rankCut)
	if rank == s.Width || rank == 0 {
		return whole, nil
	}
	var right mat.Dense
	svd.VTo(&right)
	part := span{width: s.Width, basis: dense.Rows(mat.DenseCopyOf(right.T()).RawMatrix(), 0, rank, s.Width)}
	part.outside = slices.Clone(s.X0[:s.Width])
	floats.Sub(part.outside, part.expand(part.project(part.outside)))
	return part, nil
}

// restsOutside reports whether θ stays as it is outside the span, when every block
// starts there as θ does. Weight decay, for one, acts in all directions.
func restsOutside(s *markov.System) bool {
	if len(s.Shared) == 0 {
		return true
	}
	shared, x := kernel.Matrix(s.Blocks, s.Blocks, s.Shared), kernel.Matrix(s.Blocks, 1, slices.Repeat([]float64{1}, s.Blocks))
	for range s.Blocks {
		size := floats.Norm(s.Shared, 1) * floats.Norm(x.Data, math.Inf(1))
		if x = dense.Product(blas.NoTrans, blas.NoTrans, shared, x); math.Abs(x.Data[0]) > dense.Epsilon*size {
			return false
		}
	}
	return true
}

func (p span) whole() bool { return p.basis.Rows == 0 }

// project returns the coordinates in the span of vectors that follow one another.
func (p span) project(vectors []float64) []float64 {
	if p.whole() {
		return vectors
	}
	return dense.Product(blas.NoTrans, blas.Trans, kernel.Matrix(len(vectors)/p.width, p.width, vectors), p.basis).Data
}

// expand returns the new vector that has the first coordinates in x.
func (p span) expand(x []float64) []float64 {
	if p.whole() {
		return slices.Clone(x[:p.width])
	}
	return dense.Product(blas.NoTrans, blas.NoTrans, kernel.Matrix(1, p.basis.Rows, x), p.basis).Data
}

// point returns the θ that has the first coordinates in x.
func (p span) point(x []float64) []float64 {
	theta := p.expand(x)
	kernel.Axpy(1, p.outside, theta)
	return theta
}

// expandMatrix returns the rows of the symmetric matrix that c is in the coordinates of the span.
func (p span) expandMatrix(c blas64.General) [][]float64 {
	if !p.whole() {
		c = dense.Product(blas.Trans, blas.NoTrans, p.basis, dense.Product(blas.NoTrans, blas.NoTrans, c, p.basis))
	}
	rows := slices.Collect(slices.Chunk(c.Data, p.width))
	for i, row := range rows {
		for j := range i {
			rows[j][i] = row[j]
		}
	}
	return rows
}

// reduce returns s in the coordinates of the span.
func (p span) reduce(s *markov.System) *markov.System {
	if p.whole() {
		return s
	}
	r := *s
	r.Width, r.Vectors, r.X0 = p.basis.Rows, p.project(s.Vectors), p.project(s.X0)
	return &r
}

// start returns the first x of s, with each block the same as θ outside the span.
func (p span) start(s *markov.System) []float64 {
	var x0 []float64
	for block := range slices.Chunk(s.X0, s.Width) {
		x0 = append(x0, p.point(p.project(block))...)
	}
	return x0
}
