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
	Inputs []string     `json:"inputs"` // names of the entries of w, set by Expand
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

// Method returns the description of s on a class. If the class has no
// Components, each term gets the range from LeastF to L.
func (s *Matrices) Method(class Class) (*Method, error) {
	n, err := s.terms()
	if err != nil {
		return nil, err
	}
	if len(class.Components) == 0 {
		class.Components = slices.Repeat([]Curvature{{class.LeastF, class.L}}, n)
	}
	if len(class.Components) != n {
		return nil, fmt.Errorf("the matrix B has columns for %d terms, but the class has %d components", n, len(class.Components))
	}
	class.N = exact.Int(int64(n))
	m := &Method{Class: class, States: s.States, Schedule: Iteration, Steps: make([]Step, 1), Output: Combination(State, s.C[0])}
	if len(s.Output) > 0 {
		m.Output = Combination(State, s.Output)
	}
	for k := len(m.States); k < len(s.C[0]); k++ {
		m.States = append(slices.Clip(m.States), fmt.Sprint("xi_", k+1))
	}
	for q, row := range s.C {
		m.Points = append(m.Points, Point{At: Combination(State, row)})
		for j := range n {
			m.Inputs = append(m.Inputs, Input{Kind: Component, Point: q, Component: j})
		}
	}
	for _, jump := range s.Modes {
		mode := Mode{Probability: jump.Probability}
		for k := range jump.A {
			mode.States = append(mode.States, append(Combination(State, jump.A[k]), Combination(Read, jump.B[k])...))
		}
		m.Steps[0].Modes = append(m.Steps[0].Modes, mode)
	}
	return m, m.Validate()
}

// terms checks the shapes and returns n.
func (s *Matrices) terms() (int, error) {
	if len(s.C) == 0 || len(s.Modes) == 0 || len(s.Modes[0].B) == 0 {
		return 0, errors.New("explicit matrices need C and at least one mode with A and B")
	}
	states, inputs := len(s.C[0]), len(s.Modes[0].B[0])
	if inputs == 0 || inputs%len(s.C) != 0 {
		return 0, fmt.Errorf("the matrix B has %d columns, which is not one per term for each of the %d rows of C", inputs, len(s.C))
	}
	err := validShape("C", s.C, len(s.C), states)
	for k, jump := range s.Modes {
		err = cmp.Or(err, within(fmt.Sprint("mode ", k), cmp.Or(validShape("A", jump.A, states, states), validShape("B", jump.B, states, inputs))))
	}
	return inputs / len(s.C), err
}

func validShape(name string, a exact.Matrix, rows, columns int) error {
	if len(a) != rows || slices.ContainsFunc(a, func(row exact.Vector) bool { return len(row) != columns }) {
		return fmt.Errorf("%s must have %d rows of %d entries", name, rows, columns)
	}
	return nil
}
