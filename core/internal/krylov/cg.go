package krylov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A ConjugateGradient solves positive definite systems from products alone. Set its fields before each use.
type ConjugateGradient struct {
	Tolerance float64 // of the residual, as a share of the right side
	Steps     int     // the most to take
	// Precondition, if not nil, sets dst to M⁻¹r, for a positive definite M that is like A.
	Precondition func(dst, r []float64)
	// Limit, if positive, bounds each entry of the solution. The iteration then ends where it
	// meets that bound, and goes to it along a direction of negative curvature (Steihaug).
	Limit float64

	residual, direction, image []float64
}

// Solve replaces b by A⁻¹b, and reports whether it met the tolerance. If not, b is the last iterate.
// Apply sets dst = Av, or returns false to end the iteration.
func (c *ConjugateGradient) Solve(apply func(dst, v []float64) bool, b []float64) bool {
	if n := len(b); len(c.residual) != n {
		c.residual, c.direction, c.image = make([]float64, n), make([]float64, n), make([]float64, n)
	}
	x, r, d := b, c.residual, c.direction
	copy(r, b)
	clear(x)
	copy(d, c.preconditioned())
	size := kernel.Dot(r, d)
	goal := c.Tolerance * c.Tolerance * size
	for k := 0; size > goal && k < c.Steps && apply(c.image, d); k++ {
		length := size / kernel.Dot(d, c.image)
		if room := c.room(x); !(length > 0 && length < room) {
			if c.Limit > 0 {
				kernel.Axpy(room, d, x)
			}
			return false
		}
		kernel.Axpy(length, d, x)
		kernel.Axpy(-length, c.image, r)
		scaled, before := c.preconditioned(), size
		size = kernel.Dot(r, scaled)
		floats.AddScaledTo(d, scaled, size/before, d)
	}
	return size <= goal && dense.Finite(size)
}

func (c *ConjugateGradient) preconditioned() []float64 {
	if c.Precondition == nil {
		return c.residual
	}
	c.Precondition(c.image, c.residual)
	return c.image
}

// room returns how far x may go along the direction.
func (c *ConjugateGradient) room(x []float64) float64 {
	room := math.Inf(1)
	for i := 0; i < len(x) && c.Limit > 0; i++ {
		if d := c.direction[i]; d != 0 {
			room = min(room, (math.Copysign(c.Limit, d)-x[i])/d)
		}
	}
	return room
}
