package proof

import (
	"fmt"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// digits is the length of the figures in a statement. Each is rounded so that
// the statement stays true.
const digits = 6

// Figures are the numbers of a theorem, rounded the safe way.
type Figures struct {
	Per   firstorder.Schedule `json:"per,omitzero"`
	Gap   *float64            `json:"gap,omitzero"`
	Rho2  *float64            `json:"rho2,omitzero"`
	Floor *float64            `json:"floor,omitzero"`
	Decay *float64            `json:"decay,omitzero"`
	Bound *float64            `json:"bound,omitzero"`
}

// FiguresOf returns the figures that apply to a theorem's schedule.
func FiguresOf(t *lmi.Theorem) (f Figures) {
	m := t.System.Method
	switch m.Schedule {
	case firstorder.Horizon:
		f.Bound = new(t.Bound.Above())
	case firstorder.Flow:
		f.Decay = new(t.Gap.Below())
	default:
		f.Per, f.Gap, f.Rho2 = m.Schedule, new(t.Gap.Below()), new(exact.Int(1).Sub(t.Gap).Above())
	}
	if hasFloor(m) {
		f.Floor = new(t.Floor.Above())
	}
	return f
}

// Headline says in one clause what a theorem promises.
func Headline(t *lmi.Theorem) string {
	m, gap := t.System.Method, t.Gap.Down(digits)
	switch {
	case m.Schedule == firstorder.Horizon:
		return fmt.Sprintf("after %s, g − g* is at most %s·L·|x_0 − x*|²", steps(m), t.Bound.Up(digits))
	case m.Schedule == firstorder.Flow:
		return "the squared error decays at the rate " + gap
	case t.Floor.Sign() > 0:
		return fmt.Sprintf("linear convergence with gap %s per iteration, down to the floor %s", gap, t.Floor.Up(digits))
	}
	return fmt.Sprintf("linear convergence with gap %s per %s (ρ² = 1 − gap)", gap, m.Schedule)
}

func steps(m *firstorder.Method) string {
	if len(m.Steps) == 1 {
		return "1 step"
	}
	return fmt.Sprint(len(m.Steps), " steps")
}

// Assumptions returns what a theorem takes for granted, its start included.
func Assumptions(t *lmi.Theorem) []string {
	lines := t.System.Method.Assumptions()
	if presumed := t.Presumes(); presumed != "" {
		lines = append(lines, "at the start, "+presumed)
	}
	return lines
}

// atRest writes the start for which a theorem's constant is known.
func atRest(s *lmi.System) string {
	var values []string
	for k, name := range s.Method.States {
		values = append(values, name+" = "+firstorder.Written([]string{"x_0"}, s.Rest.States[k:]))
	}
	for k, name := range s.Method.Tables {
		a, b := s.RestingRow(k)
		values = append(values, name+"[j] = "+firstorder.Written([]string{"x_0", "∇f_j(x_0)"}, exact.Vector{a, b}))
	}
	return "from the start " + strings.Join(values, ", ")
}

// Claims returns what a theorem proves, from its numbers alone: a bound, and what its symbols mean.
func Claims(t *lmi.Theorem) []string {
	m, gap := t.System.Method, t.Gap.Down(digits)
	constant, distance := t.Constant.Mul(t.Start).Up(digits), "·|x_0 − x*|²"
	switch {
	case m.Schedule == firstorder.Horizon:
		return []string{"E g(x_N) − g(x*) ≤ " + t.Bound.Up(digits) + "·L" + distance,
			"where L = " + m.Class.L.Short() + " and x_N is the output after " + steps(m) + " " + atRest(t.System)}
	case m.Schedule == firstorder.Flow:
		return []string{"|x(t) − x*|² ≤ " + constant + "·exp(−" + gap + "·t)" + distance,
			"where x(t) is the output at any time t ≥ 0 " + atRest(t.System)}
	case t.Start.IsZero():
		return []string{"E|x_k − x*|² ≤ (1 − " + gap + ")^k·V_0",
			"where x_k is the output after k ≥ 0 iterations, and V_0 is the Lyapunov function at the start"}
	}
	power, first, floor := "k", "0", ""
	if t.System.AfterFirstStep() {
		power, first = "(k − 1)", "1"
	}
	if t.Floor.Sign() > 0 {
		floor = " + " + t.Floor.Up(digits)
	}
	return []string{"E|x_k − x*|² ≤ " + constant + "·(1 − " + gap + ")^" + power + distance + floor,
		"where x_k is the output after k ≥ " + first + " " + string(m.Schedule) + "s " + atRest(t.System)}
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
