package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// Two bases of different lengths must agree to these shares of the answer. A state that
	// is carried on needs more, since its error may lie in a mode that outlives the rest.
	finalTolerance, carriedTolerance = 1e-8, 2e-11
	// A segment ends before the size of x falls to this share, since its error does not fall with it,
	// or rises by as much, which would drown the mean and the chain's law.
	deepestFall = 1e-3
	// Agreement is checked at times this ratio apart.
	checkRatio = 1.3
	// Past this many vectors, reading the basis costs more than starting a new one.
	mostPolynomialVectors = 64
)

// A segment approximates T^k x for k up to length from one Krylov space: that of T^stride,
// or for a shift-and-invert step that of (I − D/shift)⁻¹.
type segment struct {
	*krylov.Arnoldi
	propagator *propagator
	length     int64
	stride     int64
	shift      float64
	rounding   float64 // what the linear solves of a shift-and-invert step cannot get below

	current *projection
	reach   int64 // the last k at which current can be trusted, with every target before it
}

// A projection is the motion within a basis: T^k x ≈ V ladder^(k/stride) start.
type projection struct {
	ladder *dense.Ladder
	start  []float64
}

// at returns the coordinates of T^k x, for a multiple of the stride.
func (s *segment) at(in *projection, k int64) []float64 {
	return in.ladder.Advance(slices.Clone(in.start), k/s.stride)
}

func (p *propagator) newSegment(apply krylov.Operator, start []float64, length int64) *segment {
	return &segment{Arnoldi: krylov.NewArnoldi(p.op.space, apply, start), propagator: p, length: length, stride: 1}
}

// grow adds vectors until the segment reaches its end or a change of scale, or has the most allowed.
func (s *segment) grow(most int) error {
	var previous *projection
	for finished := false; !finished && !s.Invariant() && s.Steps() < most; {
		look := 1 + s.Steps()/20
		if s.stride == 1 {
			look++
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
func (s *segment) project() *projection {
	h, start := s.Hessenberg(), make([]float64, s.Steps())
	if start[0] = s.Scale; s.shift == 0 {
		return &projection{dense.NewLadder(dense.Affine(-1, 1, h)), start}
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
func (s *segment) compare(current, previous *projection) (reach int64, finished bool) {
	p := s.propagator
	bar := make([]float64, p.op.width)
	sizeOf := func(y []float64) float64 {
		if p.op.order == 1 {
			return krylov.Norm(y) // a mean may pass through zero, so it is judged against its start
		}
		krylov.Combine(bar, 0, s.Weights(y), s.Vectors)
		return dense.Trace(bar, p.op.dim-1) + p.floor*bar[len(bar)-1]
	}
	first := sizeOf(current.start)
	// Two bases may stall together and so agree, but their residuals show it. Those of the first
	// steps are added up, and a later one stands for as many as the chain can remember.
	early, memory := s.earlyResiduals(current), p.op.chain.Memory()
	final, agreed := s.length >= p.left(), true
	var carried int64 // the reach if the propagation goes on from there
	for _, k := range s.checkTimes() {
		y, other := s.at(current, k), s.at(previous, k)
		size := sizeOf(y)
		floats.Sub(y[:len(other)], other)
		estimate := krylov.Norm(y)
		if steps := k / s.stride; s.shift == 0 && steps >= int64(len(y)) {
			estimate += s.Remainder() * (early + math.Abs(y[len(y)-1])*min(float64(steps), memory))
		}
		if size+estimate < deepestFall*first && size > -estimate || size-estimate > first/deepestFall {
			return carried, agreed
		}
		if agreed = estimate <= (carriedTolerance+s.rounding)*size; agreed {
			carried = k
		}
		if passed := agreed || final && estimate <= finalTolerance*size; passed && k == s.length {
			return k, true
		} else if !passed && (k == 0 || k+s.stride > p.toNext()) {
			break
		}
	}
	return carried, false
}

// earlyResiduals returns the sum of the last coordinate's sizes over twice as many steps as there are vectors.
func (s *segment) earlyResiduals(in *projection) (sum float64) {
	y := in.start
	for range min(2*int64(len(y)), s.length/s.stride) {
		sum += math.Abs(y[len(y)-1])
		y = in.ladder.Advance(y, 1)
	}
	return sum
}

// checkTimes returns a geometric grid up to the end, with the next target on it. A shift-and-invert step is also checked at its start.
func (s *segment) checkTimes() []int64 {
	times, least := []int64{min(s.propagator.toNext(), s.length)}, 1.0
	if s.shift > 0 {
		times, least = append(times, 0), min(float64(times[0]), float64(s.length)/100)
	}
	for k := float64(s.length); k >= least; k = math.Floor(k / checkRatio) {
		times = append(times, int64(k))
	}
	for i, k := range times {
		times[i] = k - k%s.stride
	}
	slices.Sort(times)
	return slices.Compact(times)
}
