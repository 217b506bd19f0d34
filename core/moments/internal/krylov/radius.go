package krylov

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
)

const (
	// Each round of Radius builds this many vectors, looks at them this often, and then raises the power so much.
	radiusVectors, radiusLook, radiusRaise = 32, 16, 3
	// RadiusTolerance is the error allowed in a radius that is near 1 or below it.
	RadiusTolerance = 1e-9
)

// A RadiusSearch asks for the spectral radius of an operator.
type RadiusSearch struct {
	Period int     // if eigenvalues come in rings of this many, with one modulus
	Floor  float64 // a modulus that is known to occur, or 0
	Budget int     // of applications
}

// Radius returns the largest modulus of an eigenvalue of A.
//
// It runs Arnoldi's method on ever higher powers of A. A power spreads out moduli that
// are crowded, needs no orthogonalising, and cannot lose the dominant mode in a restart.
func Radius(space *Space, apply Operator, search RadiusSearch) (float64, error) {
	x, spare, scale := space.Random(), space.Get(), 1.0
	defer func() { space.Put(x, spare) }()
	for round, power := 0, max(1, search.Period); power*radiusVectors <= search.Budget; round, power = round+1, power*radiusRaise {
		a := NewArnoldi(space, func(dst, x []float64) error { return applyPower(apply, dst, x, spare, power, scale) }, space.Copy(x))
		for !a.Invariant() && a.Steps() < radiusVectors {
			top, err := a.top(a.Steps() + radiusLook)
			if err != nil {
				return 0, err
			}
			size := cmplx.Abs(top.Value)
			radius := scale * math.Pow(size, 1/float64(power))
			doubt := scale*math.Pow(size+top.Residual, 1/float64(power)) - radius
			settled := doubt <= RadiusTolerance*max(1, radius)
			if settled || round > 0 && a.Steps() == radiusVectors && radius-doubt <= search.Floor {
				a.Release()
				if !settled || radius <= search.Floor+2*RadiusTolerance {
					return search.Floor, nil
				}
				return radius, nil
			}
			if a.Steps() == radiusVectors {
				scale = radius
			}
		}
		a.powerVector(x)
		a.Release()
	}
	return 0, fmt.Errorf("%w: the largest eigenvalues lie too close together", ErrNoConvergence)
}

// applyPower sets dst = (A/scale)^power x.
func applyPower(apply Operator, dst, x, spare []float64, power int, scale float64) error {
	if power%2 == 0 {
		dst, spare = spare, dst
	}
	for range power {
		if err := apply(dst, x); err != nil {
			return err
		}
		floats.Scale(1/scale, dst)
		x, dst, spare = dst, spare, dst
	}
	return nil
}

// top extends the basis and returns the Ritz value of largest modulus.
func (a *Arnoldi) top(order int) (Ritz, error) {
	if err := a.Extend(order); err != nil {
		return Ritz{}, err
	}
	pairs, err := a.Ritz()
	if err != nil {
		return Ritz{}, err
	}
	return slices.MaxFunc(pairs, func(p, q Ritz) int { return cmp.Compare(cmplx.Abs(p.Value), cmplx.Abs(q.Value)) }), nil
}

// powerVector sets x to the direction of the highest power of the operator that the basis holds.
func (a *Arnoldi) powerVector(x []float64) {
	h := a.Hessenberg()
	y, next := make([]float64, h.Rows), make([]float64, h.Rows)
	y[0] = 1
	for range h.Rows - 1 {
		for i := range next {
			next[i] = kernel.Dot(dense.Row(h, i), y)
		}
		floats.ScaleTo(y, 1/Norm(next), next)
	}
	Combine(x, 0, y, a.Vectors)
}
