package firstorder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// MaxExpansion is the largest number of terms for which matrices are written out.
const MaxExpansion = 32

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

// Expand writes out m's first step for n terms. ξ holds the rows of each table
// and then the shared variables, and errors follow the gradients in w. Each mode
// of m that samples becomes n modes, one per index. A method with tables or
// components must be expanded at its own n.
func (m *Method) Expand(n int) (*Matrices, error) {
	if n < 1 || n > MaxExpansion {
		return nil, fmt.Errorf("matrices are written out for n from 1 to %d", MaxExpansion)
	}
	if len(m.Tables) > 0 && !m.Class.N.Equal(exact.Int(int64(n))) || m.Has(Component) && len(m.Class.Components) != n {
		return nil, fmt.Errorf("the method is not described for n = %d", n)
	}
	x := newExpansion(m, n)
	draws := 1
	if m.Has(Sample) || len(m.Tables) > 0 {
		draws = n
	}
	for _, mode := range m.Steps[0].Modes {
		for i := range draws {
			x.Modes = append(x.Modes, x.jump(mode, i, mode.Probability.Div(exact.Int(int64(draws)))))
		}
	}
	for _, q := range m.Queried() {
		row, _ := x.rows(m.Points[q].At, 0, 0)
		x.C = append(x.C, row)
	}
	x.Output, _ = x.rows(m.Output, 0, 0)
	return &x.Matrices, nil
}

type expansion struct {
	Matrices
	method  *Method
	n       int
	columns []int // where each input's columns of B start
}

func newExpansion(m *Method, n int) *expansion {
	x := &expansion{method: m, n: n, columns: make([]int, len(m.Inputs))}
	names, queried := m.Notation(), m.Queried()
	for _, table := range m.Tables {
		for j := range n {
			x.States = append(x.States, fmt.Sprintf("%s_%d", table, j+1))
		}
	}
	x.States = append(x.States, m.States...)
	for _, q := range queried {
		for j := range n {
			x.Inputs = append(x.Inputs, fmt.Sprintf("∇f_%d(%s)", j+1, names.Point(q)))
		}
	}
	for k, in := range m.Inputs {
		x.columns[k] = n * slices.Index(queried, in.Point)
		if in.Kind == Error {
			x.columns[k] = len(x.Inputs)
			x.Inputs = append(x.Inputs, names.Sum(Variable(Read, k)))
		}
	}
	return x
}

func (x *expansion) jump(mode Mode, i int, probability exact.Number) Jump {
	jump := Jump{Probability: probability}
	add := func(rule Linear, j int) {
		a, b := x.rows(rule, i, j)
		jump.A, jump.B = append(jump.A, a), append(jump.B, b)
	}
	for t := range mode.Own {
		for j := range x.n {
			if j == i {
				add(mode.Own[t], j)
			} else {
				add(mode.Others[t], j)
			}
		}
	}
	for _, rule := range mode.States {
		add(rule, i)
	}
	return jump
}

// rows returns the coefficients of l on ξ and on w.
func (x *expansion) rows(l Linear, i, j int) (a, b exact.Vector) {
	a, b = make(exact.Vector, len(x.States)), make(exact.Vector, len(x.Inputs))
	for _, t := range l {
		var among exact.Vector
		switch t.Role {
		case State:
			among = a[x.n*len(x.method.Tables)+t.Index:][:1]
		case Mean:
			among = a[x.n*t.Index:][:x.n]
		case Own:
			among = a[x.n*t.Index+i:][:1]
		case Other:
			among = a[x.n*t.Index+j:][:1]
		case OtherRead:
			among = b[x.columns[t.Index]+j:][:1]
		default:
			among = x.inputColumns(b[x.columns[t.Index]:], x.method.Inputs[t.Index], i)
		}
		share := t.Coefficient.Div(exact.Int(int64(len(among))))
		for k := range among {
			among[k] = among[k].Add(share)
		}
	}
	return a, b
}

func (x *expansion) inputColumns(from exact.Vector, in Input, i int) exact.Vector {
	switch in.Kind {
	case Full:
		return from[:x.n]
	case Sample:
		return from[i:][:1]
	case Component:
		return from[in.Component:][:1]
	}
	return from[:1]
}
