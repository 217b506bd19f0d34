package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/firstorder/notation"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// digits is the length of the figures in a statement. Each is rounded so that
// the statement stays true.
const digits = 6

// Numbers are the figures of a theorem, rounded the safe way.
type Numbers struct {
	Per         firstorder.Schedule `json:"per,omitzero"`
	Gap         *float64            `json:"gap,omitzero"`
	Rho2        *float64            `json:"rho2,omitzero"`
	Decay       *float64            `json:"decay,omitzero"`
	Floor       *float64            `json:"floor,omitzero"`
	Constant    *float64            `json:"constant,omitzero"`
	AtMost      *float64            `json:"at_most,omitzero"`
	Bound       *float64            `json:"bound,omitzero"` // AtMost in units of L·|x₀ − x*|², where that has a meaning
	TotalAtMost *float64            `json:"total_at_most,omitzero"`
}

// NumbersOf returns the figures that apply to a theorem's schedule.
func NumbersOf(t *lmi.Theorem) (f Numbers) {
	m := t.System.Method
	switch m.Schedule {
	case firstorder.Horizon:
		f.AtMost = new(t.Bound.Above())
		if L, ok := Smoothness(m); ok {
			f.Bound = new(t.Bound.Div(L).Above())
		}
	case firstorder.Forever:
		f.TotalAtMost = new(t.Bound.Above())
	case firstorder.Flow:
		f.Decay = new(t.Gap.Below())
	default:
		f.Per, f.Gap, f.Rho2 = m.Schedule, new(t.Gap.Below()), new(exact.Int(1).Sub(t.Gap).Above())
	}
	if hasFloor(t) {
		f.Floor = new(t.Floor.Above())
	}
	if t.Constant != nil {
		f.Constant = new(t.Constant.Above())
	}
	return f
}

// Smoothness returns L if a bound on the method's measure is one on g − g* in units of L·|x₀ − x*|². That needs
// one L-smooth objective, the usual measure and start, and nothing that sets a scale of its own.
func Smoothness(m *firstorder.Method) (L exact.Number, ok bool) {
	class := m.Problem.Class
	if len(m.Oracles) == 1 && m.Oracles[0].Weight.Equal(exact.Int(1)) {
		class = &m.Oracles[0].Class
	}
	if m.Schedule != firstorder.Horizon || class == nil || class.Most == nil || class.Most.Sign() <= 0 || !m.Problem.Minimum || !m.Problem.Identity.IsZero() {
		return L, false
	}
	scaled := func(q firstorder.Inequality) bool { return !q.Constant.IsZero() }
	hasScale := func(c *firstorder.Class) bool {
		return c != nil && slices.ContainsFunc(c.Conditions(), func(c firstorder.Condition) bool { return scaled(c.Inequality) })
	}
	for _, o := range m.Oracles {
		if o.Sigma2 != nil && !o.Sigma2.IsZero() || hasScale(&o.Class) || hasScale(o.Terms) || hasScale(m.Problem.Class) {
			return L, false
		}
	}
	if slices.ContainsFunc(m.Steps, func(s firstorder.Step) bool {
		return slices.ContainsFunc(s.Assume, scaled) || !s.Total.IsZero() || len(s.Least) > 0
	}) {
		return L, false
	}
	usual := &firstorder.Method{Oracles: m.Oracles, Problem: m.Problem, Schedule: m.Schedule, Steps: make([]firstorder.Step, 1), End: m.End}
	usual.End.Total, usual.End.Least = firstorder.Scalar{}, nil
	usual, err := usual.Posed(firstorder.ByValue, firstorder.ByDistance)
	return *class.Most, err == nil && len(m.End.Least) == 0 && sameScalar(usual.End.Total, m.End.Total) &&
		len(m.Start.Assume) == 1 && !m.Start.Assume[0].Equality && sameScalar(usual.Start.Assume[0].Scalar, m.Start.Assume[0].Scalar)
}

func sameScalar(a, b firstorder.Scalar) bool { return a.Minus(b).IsZero() }

// Headline says in one clause what a theorem promises.
func Headline(t *lmi.Theorem) string {
	m, gap, floor := t.System.Method, t.Gap.Down(digits), " (ρ² = 1 − gap)"
	if t.Floor.Sign() > 0 {
		floor = ", down to the floor " + t.Floor.Up(digits)
	}
	switch L, usual := Smoothness(m); {
	case usual:
		excess := fmt.Sprintf("%s − %[1]s*", notation.Of(m).Objective())
		return fmt.Sprintf("after %s, %s is at most %s·L·|x_0 − x*|²", Steps(m), expected(m, excess), t.Bound.Div(L).Up(digits))
	case m.Schedule == firstorder.Horizon:
		return fmt.Sprintf("after %s, %s is at most %s", Steps(m), measure(m), t.Bound.Up(digits))
	case m.Schedule == firstorder.Forever:
		return fmt.Sprintf("after any number of steps, %s is at most %s", measure(m), t.Bound.Up(digits))
	case m.Schedule == firstorder.Flow && t.Floor.IsZero():
		return "the squared error decays at the rate " + gap
	case m.Schedule == firstorder.Flow:
		return "the squared error decays at the rate " + gap + floor
	}
	return fmt.Sprintf("linear convergence with gap %s per %s%s", gap, m.Schedule, floor)
}

func measure(m *firstorder.Method) string { return expected(m, notation.Of(m).Measure()) }

func expected(m *firstorder.Method, quantity string) string {
	if m.Random() {
		return "the expectation of " + quantity
	}
	return quantity
}

// Expectation returns E and what separates it from its argument, or nothing if the run does not depend on chance.
func Expectation(m *firstorder.Method, separator string) string {
	if m.Random() {
		return "E" + separator
	}
	return ""
}

// Steps writes the length of a horizon.
func Steps(m *firstorder.Method) string {
	if m.Horizon == 1 {
		return "1 step"
	}
	return fmt.Sprint(m.Horizon, " steps")
}

// Assumptions returns what a theorem takes for granted.
func Assumptions(t *lmi.Theorem) []string { return notation.Of(t.System.Method).Assumptions() }

// Claims returns what a theorem proves, from its numbers alone: a bound, and what its symbols mean.
func Claims(t *lmi.Theorem) []string {
	m := t.System.Method
	n := notation.Of(m)
	start := "from the start " + n.Start()
	switch L, usual := Smoothness(m); {
	case usual:
		return []string{fmt.Sprintf(Expectation(m, " ")+"%s(x_N) − %[1]s(x*) ≤ %s·L·|x_0 − x*|²", notation.Of(m).Objective(), t.Bound.Div(L).Up(digits)),
			"where L = " + L.Short() + " and x_N is the output after " + Steps(m) + " " + start}
	case m.Schedule == firstorder.Horizon:
		return []string{measure(m) + " ≤ " + t.Bound.Up(digits), "after " + Steps(m) + " " + start}
	case m.Schedule == firstorder.Forever:
		return []string{measure(m) + " ≤ " + t.Bound.Up(digits), "after any number of steps " + start}
	}

	gap, first := t.Gap.Down(digits), len(t.System.Plan.Stages)-1
	bound, when := Expectation(m, "")+"|x_k − x*|² ≤ %s·(1 − "+gap+")^%s%s", "where x_k is the output after k ≥ %d "+string(m.Schedule)+"s "
	if m.Schedule == firstorder.Flow {
		bound, when = "|x(t) − x*|² ≤ %s·exp(−"+gap+"·t)%.0s%s", "where x(t) is the output at any time t ≥ %d "
	}
	if t.Floor.Sign() > 0 {
		bound += " + " + t.Floor.Up(digits)
	}
	switch {
	case t.Constant == nil:
		if m.Epoch != nil {
			first = 1
		}
		return []string{fmt.Sprintf(bound, "V", fmt.Sprintf("(k − %d)", first), ""),
			fmt.Sprintf(when, first) + start + ", and V is the expected Lyapunov function at the first of those"}
	case t.System.Plan.FromState:
		return []string{fmt.Sprintf(bound, t.Constant.Up(digits), "k", "·D²"), fmt.Sprintf(when, 0) + start + ", and D² is " + distance(t, n) + " there"}
	}
	return []string{fmt.Sprintf(bound, t.Constant.Up(digits), "k", "·|x_0 − x*|²"), fmt.Sprintf(when, 0) + start}
}

// distance writes the squared distance of the state from the centre.
func distance(t *lmi.Theorem, n *notation.Notation) string {
	var squares []string
	for k, rest := range t.System.Plan.Centre.States {
		squares = append(squares, "|"+n.Sum(nil, firstorder.Variable(firstorder.State, k).Minus(rest))+"|²")
	}
	for k, rest := range t.System.Plan.Centre.Tables {
		squares = append(squares, "the mean over i of |"+n.Sum(nil, firstorder.Variable(firstorder.Own, k).Minus(rest))+"|²")
	}
	return strings.Join(squares, " + ")
}

// List adds lines under a heading.
func List(page *report.Page, heading string, lines []string) {
	page.Heading("%s", heading)
	for _, line := range lines {
		page.Row(line)
	}
}

// abridged leaves out the middle of a long list of lines.
func abridged(lines []string) []string {
	const head, tail = 30, 6
	if len(lines) <= 2*head {
		return lines
	}
	return append(append(lines[:head:head], fmt.Sprintf("… (%d more lines, as in the proof file) …", len(lines)-head-tail)), lines[len(lines)-tail:]...)
}
