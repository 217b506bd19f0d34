package firstorder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A Notation writes a method's formulas from its coefficients.
type Notation struct {
	method  *Method
	points  []string
	inputs  []string // names of the errors
	average string
	taken   []string
}

// Notation returns names for m's points, errors and average that differ from
// those of its variables.
func (m *Method) Notation() *Notation {
	n := &Notation{method: m, taken: m.Names(), inputs: make([]string, len(m.Inputs))}
	for _, p := range m.Points {
		switch {
		case len(p.At) == 1 && p.At[0].Role == State && p.At[0].Coefficient.Equal(exact.Int(1)):
			p.Name = m.States[p.At[0].Index]
		case p.Name == "":
			p.Name = n.Fresh("v")
		}
		n.points = append(n.points, p.Name)
	}
	for k, in := range m.Inputs {
		if in.Kind == Error {
			n.inputs[k] = n.Fresh("e")
		}
	}
	n.average = n.Fresh("average")
	return n
}

// Fresh returns an unused name that starts with stem, and marks it as used.
func (n *Notation) Fresh(stem string) string {
	name := stem
	for k := 2; slices.Contains(n.taken, name); k++ {
		name = fmt.Sprint(stem, k)
	}
	n.taken = append(n.taken, name)
	return name
}

// Point returns the name of point q.
func (n *Notation) Point(q int) string { return n.points[q] }

// Sum writes l, such as "x − 1/30·∇f_i(x)".
func (n *Notation) Sum(l Linear) string {
	names, coefficients := make([]string, len(l)), make(exact.Vector, len(l))
	for k, t := range l {
		names[k], coefficients[k] = n.variable(t.Role, t.Index), t.Coefficient
	}
	return Written(names, coefficients)
}

// Written writes the sum of each name times its coefficient.
func Written(names []string, coefficients exact.Vector) string {
	var text strings.Builder
	for k, name := range names {
		c := coefficients.At(k)
		switch first := text.Len() == 0; {
		case c.IsZero():
			continue
		case c.Sign() < 0 && first:
			text.WriteString("−")
		case c.Sign() < 0:
			text.WriteString(" − ")
		case !first:
			text.WriteString(" + ")
		}
		if size := c.Abs(); !size.Equal(exact.Int(1)) {
			text.WriteString(size.Short() + "·")
		}
		text.WriteString(name)
	}
	return cmp.Or(text.String(), "0")
}

func (n *Notation) variable(role Role, k int) string {
	m := n.method
	switch role {
	case State:
		return m.States[k]
	case Mean:
		return "mean(" + m.Tables[k] + ")"
	case Own:
		return m.Tables[k] + "[i]"
	case Other:
		return m.Tables[k] + "[j]"
	case Kept:
		return "(" + n.Sum(m.Epoch.Keep[k]) + ")"
	case Averaged:
		return n.average
	}
	switch in := m.Inputs[k]; {
	case in.Kind == Error:
		return n.inputs[k]
	case in.Kind == Full:
		return "∇g(" + n.points[in.Point] + ")"
	case in.Kind == Component:
		return fmt.Sprintf("∇f_%d(%s)", in.Component+1, n.points[in.Point])
	case role == OtherRead:
		return "∇f_j(" + n.points[in.Point] + ")"
	default:
		return "∇f_i(" + n.points[in.Point] + ")"
	}
}

// Rule returns m's update rule, one formula a line. What is not mentioned stays.
func (m *Method) Rule() (lines []string) {
	n := m.Notation()
	for q, p := range m.Points {
		if at := n.Sum(p.At); at != n.points[q] {
			lines = append(lines, n.points[q]+" = "+at)
		}
	}
	if m.Schedule == Horizon {
		lines = append(lines, n.horizon()...)
	} else {
		lines = append(lines, n.step(m.Steps[0])...)
	}
	if m.Epoch != nil {
		lines = append(lines, n.restart(m.Epoch)...)
	}
	return append(lines, "output: "+n.Sum(m.Output))
}

func headed(heading string, body []string) []string {
	if len(body) == 0 {
		body = []string{"nothing changes"}
	}
	lines := []string{heading + ":"}
	for _, line := range body {
		lines = append(lines, "  "+line)
	}
	return lines
}

// horizon writes each run of equal steps once.
func (n *Notation) horizon() (lines []string) {
	steps := n.method.Steps
	for first := 0; first < len(steps); {
		body, end := n.step(steps[first]), first+1
		for end < len(steps) && slices.Equal(n.step(steps[end]), body) {
			end++
		}
		heading := fmt.Sprint("step ", end)
		if end > first+1 {
			heading = fmt.Sprintf("steps %d to %d", first+1, end)
		}
		lines, first = append(lines, headed(heading, body)...), end
	}
	return lines
}

// step writes what all modes share, and then what is special to each.
func (n *Notation) step(step Step) []string {
	var bodies [][]string
	for _, mode := range step.Modes {
		bodies = append(bodies, n.mode(mode))
	}
	shared := slices.DeleteFunc(slices.Clone(bodies[0]), func(line string) bool {
		return slices.ContainsFunc(bodies, func(body []string) bool { return !slices.Contains(body, line) })
	})
	lines := slices.Clone(shared)
	for k, body := range bodies {
		if body = slices.DeleteFunc(body, func(line string) bool { return slices.Contains(shared, line) }); len(body) > 0 {
			lines = append(lines, headed("with probability "+step.Modes[k].Probability.Short(), body)...)
		}
	}
	return lines
}

func (n *Notation) mode(mode Mode) []string {
	if n.method.Schedule == Flow {
		var lines []string
		for k, rule := range mode.States {
			lines = append(lines, n.variable(State, k)+"′ = "+n.Sum(rule))
		}
		return lines
	}
	return slices.Concat(n.assignments(State, mode.States, ""), n.assignments(Own, mode.Own, ""),
		n.assignments(Other, mode.Others, " for j ≠ i"))
}

func (n *Notation) assignments(role Role, rules []Linear, suffix string) (lines []string) {
	for k, rule := range rules {
		if !rule.Equal(Variable(role, k)) {
			lines = append(lines, n.variable(role, k)+"⁺ = "+n.Sum(rule)+suffix)
		}
	}
	return lines
}

func (n *Notation) restart(e *Epoch) []string {
	var body []string
	if a := e.Average; a != nil {
		what, when, weights := "mean of", "before", "equal weights"
		if a.Pick {
			what = "random pick among"
		}
		if a.After {
			when = "after"
		}
		if !a.Theta.Equal(exact.Int(1)) {
			weights = "weights that grow by " + a.Theta.Short()
		}
		body = append(body, fmt.Sprintf("%s = %s %s %s each step, with %s", n.average, what, n.Sum(a.Of), when, weights))
	}
	return headed(fmt.Sprintf("after each epoch of %d steps", e.Length), append(body, n.assignments(State, e.Ends(), "")...))
}
