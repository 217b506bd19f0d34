package firstorder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// Matrices is a method as a jump system: ξ⁺ = Aξ + Bw in a mode drawn at
// random, and v = Cξ. For each row v of C in turn, w holds ∇f_1(v), ..., ∇f_n(v).
type Matrices struct {
	States []string     `json:"states"` // names of the entries of ξ; optional
	Inputs []string     `json:"inputs"` // names of the entries of w, for printing
	Modes  []Jump       `json:"modes"`
	C      exact.Matrix `json:"C"`
	Output exact.Vector `json:"output"` // the estimate of x*; by default the first row of C
}

// A Jump is one mode of a jump system.
type Jump struct {
	Probability exact.Number `json:"probability"`
	A           exact.Matrix `json:"A"`
	B           exact.Matrix `json:"B"`
}

// A Curvature is the range of a function's second derivative.
type Curvature struct {
	Least exact.Number `json:"least"`
	L     exact.Number `json:"L"`
}

// Terms checks the shapes and returns n.
func (s *Matrices) Terms() (int, error) {
	if len(s.C) == 0 || len(s.Modes) == 0 || len(s.Modes[0].B) == 0 {
		return 0, errors.New("explicit matrices need C and at least one mode with A and B")
	}
	states, inputs := len(s.C[0]), len(s.Modes[0].B[0])
	if inputs == 0 || inputs%len(s.C) != 0 {
		return 0, fmt.Errorf("the matrix B has %d columns, which is not one per term for each of the %d rows of C", inputs, len(s.C))
	}
	err := validShape("C", s.C, len(s.C), states)
	for k, jump := range s.Modes {
		err = cmp.Or(err, Within(fmt.Sprint("mode ", k), cmp.Or(validShape("A", jump.A, states, states), validShape("B", jump.B, states, inputs))))
	}
	return inputs / len(s.C), err
}

func validShape(name string, a exact.Matrix, rows, columns int) error {
	if len(a) != rows || slices.ContainsFunc(a, func(row exact.Vector) bool { return len(row) != columns }) {
		return fmt.Errorf("%s must have %d rows of %d entries", name, rows, columns)
	}
	return nil
}
