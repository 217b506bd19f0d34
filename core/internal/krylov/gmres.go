package krylov

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A restart that leaves more than this share of the residual has stalled.
	// The solution is then kept if it is within the given factor of the goal.
	stalled, nearMiss = 0.9, 100
	mostRestarts      = 200
	// A cycle that has gained this much with so many long vectors, or up to twice as many, ends early: the next will do as well, in the same memory.
	shortCycle, goodCycle = 16, 3e-4
)

// A Goal says when a linear system counts as solved.
type Goal struct {
	Tolerance float64 // of the residual, as a share of b
	Rounding  float64 // the residual that rounding alone leaves, as a share of x
	Weight    float64 // of the residual past the space's head, where it is above 1
	Restart   int     // the most vectors to keep
}

// GMRES returns the solution of A x = b. It computes the residual afresh before it believes it.
func GMRES(space *Space, apply Operator, b []float64, goal Goal) ([]float64, error) {
	x, size, weight, previous := space.Zero(), Norm(b), max(1, goal.Weight), math.Inf(1)
	for round := 0; ; round++ {
		r, allowed := space.Copy(b), goal.Tolerance*size
		if round > 0 {
			if err := apply(r, x); err != nil {
				return nil, err
			}
			Axpby(1, b, -1, r)
			allowed += goal.Rounding * Norm(x)
		}
		residual := Norm(r[:space.head]) + weight*Norm(r[space.head:])
		if stuck := round > 1 && !(residual < stalled*previous) || round == mostRestarts; stuck || residual <= allowed {
			space.Put(r)
			if residual <= nearMiss*allowed {
				return x, nil
			}
			space.Put(x)
			return nil, fmt.Errorf("%w: a linear solve stalled at a relative residual of %.1e", ErrNoConvergence, residual/size)
		}
		previous = residual
		// Aim past the goal, since the sketch measures lengths only roughly.
		if err := minimise(NewArnoldi(space, apply, r), x, allowed/weight/2, goal.Restart); err != nil {
			return nil, err
		}
	}
}

// minimise adds to x the vector of a Krylov space that leaves the least residual,
// and grows the space until that is below aim.
func minimise(a *Arnoldi, x []float64, aim float64, restart int) error {
	defer a.Release()
	a.Lazy = true
	var (
		triangle     [][]float64 // H after Givens rotations, by columns
		cosine, sine []float64
		rhs          = []float64{a.Scale}
	)
	for j := 0; j < restart && !a.Invariant() && math.Abs(rhs[j]) > aim; j++ {
		if j >= shortCycle && j <= 2*shortCycle && !a.Space.short() && math.Abs(rhs[j]) < goodCycle*a.Scale {
			break
		}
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
	Combine(x, 1, a.Weights(rhs[:len(triangle)]), a.Vectors)
	return nil
}
