package firstorder

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A Role says which list a term's index points into, and what is read there.
type Role string

// The roles. i is the index drawn in this step, and j that of another row.
const (
	State     Role = "state"      // a shared variable
	Mean      Role = "mean"       // the mean of a table's rows
	Own       Role = "own"        // row i of a table
	Other     Role = "other"      // row j of a table
	Read      Role = "input"      // an input
	OtherRead Role = "other_read" // a Sample input, with j in place of i
	Kept      Role = "kept"       // a row of Epoch.Keep
	Averaged  Role = "average"    // Epoch.Average; the index is 0
)

// A Term is a multiple of one variable.
type Term struct {
	Role        Role         `json:"role"`
	Index       int          `json:"index"`
	Coefficient exact.Number `json:"coefficient"`
}

// A Linear is a sum of terms, with each variable at most once.
type Linear []Term

// Variable returns the sum that holds one variable, once.
func Variable(role Role, index int) Linear { return Linear{{role, index, exact.Int(1)}} }

// Combination returns the sum of row[k] times the k-th variable of a role.
func Combination(role Role, row exact.Vector) (sum Linear) {
	for k, c := range row {
		if !c.IsZero() {
			sum = append(sum, Term{role, k, c})
		}
	}
	return sum
}

func (l Linear) find(role Role, index int) int {
	return slices.IndexFunc(l, func(t Term) bool { return t.Role == role && t.Index == index })
}

// At returns the coefficient of one variable.
func (l Linear) At(role Role, index int) exact.Number {
	if k := l.find(role, index); k >= 0 {
		return l[k].Coefficient
	}
	return exact.Number{}
}

// Row returns the coefficients of the first n variables of a role.
func (l Linear) Row(role Role, n int) exact.Vector {
	row := make(exact.Vector, n)
	for _, t := range l {
		if t.Role == role && t.Index < n {
			row[t.Index] = t.Coefficient
		}
	}
	return row
}

// Flat returns the rows of the first n variables of each role that a step can read, end to end.
func (l Linear) Flat(n int) exact.Vector {
	return slices.Concat(l.Row(State, n), l.Row(Mean, n), l.Row(Own, n), l.Row(Read, n), l.Row(Other, n), l.Row(OtherRead, n))
}

// Plus returns l + c·other, without zero terms.
func (l Linear) Plus(c exact.Number, other Linear) Linear {
	sum := slices.Clone(l)
	for _, t := range other {
		t.Coefficient = c.Mul(t.Coefficient)
		if k := sum.find(t.Role, t.Index); k >= 0 {
			sum[k].Coefficient = sum[k].Coefficient.Add(t.Coefficient)
		} else {
			sum = append(sum, t)
		}
	}
	return slices.DeleteFunc(sum, func(t Term) bool { return t.Coefficient.IsZero() })
}

// Minus returns l − other, without zero terms.
func (l Linear) Minus(other Linear) Linear { return l.Plus(exact.Int(-1), other) }

// Times returns c·l.
func (l Linear) Times(c exact.Number) Linear { return Linear(nil).Plus(c, l) }

// Equal reports whether l and other are the same function.
func (l Linear) Equal(other Linear) bool { return len(l.Minus(other)) == 0 }

// Only reports whether every term has one of the given roles.
func (l Linear) Only(roles ...Role) bool {
	return !slices.ContainsFunc(l, func(t Term) bool { return !slices.Contains(roles, t.Role) })
}

// Substitute returns l with each variable replaced by what by returns for it.
func (l Linear) Substitute(by func(role Role, index int) Linear) (sum Linear) {
	for _, t := range l {
		sum = sum.Plus(t.Coefficient, by(t.Role, t.Index))
	}
	return sum
}
