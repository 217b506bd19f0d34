// Package krylov holds Krylov methods for vectors too long to read often.
//
// A basis is orthonormal in a sketch, a short random image of each vector that
// nearly keeps lengths. Orthogonalising twice then happens in cache, and the long
// vectors are read once for each new one, where Gram-Schmidt reads them four times.
package krylov

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// ErrNoConvergence reports an iteration whose residual did not become small enough.
var ErrNoConvergence = errors.New("an iteration did not converge")

const (
	// A sketch adds each run of a vector, with a random sign at a random offset, into each
	// of its tables. With two, a pair of large entries that cancels in one is seen in the other.
	tables, tableLength, run = 2, 2048, 256
	// Below this length a vector is its own sketch.
	sketchFrom = 2 * tables * tableLength
	// A piece of a vector stays in the first-level cache while rows are added to it, a few at a time.
	piece, streams = 2048, 8
	// grain is the least share of a vector that is worth another core.
	grain = 16 * piece
	// slabLength numbers are four huge pages.
	slabLength = 1 << 20
)

// A Space hands out vectors of one length, reuses them, and sketches them.
type Space struct {
	Length int
	head   int
	*pool
}

type pool struct {
	capacity int
	free     [][]float64
}

// NewSpace returns a Space whose sketches begin with the first head entries as they are.
func NewSpace(length, head int) *Space { return &Space{length, head, &pool{capacity: length}} }

// Narrow returns a Space of shorter vectors that shares the memory of s.
func (s *Space) Narrow(length, head int) *Space { return &Space{length, head, s.pool} }

// Get returns a vector with any contents.
func (s *Space) Get() []float64 {
	if len(s.free) == 0 {
		s.grow()
	}
	v := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return v[:s.Length]
}

// grow adds a vector to the pool, or enough long ones to fill some huge pages.
func (p *pool) grow() {
	if p.capacity < sketchFrom {
		p.free = append(p.free, make([]float64, p.capacity))
		return
	}
	// First touching a basis by small pages takes as long as a fifth of the work done in it.
	slab := kernel.Scattered[float64](max(1, slabLength/p.capacity) * p.capacity)
	p.free = slices.AppendSeq(p.free, slices.Chunk(slab, p.capacity))
}

// Zero returns a vector of zeros.
func (s *Space) Zero() []float64 {
	v := s.Get()
	clear(v)
	return v
}

// Copy returns a copy of x.
func (s *Space) Copy(x []float64) []float64 { return append(s.Get()[:0], x...) }

// Random returns a vector that is the same on every call.
func (s *Space) Random() []float64 {
	v, source := s.Get(), rand.New(rand.NewPCG(1, 2))
	for i := range v {
		v[i] = source.NormFloat64()
	}
	return v
}

// Put takes back vectors that are no longer in use.
func (s *Space) Put(vectors ...[]float64) { s.free = append(s.free, vectors...) }

func (s *Space) short() bool { return s.Length-s.head < sketchFrom }

// Sketch returns a new sketch of x.
func (s *Space) Sketch(x []float64) []float64 {
	if s.short() {
		return slices.Clone(x)
	}
	return s.sketchTo(make([]float64, s.head+tables*(tableLength+run)), x)
}

func (s *Space) sketchTo(sketch, x []float64) []float64 {
	clear(sketch[copy(sketch, x[:s.head]):])
	source := rand.NewPCG(3, 4)
	for part := range slices.Chunk(x[s.head:], run) {
		for table := range slices.Chunk(sketch[s.head:], tableLength+run) {
			bits := source.Uint64()
			kernel.Axpy(math.Copysign(1/math.Sqrt2, float64(int64(bits))), part, table[bits%tableLength:])
		}
	}
	return sketch
}

// Norm returns the length of x.
func Norm(x []float64) float64 {
	const safe = 1e200 // between its inverse and it, no square that matters has left the range
	if square := kernel.Dot(x, x); square > 1/safe && square < safe {
		return math.Sqrt(square)
	}
	return floats.Norm(x, 2)
}

// Combine sets dst = keep dst + Σ weights[j] rows[j]. If keep is 0, dst may hold anything.
func Combine(dst []float64, keep float64, weights []float64, rows [][]float64) {
	parallel.For(len(dst), grain, func(from, to int) {
		for at := from; at < to; at += piece {
			part := dst[at:min(at+piece, to)]
			if keep == 0 {
				clear(part)
			} else if keep != 1 {
				floats.Scale(keep, part)
			}
			for j := 0; j < len(weights); j += streams {
				kernel.Combine(part, weights[j:min(j+streams, len(weights))], rows[j:], at)
			}
		}
	})
}

// Axpby sets y = a x + b y.
func Axpby(a float64, x []float64, b float64, y []float64) {
	Combine(y, b, []float64{a}, [][]float64{x})
}

// Rotate replaces the first vectors by the combinations of all that the rows of weights give.
func Rotate(vectors, weights [][]float64) {
	parallel.For(len(vectors[0]), grain, func(from, to int) {
		sums := make([]float64, len(weights)*piece)
		for at := from; at < to; at += piece {
			length := min(piece, to-at)
			clear(sums)
			for i, w := range weights {
				kernel.Combine(sums[i*piece:][:length], w, vectors, at)
			}
			for i := range weights {
				copy(vectors[i][at:], sums[i*piece:][:length])
			}
		}
	})
}
