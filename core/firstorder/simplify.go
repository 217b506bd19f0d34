package firstorder

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// Simplified returns a method with the same outputs as m and without its
// redundant shared variables, and a line on each that was left out.
//
// A certificate covers every variable from every start. So a variable that the
// output never sees, or a running copy of a table's mean, would cost a sound
// method its certificate, and make it seem not to converge. Only iterations and
// flows that are written as rules are simplified.
func (m *Method) Simplified() (*Method, []string) {
	if m.Schedule != Iteration && m.Schedule != Flow || m.Has(Component) || m.tooLongToSimplify() {
		return m, nil
	}
	m, notes := m.withoutUnseen()
	for {
		smaller, note := m.withoutCopy()
		if smaller == nil {
			return m, notes
		}
		m, notes = smaller, append(notes, note)
	}
}

// tooLongToSimplify reports whether elimination could take more than a moment.
func (m *Method) tooLongToSimplify() bool {
	const mostBits = 1 << 17 // the length of the coefficients, times the square of the number of variables
	var scale exact.Scale
	variables := len(m.States) + len(m.Tables)
	for _, l := range m.Sums() {
		for _, t := range *l {
			if scale.Include(t.Coefficient); scale.Bits()*variables*variables > mostBits {
				return true
			}
		}
	}
	return false
}

// seen returns every sum in m but the rules of the shared variables.
func (m *Method) seen() []Linear {
	sums := []Linear{m.Output}
	for _, p := range m.Points {
		sums = append(sums, p.At)
	}
	for _, mode := range m.Steps[0].Modes {
		sums = slices.Concat(sums, mode.Own, mode.Others)
	}
	for _, s := range m.Supplies {
		for _, p := range s.Products {
			sums = append(sums, p.Left, p.Right)
		}
	}
	return sums
}

// unseen returns a basis of the changes to the shared variables that never reach
// anything else. Each ends with a 1, at a place where the others have 0.
func (m *Method) unseen() exact.Matrix {
	var span exact.Span
	var rows exact.Matrix
	for sums := m.seen(); len(sums) > 0 && len(rows) < len(m.States); sums = sums[1:] {
		row := sums[0].Row(State, len(m.States))
		if _, added := span.Include(row); !added {
			continue
		}
		rows = append(rows, row)
		for _, mode := range m.Steps[0].Modes {
			sums = append(sums, Combination(State, row).Substitute(func(_ Role, k int) Linear { return mode.States[k] }))
		}
	}
	return exact.Relations(rows.Transposed(len(m.States)))
}

func (m *Method) withoutUnseen() (*Method, []string) {
	directions := m.unseen()
	if len(directions) == 0 || len(directions) == len(m.States) && len(m.Tables) == 0 {
		return m, nil
	}
	var notes []string
	for k, name := range m.States {
		meaning := Variable(State, k)
		for _, u := range directions {
			meaning = meaning.Plus(u.At(k).Neg(), Variable(State, len(u)-1))
		}
		if len(meaning) == 0 {
			notes = append(notes, name+" is left out, as the output does not need it")
		} else if len(meaning) > 1 {
			notes = append(notes, name+" stands for the method's "+m.Notation().Sum(meaning))
		}
	}
	for _, u := range slices.Backward(directions) {
		m = m.without(len(u)-1, nil, u)
	}
	return m, notes
}

// conserved returns a basis of the combinations of the tables' means and the
// shared variables, in that order, that no step changes. Each ends with a 1.
func (m *Method) conserved() exact.Matrix {
	tables, size := len(m.Tables), max(len(m.States), len(m.Tables), len(m.Inputs))
	changes := make(exact.Matrix, tables+len(m.States))
	for _, mode := range m.Steps[0].Modes {
		for t := range m.Tables {
			changes[t] = append(changes[t], mode.NextMean(t, m.Class.N).Minus(Variable(Mean, t)).Flat(size)...)
		}
		for k, change := range mode.States {
			if m.Schedule != Flow {
				change = change.Minus(Variable(State, k))
			}
			changes[tables+k] = append(changes[tables+k], change.Flat(size)...)
		}
	}
	return exact.Relations(changes)
}

// withoutCopy replaces a shared variable that keeps its distance from a
// combination of the others. It returns nil unless that distance can be 0 at x*.
func (m *Method) withoutCopy() (*Method, string) {
	tables := len(m.Tables)
	for _, c := range m.conserved() {
		k := len(c) - 1 - tables
		if k < 0 {
			continue
		}
		c = c.Times(exact.Int(-1))
		value := append(Combination(State, c[tables:tables+k]), Combination(Mean, c[:tables])...)
		smaller := m.without(k, value, nil)
		if _, err := smaller.FixedPoint(); err == nil {
			return smaller, "at the start, " + m.States[k] + " = " + m.Notation().Sum(value) + "; each step keeps that so, and " + m.States[k] + " is left out"
		}
	}
	return nil, ""
}

// without returns m with a value in place of shared variable k. Variable j then
// stands for what it was, less along[j] times variable k.
func (m *Method) without(k int, value Linear, along exact.Vector) *Method {
	smaller := m.Clone()
	smaller.States = slices.Delete(smaller.States, k, k+1)
	for at, mode := range smaller.Steps[0].Modes {
		for j := range k {
			mode.States[j] = mode.States[j].Plus(along.At(j).Neg(), mode.States[k])
		}
		smaller.Steps[0].Modes[at].States = slices.Delete(mode.States, k, k+1)
	}
	for _, l := range smaller.Sums() {
		*l = l.Substitute(func(role Role, index int) Linear {
			switch {
			case role != State || index < k:
				return Variable(role, index)
			case index == k:
				return value
			}
			return Variable(State, index-1)
		})
	}
	return smaller
}
