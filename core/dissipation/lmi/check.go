package lmi

import (
	"context"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A Certificate is a solution of a system, or is claimed to be.
type Certificate struct {
	// Gap is γ = 1 − ρ² per iteration or per epoch, or a flow's decay. A bound has none.
	Gap exact.Number `json:"gap,omitzero"`
	// Rate is the r by which an epoch's steps are weighted.
	Rate exact.Number `json:"r,omitzero"`
	// Values has one entry for each of the system's unknowns.
	Values exact.Vector `json:"values"`
	// Proofs has one entry for each of its inequalities, or for each but the Opening ones.
	Proofs []Proof `json:"proofs"`
}

// A Proof shows that one inequality holds: less the weighted constraints, it is a sum of squares.
type Proof struct {
	Weights []Weight `json:"weights,omitempty"`
	// Null holds directions, over the symbols, in which the squares vanish. No two begin at the same symbol.
	Null exact.Matrix `json:"null,omitempty"`
}

// A Weight is the multiplier of a constraint.
type Weight struct {
	Constraint
	Value exact.Number `json:"weight"`
}

// A Flaw is the reason why a certificate proves nothing.
type Flaw struct{ Reason string }

func (f *Flaw) Error() string { return f.Reason }

func flaw(format string, args ...any) error { return &Flaw{fmt.Sprintf(format, args...)} }

// A Theorem is what a certificate proves. Only [System.Check] makes one.
//
// With a rate, E|output − x*|² ≤ Constant·(1 − Gap)^k·distance² + Floor after k iterations or epochs,
// with exp(−Gap·t) in place of the power in a flow. [Plan.FromState] says what the distance is.
// Otherwise the expectation of the method's measure is at most Bound.
type Theorem struct {
	System *System
	Certificate
	// Power is the M that noise may add to the Lyapunov function in a step. Floor is M/Gap.
	Power, Floor, Bound exact.Number
	// Constant is nil if the proof leaves out the Opening inequalities. Then the
	// expected Lyapunov function after the first steps takes the place of Constant·distance².
	Constant *exact.Number
}

// Check returns what a certificate proves, or a [*Flaw].
func (s *System) Check(ctx context.Context, c Certificate) (*Theorem, error) {
	factors, err := s.admit(c)
	for k := 0; k < len(c.Proofs) && err == nil; k++ {
		err = s.Inequalities[k].check(ctx, c.Proofs[k], s.Inequalities[k].At(c.Values, &factors))
	}
	if err != nil {
		return nil, err
	}
	t := &Theorem{System: s, Certificate: c}
	if s.Bound != None {
		t.Bound = c.Values[s.Bound]
	}
	if s.Power != None {
		t.Power, t.Floor = c.Values[s.Power], c.Values[s.Power].Div(c.Gap)
	}
	if s.Constant != None && len(c.Proofs) == len(s.Inequalities) {
		t.Constant = &c.Values[s.Constant]
	}
	return t, nil
}

func (s *System) admit(c Certificate) (Factors, error) {
	schedule := s.Method.Schedule
	switch {
	case len(c.Values) != len(s.Unknowns):
		return Factors{}, flaw("the certificate has %d numbers, and the method needs %d", len(c.Values), len(s.Unknowns))
	case len(c.Proofs) != len(s.Inequalities) && len(c.Proofs) != len(s.Inequalities)-len(s.opening):
		return Factors{}, flaw("the certificate proves %d inequalities, and the method needs %d", len(c.Proofs), len(s.Inequalities))
	case schedule.HasRate() && c.Gap.Sign() <= 0:
		return Factors{}, flaw("the rate %s is not positive", c.Gap.Short())
	case schedule != firstorder.Flow && c.Gap.Cmp(one) >= 0:
		return Factors{}, flaw("the gap %s is not below 1", c.Gap.Short())
	}
	for k, u := range s.Unknowns {
		if u.Signed && c.Values[k].Sign() < 0 {
			return Factors{}, flaw("number %d of the certificate must not be negative", k)
		}
	}
	return s.Factors(c.Gap, c.Rate)
}

// At returns the sum of the inequality's terms.
func (q *Inequality) At(values exact.Vector, factors *Factors) (sum Form) {
	for _, t := range q.Terms {
		weight := factors[t.Factor]
		if t.Unknown != None {
			weight = weight.Mul(values[t.Unknown])
		}
		sum.Add(weight, t.Form)
	}
	return sum
}

// Less returns a form less the weighted constraints, which must exist.
func (q *Inequality) Less(sum Form, weights []Weight) Form {
	values := make(exact.Vector, q.Values)
	tally := func(weight exact.Number, parts Sum) {
		for _, p := range parts {
			values[p.Index] = values[p.Index].Add(weight.Mul(p.Coefficient))
		}
	}
	tally(one, sum.Values)
	sum.Values, sum.Products = nil, slices.Clip(sum.Products)
	for _, w := range weights {
		h := q.Form(w.Constraint)
		tally(w.Value.Neg(), h.Values)
		h.Values = nil
		sum.Add(w.Value.Neg(), h)
	}
	for k, x := range values {
		if !x.IsZero() {
			sum.Values = append(sum.Values, Part{k, x})
		}
	}
	return sum
}

func (q *Inequality) check(ctx context.Context, proof Proof, sum Form) error {
	if err := q.checkWeights(ctx, proof.Weights); err != nil {
		return err
	}
	switch rest := q.Less(sum, proof.Weights); {
	case rest.Constant.Sign() < 0:
		return flaw("%s: the constant that is left is negative", q.Name)
	case len(rest.Values) > 0:
		return flaw("%s: the function values do not cancel", q.Name)
	default:
		return q.checkSquares(ctx, rest.Products, proof.Null)
	}
}

// checkWeights makes sure that the weighted constraints are nonnegative. The weights of
// a condition that is a matrix must form a positive definite one.
func (q *Inequality) checkWeights(ctx context.Context, weights []Weight) error {
	matrices := map[Constraint][]Weight{}
	for _, w := range weights {
		if !q.Has(w.Constraint) {
			return flaw("%s: there is no inequality %v", q.Name, w.Constraint)
		}
		switch c, whole := q.Condition(w.Constraint), (Constraint{Family: w.Family, Condition: w.Condition}); {
		case c.Matrix:
			matrices[whole] = append(matrices[whole], w)
		case !c.Equality && w.Value.Sign() < 0:
			return flaw("%s: the weight of the inequality %v is negative", q.Name, w.Constraint)
		}
	}
	for _, entries := range matrices {
		// Σ weight·⟨e_P, e_Q⟩ is the quadratic form of the matrix.
		scratch := Inequality{Name: q.Name + ", the weights of a matrix"}
		var form Form
		for range q.Families[entries[0].Family].Triples {
			scratch.Vectors = append(scratch.Vectors, scratch.symbol(Symbol{}))
		}
		for _, w := range entries {
			form.addProduct(w.Value, Sum{{w.P, one}}, Sum{{w.Q, one}}, 0)
		}
		if err := scratch.checkSquares(ctx, form.Products, nil); err != nil {
			return err
		}
	}
	return nil
}
