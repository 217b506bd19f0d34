// Package autodiff evaluates a problem's graph and its derivatives.
//
// The graph is compiled to a tape of scalar slots. Each slot has a row of terms:
// the earlier slots that it reads, with its partial derivative in each. An
// operation only has to set its values and those partials. Then one loop gives
// every forward product, one every reverse product, and the terms are the
// sparsity. Reshaping costs nothing, since a tensor is a list of slots, and a
// chain of linear operations becomes one row. Nothing allocates after compiling.
//
// Large dense operations would drown in terms, and run as [Blocks] instead.
package autodiff

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// A Tape holds the state of the last evaluation, to which all derivatives refer.
// Its first slots are z = (x, θ), and then the numbers 0 and 1 and the heat.
type Tape struct {
	states, unknowns int32   // the lengths of x and z
	start            []int32 // the terms of slot s are start[s] to start[s+1]
	terms            []term
	steps            []step

	value, tangent, adjoint []float64
	scratch                 []float64
	lanes                   [][Lanes]float64

	// Many evaluations change x alone. The steps that do not depend on it are up to date below this slot.
	current int32
	// thetaMoves says that the tangents of those steps may not be zero.
	thetaMoves bool
}

type term struct {
	from    int32
	other   int32 // the slot or term that the partial is read from, where there is one
	partial float64
}

// A step computes the slots from lo up to hi.
type step struct {
	kind    stepKind
	op      constrained.Op // of a unary step
	lo, hi  int32
	onState bool    // whether it depends on x
	system  *system // of a solve
	block   block
}

type stepKind int

const (
	linearStep  stepKind = iota // Σ partial·from, with constant partials
	productStep                 // Σ from·other; each product has a term for both factors
	unaryStep
	normaliserStep // pairs of slots: the largest entry, and log Σ exp(entry − largest)
	softmaxStep
	solveStep
	blockStep
)

// A system is one M Y = B. Its slots are dB − dM·Y, which has no value, and then Y.
type system struct {
	n, columns int32
	matrix     *dense.LU
	column     []float64
}

// A View is a vector of slots, such as the entries of a node.
type View struct {
	slots []int32
	end   int32 // no later slot is needed
	steps int   // nor any later step
}

// Len returns the number of entries.
func (v View) Len() int { return len(v.slots) }

func (t *Tape) zero() int32  { return t.unknowns }
func (t *Tape) one() int32   { return t.unknowns + 1 }
func (t *Tape) heat() int32  { return t.unknowns + 2 }
func (t *Tape) first() int32 { return t.unknowns + 3 }

func (t *Tape) row(slot int32) []term { return t.terms[t.start[slot]:t.start[slot+1]] }

// SetHeat sets the value of the Heat nodes.
func (t *Tape) SetHeat(heat float64) { t.value[t.heat()], t.current = heat, 0 }

// Evaluate computes, at z, v and every view that was compiled before it.
func (t *Tape) Evaluate(v View, z []float64) {
	if !slices.Equal(t.value[t.states:t.unknowns], z[t.states:]) {
		copy(t.value[t.states:], z[t.states:])
		t.current = 0
	}
	copy(t.value, z[:t.states])
	for i, steps := 0, t.upTo(v); i < len(steps); i++ {
		if s := &steps[i]; s.onState || s.hi > t.current {
			t.run(s)
		}
	}
	t.current = max(t.current, v.end)
}

// upTo returns the steps that v needs.
func (t *Tape) upTo(v View) []step { return t.steps[:v.steps] }

// Opaque reports whether a block lies between x and v, which then has no [Jacobian].
func (t *Tape) Opaque(v View) bool {
	return slices.ContainsFunc(t.upTo(v), func(s step) bool { return s.kind == blockStep && s.onState })
}

// Values sets dst to the entries of v.
func (t *Tape) Values(dst []float64, v View) { gather(dst, t.value, v) }

// Tangents sets dst to the derivative of v along the direction of the last Push.
func (t *Tape) Tangents(dst []float64, v View) { gather(dst, t.tangent, v) }

func gather(dst, from []float64, v View) {
	for i, slot := range v.slots {
		dst[i] = from[slot]
	}
}

// Push finds the derivatives along dz of v and of every view compiled before it.
// If dz is only as long as x, then θ is held, and the steps that read only θ are skipped.
func (t *Tape) Push(v View, dz []float64) {
	stateOnly := len(dz) == int(t.states)
	if stateOnly && t.thetaMoves {
		clear(t.tangent)
	}
	t.thetaMoves = !stateOnly
	copy(t.tangent, dz)
	for i, steps := 0, t.upTo(v); i < len(steps); i++ {
		switch s := &steps[i]; {
		case stateOnly && !s.onState:
		case s.kind == blockStep:
			s.block.push(t.tangent[s.lo:s.hi], t.tangent, stateOnly)
		default:
			t.combine(t.tangent, s.lo, s.hi)
		}
	}
}

// combine sets each slot of v from lo up to hi to Σ partial·from.
func (t *Tape) combine(v []float64, lo, hi int32) {
	terms, k := t.terms, int(t.start[lo])
	out := v[lo:hi]
	for i, end := range t.start[lo+1 : hi+1] {
		sum := 0.0
		for ; k < int(end); k++ {
			sum += terms[k].partial * v[terms[k].from]
		}
		out[i] = sum
	}
}

// Pull sets dst to the gradient of weightsᵀv in z or, if dst is only as long as x, in that.
func (t *Tape) Pull(dst []float64, v View, weights []float64) {
	if len(dst) == int(t.states) {
		clear(t.adjoint[:t.states])
		for i, steps := 0, t.upTo(v); i < len(steps); i++ {
			if s := &steps[i]; s.onState {
				clear(t.adjoint[s.lo:s.hi])
			}
		}
	} else {
		clear(t.adjoint[:v.end])
	}
	t.reverse(dst, t.adjoint, v, weights)
}

func (t *Tape) reverse(dst, adjoint []float64, v View, weights []float64) {
	for i, slot := range v.slots {
		adjoint[slot] += weights[i]
	}
	stateOnly := len(dst) == int(t.states)
	for i := v.steps - 1; i >= 0; i-- {
		// Skipping zeros also keeps an unused infinite partial from spreading NaN.
		switch s := &t.steps[i]; {
		case stateOnly && !s.onState:
		case s.kind != blockStep:
			t.spread(adjoint, s.lo, s.hi)
		case slices.ContainsFunc(adjoint[s.lo:s.hi], func(a float64) bool { return a != 0 }):
			s.block.pull(adjoint[s.lo:s.hi], adjoint, stateOnly)
		}
	}
	copy(dst, adjoint[:t.unknowns])
}

// spread is the transpose of combine.
func (t *Tape) spread(adjoint []float64, lo, hi int32) {
	terms, start := t.terms, t.start
	for slot := int(hi) - 1; slot >= int(lo); slot-- {
		if a := adjoint[slot]; a != 0 {
			for _, e := range terms[start[slot]:start[slot+1]] {
				adjoint[e.from] += a * e.partial
			}
		}
	}
}

// Curve sets dst to the Hessian of the last Pull's function times the last Push's
// direction, plus the gradient of extraᵀv. Both were over v. By the chain rule it
// is one reverse sweep, seeded with each step's own curvature.
func (t *Tape) Curve(dst []float64, v View, extra []float64) {
	if t.scratch == nil {
		t.scratch = make([]float64, len(t.value))
	}
	clear(t.scratch[:v.end])
	for i := range v.steps {
		t.seedCurvature(t.scratch, &t.steps[i])
	}
	t.reverse(dst, t.scratch, v, extra)
}
