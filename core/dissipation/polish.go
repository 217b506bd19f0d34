package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// met is the share of its scale by which an instance may miss a constraint.
	met = 1e-9
	// mostPolish bounds the Gauss-Newton steps towards an instance, and polishWork the flops of each.
	mostPolish = 60
	polishWork = 2e10
	// patience is how many steps in a row may gain little.
	patience = 3
	// restraint is the weight with which a step holds a constraint that is nearly tight.
	restraint = 0.1
	// rowsPerUnknown bounds the constraints that one step looks at. A worst case is degenerate: far
	// more constraints are tight than it has unknowns, and a few of them hold the others in place.
	rowsPerUnknown = 4
)

// A miss is a constraint that fails, should be tight, or nearly fails. h is its value as a share of its scale.
type miss struct {
	reading *reading
	at      int // among the reading's constraints, or lmi.None for the measure
	h       float64
	pinned  bool // h should be 0, whatever its sign
}

// misses is how far a sample is from an instance.
type misses struct {
	list        []miss
	size, worst float64 // the length of all that should be 0, and the largest failure
	short       bool    // the measure is
}

// misses lists the constraints that fail, that should be tight, or that have less slack than near.
func (s *sample) misses(target, near float64) (m misses) {
	for k := range s.groups {
		r := new(s.read(&s.groups[k]))
		for at, f := range r.constraints {
			h, _ := r.value(f)
			h /= r.scales[at]
			role := r.roles[at]
			pinned := role == equation || role == tight
			if role == semidefinite || h >= near && !pinned {
				continue
			}
			if m.list = append(m.list, miss{r, at, h, pinned}); h < 0 || role == equation {
				m.worst = max(m.worst, math.Abs(h))
			}
			if h < 0 || pinned {
				m.size += h * h
			}
		}
		if r.family == lmi.Assumed {
			measure, _ := r.sum(&s.measured, slots{})
			if m.short = !(measure >= target); m.short {
				h := (measure - s.bound) / s.measureScale()
				m.list, m.size = append(m.list, miss{r, lmi.None, h, true}), m.size+h*h
			}
		}
	}
	m.size = math.Sqrt(m.size)
	return m
}

func (s *sample) measureScale() float64 { return math.Abs(s.bound) + tiny*math.Ldexp(1, s.shift) }

// step returns the Gauss-Newton step, in the coordinates and then the values, that removes the misses.
func (s *sample) step(m misses) []float64 {
	width := len(s.symbols.Data) + len(s.values)
	if most := rowsPerUnknown * width; len(m.list) > most {
		slices.SortFunc(m.list, func(a, b miss) int {
			if a.pinned != b.pinned {
				return map[bool]int{true: -1, false: 1}[a.pinned]
			}
			return cmp.Compare(a.h, b.h)
		})
		m.list = m.list[:most]
	}
	gradients, residuals := dense.New(len(m.list), width), make([]float64, len(m.list))
	for k, miss := range m.list {
		r, t, at, weight := miss.reading, &s.measured, slots{}, 1/s.measureScale()
		if miss.at != lmi.None {
			t, at = r.locate(r.constraints[miss.at])
			weight = 1 / r.scales[miss.at]
		}
		if residuals[k] = miss.h; miss.h > 0 && !miss.pinned {
			residuals[k], weight = 0, weight*restraint
		}
		gradient := dense.Row(gradients, k)
		for _, p := range t.products {
			a, b := at.vector(p.a), at.vector(p.b)
			for d := range s.symbols.Cols {
				to := gradient[d*s.symbols.Rows:]
				kernel.Axpy(p.value*weight*dense.Row(r.points, b)[d], dense.Row(r.vectors, a), to)
				kernel.Axpy(p.value*weight*dense.Row(r.points, a)[d], dense.Row(r.vectors, b), to)
			}
		}
		for _, p := range t.values {
			for _, part := range r.values[at.value(p.a)] {
				gradient[len(s.symbols.Data)+part.Index] += p.value * weight * part.Coefficient.Float64()
			}
		}
	}
	return sdp.LeastSquares(gradients, residuals, min(1e-2, m.size*m.size+1e-12))
}

// polish moves the sample until it meets every constraint, and reports whether it then nearly attains its bound.
func (s *sample) polish(ctx context.Context) bool {
	target, width := s.bound-nearly*math.Abs(s.bound)-tiny*math.Ldexp(1, s.shift), float64(len(s.symbols.Data)+len(s.values))
	now, restrained := s.misses(target, 0), true
	for steps, slow := 0, 0; now.worst > met || now.short; steps++ {
		count := min(float64(len(now.list)), rowsPerUnknown*width)
		if steps > mostPolish || slow > patience || ctx.Err() != nil || count*width*min(count, width) > polishWork {
			return false
		}
		linear := now
		if restrained {
			linear = s.misses(target, now.worst+met)
		}
		best, next := s.lineSearch(s.step(linear), target, now)
		if slow++; best == s && !restrained {
			return false
		} else if next.size < 0.8*now.size {
			slow = 0
		}
		// Holding the constraints that are nearly tight gives longer steps, but may block the way.
		restrained = next.size < 0.9*now.size || !restrained
		*s, now = *best, next
	}
	return true
}

// lineSearch returns the sample after the best multiple of a step, which may be itself.
func (s *sample) lineSearch(step []float64, target float64, now misses) (best *sample, there misses) {
	best, there = s, now
	try := func(length float64) bool {
		moved := s.moved(step, length)
		m := moved.misses(target, 0)
		better := m.size < there.size
		if better {
			best, there = moved, m
		}
		return better
	}
	// Where constraints hold only as equations between squares, a step goes half the way.
	if try(1) && (there.worst <= met || try(2)) {
		return best, there
	}
	for length := 0.5; length > 0.01 && (try(length) || best == s); {
		length /= 2
	}
	return best, there
}

// moved returns the sample less a multiple of a step.
func (s *sample) moved(step []float64, length float64) *sample {
	moved := *s
	moved.symbols, moved.values = dense.New(s.symbols.Rows, s.symbols.Cols), slices.Clone(s.values)
	for k, x := range s.symbols.Data {
		moved.symbols.Data[k] = x - length*step[k%s.symbols.Cols*s.symbols.Rows+k/s.symbols.Cols]
	}
	kernel.Axpy(-length, step[len(s.symbols.Data):], moved.values)
	return &moved
}
