package firstorder

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// MaxExpansion is the largest number of terms for which matrices are written out.
const MaxExpansion = 32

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
