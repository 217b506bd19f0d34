package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// stretchTolerance is how well two bases of different lengths must agree, against the size of the answer.
	stretchTolerance = 1e-9
	// A stretch ends before the error falls to this share, since its own error does not fall with it.
	deepestFall = 1e-3
	// Agreement is checked at times this ratio apart.
	checkRatio = 1.3
	// Past this many vectors, reading the basis costs more than starting a new one.
	mostPolynomialVectors = 96
)

// A stretch approximates T^k x for k up to length from one Krylov space: that of D,
// or for a leap that of (I − D/shift)⁻¹.
type stretch struct {
	*krylov.Arnoldi
	marcher *marcher
	length  int64
	shift   float64

	current *projection
	reach   int64 // the last k at which current can be trusted, with every target before it
}

// A projection is the motion within a basis: T^k x ≈ V ladder^k start.
type projection struct {
	ladder *dense.Ladder
	start  []float64
}

func (p *projection) at(k int64) []float64 { return p.ladder.Advance(p.start, k) }

func (m *marcher) newStretch(apply krylov.Operator, start []float64, length int64, shift float64) *stretch {
	return &stretch{Arnoldi: krylov.NewArnoldi(m.op.space, apply, start), marcher: m, length: length, shift: shift}
}

// grow adds vectors until the stretch reaches its end or a fall, or has the most allowed.
func (s *stretch) grow(most int) error {
	var previous *projection
	for finished := false; !finished && !s.Invariant() && s.Steps() < most; {
		look := 4 + s.Steps()/16
		if s.shift > 0 {
			look = 2
		}
		if left := most - s.Steps(); left < 2*look {
			look = left
		}
		if err := s.Extend(s.Steps() + look); err != nil {
			return err
		}
		current := s.project()
		if s.Invariant() {
			previous = current
		}
		if current != nil && previous != nil {
			var reach int64
			if reach, finished = s.compare(current, previous); reach >= s.reach {
				s.current, s.reach = current, reach
			}
		}
		if current != nil {
			previous = current
		}
	}
	return nil
}

// project returns the motion within the present basis, or nil if it has none.
func (s *stretch) project() *projection {
	h, start := s.Hessenberg(), make([]float64, s.Steps())
	if start[0] = s.Scale; s.shift == 0 {
		return &projection{dense.NewLadder(h), start}
	}
	// An eigenvalue μ of H stands for shift (1 − 1/μ). The small ones are fast modes, known so
	// roughly that they might explode. They are dropped from the start, and given a harmless ½.
	slow, err := dense.Outer(h, slowModes)
	if err != nil {
		return nil
	}
	harmless := dense.Affine(0.5, -0.5, slow)
	kernel.Gemm(blas.NoTrans, blas.NoTrans, 1, h, slow, 1, harmless)
	inverse, err := dense.Inverse(harmless)
	if err != nil {
		return nil
	}
	return &projection{dense.NewLadder(dense.Affine(s.shift, -s.shift, inverse)), times(slow, start)}
}

func times(a blas64.General, x []float64) []float64 {
	return dense.Product(blas.NoTrans, blas.NoTrans, a, kernel.Matrix(len(x), 1, x)).Data
}

// compare returns how far two projections agree, and whether more vectors would not carry further.
func (s *stretch) compare(current, previous *projection) (reach int64, finished bool) {
	m := s.marcher
	bar := make([]float64, m.op.width)
	sizeOf := func(y []float64) float64 {
		if m.op.order == 1 {
			return krylov.Norm(y) // a mean may pass through zero, so it is judged against its start
		}
		krylov.Combine(bar, 0, y, s.Vectors)
		return dense.Trace(bar, m.op.dim-1) + m.floor*bar[len(bar)-1]
	}
	first := sizeOf(current.start)
	for _, k := range s.checkTimes() {
		y, other := current.at(k), previous.at(k)
		size := sizeOf(y)
		floats.Sub(y[:len(other)], other)
		switch doubt := krylov.Norm(y); {
		case size+doubt < deepestFall*first:
			return reach, reach > 0 || k == 1
		case doubt <= stretchTolerance*size && dense.Finite(size*size):
			reach = k
		case k == 0 || k >= m.toNext():
			return reach, false
		}
	}
	return reach, reach == s.length
}

// checkTimes returns a geometric grid up to the end, with the next target on it. A leap is also checked at its start.
func (s *stretch) checkTimes() []int64 {
	times, least := []int64{min(s.marcher.toNext(), s.length)}, 1.0
	if s.shift > 0 {
		times, least = append(times, 0), min(float64(times[0]), float64(s.length)/100)
	}
	for k := float64(s.length); k >= least; k = math.Floor(k / checkRatio) {
		times = append(times, int64(k))
	}
	slices.Sort(times)
	return slices.Compact(times)
}
