package krylov

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A restart that leaves more than this share of the residual has stalled.
	stalled = 0.9
	// A stall is put down to rounding, and the solution kept, if the residual is
	// below both of these: the first as a share of b, the second of the larger of b and x.
	roundingOfB, roundingOfX = 1e-6, 1e-9
	mostRestarts             = 200
)

// GMRES improves x, or begins at zero if x is nil, until |b − A x| ≤ tolerance |b|.
// It keeps at most restart vectors, and computes the residual afresh before it believes it.
func GMRES(space *Space, apply Operator, x, b []float64, tolerance float64, restart int) ([]float64, error) {
	size, previous, fresh := Norm(b), math.Inf(1), x == nil
	if fresh {
		x = space.Zero()
	}
	for round := 0; ; round++ {
		r := space.Copy(b)
		if round > 0 || !fresh {
			if err := apply(r, x); err != nil {
				return nil, err
			}
			Axpby(1, b, -1, r)
		}
		residual := Norm(r)
		if stuck := !(residual < stalled*previous) || round == mostRestarts; stuck || residual <= tolerance*size {
			space.Put(r)
			if residual <= max(tolerance*size, min(roundingOfB*size, roundingOfX*max(size, Norm(x)))) {
				return x, nil
			}
			space.Put(x)
			return nil, fmt.Errorf("%w: a linear solve stalled at a relative residual of %.1e", ErrNoConvergence, residual/size)
		}
		previous = residual
		// Aim past the goal, since the sketch measures lengths only roughly.
		if err := minimise(NewArnoldi(space, apply, r), x, tolerance*size/residual/2, restart); err != nil {
			return nil, err
		}
	}
}

// minimise adds to x the vector of a Krylov space that leaves the least residual,
// and grows the space until that is the given share of the start.
func minimise(a *Arnoldi, x []float64, share float64, restart int) error {
	defer a.Release()
	var (
		triangle     [][]float64 // H after Givens rotations, by columns
		cosine, sine []float64
		rhs          = []float64{a.Scale}
	)
	for j := 0; j < restart && !a.Invariant() && math.Abs(rhs[j]) > share*a.Scale; j++ {
		if err := a.Extend(j + 1); err != nil {
			return err
		}
		column := slices.Clone(a.columns[j])
		for i, c := range cosine {
			column[i], column[i+1] = c*column[i]+sine[i]*column[i+1], c*column[i+1]-sine[i]*column[i]
		}
		pivot := math.Hypot(column[j], column[j+1])
		if pivot == 0 {
			break
		}
		cosine, sine = append(cosine, column[j]/pivot), append(sine, column[j+1]/pivot)
		column[j] = pivot
		triangle, rhs = append(triangle, column), append(rhs[:j], cosine[j]*rhs[j], -sine[j]*rhs[j])
	}
	for j, column := range slices.Backward(triangle) {
		rhs[j] /= column[j]
		floats.AddScaled(rhs[:j], -rhs[j], column[:j])
	}
	Combine(x, 1, rhs[:len(triangle)], a.Vectors)
	return nil
}
