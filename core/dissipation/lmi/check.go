package lmi

import (
	"context"
	"fmt"
	"math/big"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A Certificate is a solution of a system, or is claimed to be.
type Certificate struct {
	// Gap is γ = 1 − ρ² per iteration or per epoch, or a flow's decay. A horizon has none.
	Gap exact.Number
	// Rate is the r by which an epoch's steps are weighted.
	Rate exact.Number
	// Values has one entry for each of the system's unknowns.
	Values exact.Vector
}

// A Flaw is the reason why a certificate proves nothing.
type Flaw struct{ Reason string }

func (f *Flaw) Error() string { return f.Reason }

func flaw(format string, args ...any) error { return &Flaw{fmt.Sprintf(format, args...)} }

// A Theorem is what a certificate proves. Only [System.Check] makes one.
//
// With V the Lyapunov function, |output − x*|² ≤ Constant·V, and the expectation
// of V falls by the factor 1 − Gap per iteration or epoch, but for Power;
// or like exp(−Gap·t) in a flow. After a horizon, g(output) − g* is at most
// Bound·L·|x₀ − x*|² in expectation.
type Theorem struct {
	System *System
	Certificate
	Floor, Bound, Constant exact.Number
	// Power is the M that noise may add to V in a step. Floor is M/Gap.
	Power exact.Number
	// Start bounds V/|x₀ − x*|² for a start at rest at x₀, or its expectation after
	// the first step if [System.AfterFirstStep]. It is 0 for explicit matrices.
	Start exact.Number
}

// Check returns what a certificate proves, or a [*Flaw].
func (s *System) Check(ctx context.Context, c Certificate) (*Theorem, error) {
	factors, err := s.admit(c)
	if err != nil {
		return nil, err
	}
	for _, block := range s.Blocks {
		matrix := block.at(c.Values, &factors)
		if err := checkLength(matrix); err != nil {
			return nil, err
		}
		if positive, err := exact.PositiveDefinite(ctx, matrix); err != nil {
			return nil, err
		} else if !positive {
			return nil, flaw("%s is not positive", block.Name)
		}
	}
	t := &Theorem{System: s, Certificate: c, Constant: one}
	var cost exact.Number
	for k, u := range s.Unknowns {
		cost = cost.Add(u.Cost.Mul(c.Values[k]))
	}
	switch {
	case !s.HasGap():
		t.Bound = cost
		return t, nil
	case s.HasCost():
		t.Power, t.Floor = cost, cost.Div(c.Gap)
	default:
		// V ≥ zᵀQz with Q ≻ 0, and |o·z|² ≤ (o·Q⁻¹·oᵀ)·zᵀQz.
		least, err := exact.InverseForm(ctx, s.Blocks[s.positive].at(c.Values, &factors), s.output)
		if err != nil {
			return nil, err
		}
		t.Constant = rounded(least, big.ToPositiveInf)
	}
	t.Start = s.StartBound(c.Values)
	return t, nil
}

// HasGap reports whether the system proves a rate, and not a bound after a horizon.
func (s *System) HasGap() bool { return s.output != nil }

// maxValueBits is the most that a certificate's numbers may need as integers
// over one denominator.
const maxValueBits = 1 << 15

func (s *System) admit(c Certificate) (Factors, error) {
	if len(c.Values) != len(s.Unknowns) {
		return Factors{}, flaw("the certificate has %d numbers, and the method needs %d", len(c.Values), len(s.Unknowns))
	}
	var scale exact.Scale
	for _, x := range append(exact.Vector{c.Gap, c.Rate}, c.Values...) {
		if scale.Include(x); scale.Bits() > maxValueBits {
			return Factors{}, flaw("the numbers of the certificate are too long to check")
		}
	}
	switch {
	case s.HasGap() && c.Gap.Sign() <= 0:
		return Factors{}, flaw("the rate %s is not positive", c.Gap.Short())
	case s.HasGap() && !s.continuous() && c.Gap.Cmp(one) >= 0:
		return Factors{}, flaw("the gap %s is not below 1", c.Gap.Short())
	}
	return s.Factors(c.Gap.Div(s.Frequency), c.Rate)
}

// at returns the lower triangle of the block.
func (b Block) at(values exact.Vector, f *Factors) exact.Matrix {
	matrix := make(exact.Matrix, b.Size)
	for k := range matrix {
		matrix[k] = make(exact.Vector, k+1)
	}
	for _, e := range b.Entries {
		weight := f[e.Factor]
		if e.Unknown != Constant {
			weight = weight.Mul(values[e.Unknown])
		}
		matrix[e.Row][e.Col] = matrix[e.Row][e.Col].Add(weight.Mul(e.Value))
	}
	return matrix
}

// maxElimination bounds size³·(size·bits)², in proportion to the time that a
// block's elimination takes: some ten seconds.
const maxElimination = 2e15

func checkLength(matrix exact.Matrix) error {
	scale := exact.ScaleOf(matrix)
	if size := float64(len(matrix)); size*size*size*square(size*float64(scale.Bits())) > maxElimination {
		return flaw("a block of size %d with numbers of %d bits is too large to check", len(matrix), scale.Bits())
	}
	return nil
}
