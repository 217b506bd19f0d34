package krylov

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

const (
	// Radius keeps at most this many vectors, and cuts them back to a third this
	// many times before it raises the power, which starts at firstPower.
	radiusVectors, radiusRestarts, firstPower, radiusRaise = 36, 12, 6, 8
	// A known modulus stands if this many restarts show no sign of a larger one.
	floorRestarts = 1
	// Rounding may move a radius by this share of its distance from 1. So may the residual, up to mostSlack.
	roundingShare, mostSlack = 1e-6, 3e-9
)

// A RadiusSearch asks for the spectral radius of an operator.
type RadiusSearch struct {
	Period    int     // if eigenvalues come in rings of this many, with one modulus
	Floor     float64 // a modulus that is known to occur, or 0
	Tolerance float64 // of a radius near 1 or below it
	Budget    int     // of applications
	Vectors   int     // the most to keep, or 0 for any number
}

// Radius returns the largest modulus of an eigenvalue of A.
//
// It runs the Krylov-Schur method on a power of A, and on higher ones if that is slow.
// A power spreads out moduli that are crowded, and its steps need no orthogonalising.
func Radius(space *Space, apply Operator, search RadiusSearch) (float64, error) {
	x, spare, scale, used := space.Random(), space.Get(), 1.0, 0
	defer space.Put(x, spare)
	scaled := func(dst, x []float64) error {
		if used++; used > search.Budget {
			return fmt.Errorf("%w: the largest eigenvalues lie too close together", ErrNoConvergence)
		}
		err := apply(dst, x)
		if scale != 1 {
			floats.Scale(1/scale, dst)
		}
		return err
	}
	period := max(1, search.Period)
	for power := (firstPower + period - 1) / period * period; ; power *= radiusRaise {
		a := NewArnoldi(space, func(dst, x []float64) error { return Power(scaled, power, dst, x, spare) }, space.Copy(x))
		radius, settled, err := search.run(a, scale, power)
		if !settled && err == nil {
			Combine(x, 0, slices.Repeat([]float64{1}, a.Steps()), a.Vectors)
		}
		if a.Release(); settled || err != nil {
			return radius, err
		}
		scale = radius
	}
}

// run seeks the radius of A from an Arnoldi process on (A/scale)^power.
func (s RadiusSearch) run(a *Arnoldi, scale float64, power int) (radius float64, settled bool, err error) {
	vectors := min(radiusVectors, cmp.Or(s.Vectors, radiusVectors))
	for restart := range radiusRestarts {
		top, err := a.top(vectors)
		if err != nil {
			return 0, false, err
		}
		size := cmplx.Abs(top.Value)
		radius = scale * math.Pow(size, 1/float64(power))
		moved := func(by float64) float64 { return scale*math.Pow(size+by, 1/float64(power)) - radius }
		settled = moved(top.errorEstimate(0)) <= s.Tolerance*max(1, radius)+min(roundingShare*math.Abs(1-radius), mostSlack)
		if (settled || restart >= floorRestarts) && radius-moved(top.Residual) <= s.Floor+s.Tolerance && s.Floor > 0 {
			return s.Floor, true, nil
		}
		if settled && moved(top.errorEstimate(float64(power)*dense.Epsilon*size)) > s.Tolerance+roundingShare*math.Abs(1-radius) {
			return 0, false, fmt.Errorf("%w: the largest eigenvalue is too ill conditioned", ErrNoConvergence)
		} else if settled {
			return radius, true, nil
		}
		if err := a.keepDominant(vectors / 3); err != nil {
			return 0, false, err
		}
	}
	return radius, false, nil
}

// Power sets dst = A^power x, using spare.
func Power(apply Operator, power int, dst, x, spare []float64) error {
	if power%2 == 0 {
		dst, spare = spare, dst
	}
	for range power {
		if err := apply(dst, x); err != nil {
			return err
		}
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

// keepDominant cuts the basis back to the modes of largest modulus and the last vector.
func (a *Arnoldi) keepDominant(count int) error {
	schur, err := dense.NewSchur(a.Hessenberg())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoConvergence, err)
	}
	m, remainder := a.Steps(), a.Remainder()
	q, reduced := schur.Dominant(count)
	weights := make([][]float64, q.Rows+1)
	a.columns = a.columns[:q.Rows]
	for j := range q.Rows {
		weights[j], a.columns[j] = append(slices.Clone(dense.Row(q, j)), 0), nil
		for i := range q.Rows {
			a.columns[j] = append(a.columns[j], dense.Row(reduced, i)[j])
		}
		a.columns[j] = append(a.columns[j], remainder*weights[j][m-1])
	}
	weights[q.Rows] = append(make([]float64, m), 1)
	a.Rotate(weights)
	return nil
}
