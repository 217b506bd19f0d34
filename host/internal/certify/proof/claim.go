package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// This file says in words and symbols what package lmi asks of each schedule.

// claim returns where an inequality applies, and what it says is nonnegative.
func (a *argument) claim(s *gramBasis) (when string, left sum) {
	kind, _, _ := strings.Cut(s.Name, " ")
	schedule, v := a.Method.Schedule, a.called(s.Stage)
	when = map[string]string{"step": "In a step", "positive": "In any state", "start": "At the start", "end": "After the last step",
		"restart": "At a restart", "run": "Over the whole run"}[kind]
	if v != a.label("V") && kind == "step" {
		when = fmt.Sprint("In step ", s.Stage+1)
	} else if v != a.label("V") && kind == "positive" && schedule != firstorder.Epochs {
		when += " after " + count(s.Stage, "step")
	}
	switch {
	case !schedule.HasRate():
		return when, a.boundClaim(s, kind)
	case schedule == firstorder.Epochs:
		return when, a.epochClaim(s, kind)
	case kind == "positive":
		return when, just(v).and(minusOne, s.outputError())
	case kind == "start":
		return when, sum{}.and(a.figure(a.Constant), a.distance()).and(minusOne, v)
	case schedule == firstorder.Flow:
		return "Along the flow", sum{}.and(minusOne, v+"′").and(a.Gap.Neg(), v).and(a.figure(a.Power), "")
	}
	return when, just(a.contracted(v)).and(minusOne, a.called(s.Stage+1)+"⁺").and(a.figure(a.Power), "")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (a *argument) contracted(text string) string { return "(1 − " + numeral(a.Gap) + ")·" + text }

// distance writes the start's squared distance, as the statement does.
func (a *argument) distance() string {
	if a.Plan.FromState {
		return "D²"
	}
	return "|x_0 − x*|²"
}

// outputError writes the squared error of the output, which the last call reads.
func (s *gramBasis) outputError() string {
	miss := s.write(s.Calls[len(s.Calls)-1].Vector(s.Method.End.Output.Minus(firstorder.Variable(firstorder.Solution, 0))))
	return product(miss, miss)
}

func (a *argument) boundClaim(s *gramBasis, kind string) (left sum) {
	switch v := a.called(s.Stage); kind {
	case "start":
		return left.and(a.figure(a.Bound), "").and(minusOne, v)
	case "run":
		left = left.and(a.figure(a.Bound), "")
	case "step":
		left = just(v).and(minusOne, a.called(s.Stage+1)+"⁺")
	default:
		left = just(v)
	}
	var measure sum
	for _, c := range s.Calls {
		if f := c.Source(); f != &a.Method.Start.Frame {
			measure = measure.plus(one, s.scalar(c, f.Total))
		}
	}
	if (kind == "run" || kind == "end") && slices.ContainsFunc(a.Method.Frames(), func(f *firstorder.Frame) bool { return len(f.Least) > 0 }) {
		measure = measure.and(one, a.label("least"))
	}
	if len(measure) > 1 {
		measure = just(measure.factor())
	}
	return left.plus(minusOne, measure)
}

func (a *argument) epochClaim(s *gramBasis, kind string) sum {
	v, u, length := a.called(s.Stage), a.label("U"), a.Method.Epoch.Length
	// What an epoch needs at its first state, and has at its last.
	needs := func(mark string) sum { return sum{}.and(a.factors[lmi.Start], v+mark).and(one, a.label("c")+mark) }
	has := sum{}.and(a.factors[lmi.End], v)
	if a.Plan.PerStep {
		needs, has = func(mark string) sum { return just(v + mark) }, just(a.called(int(length)))
	}
	switch {
	case kind == "end":
		return has.and(minusOne, a.label("W"))
	case kind == "positive":
		return just(u).and(minusOne, s.outputError())
	case kind == "restart":
		return just(a.contracted(u)).plus(minusOne, needs("⁺"))
	case kind == "start" && len(s.Calls) > 1:
		return append(sum{}.and(a.figure(a.Constant), a.distance()), term{minusOne, s.outputError()}) // which may be like terms
	case kind == "start":
		return just(a.contracted(sum{}.and(a.figure(a.Constant), a.distance()).String())).plus(minusOne, needs(""))
	}
	left := just(v).and(one, a.label("c")).and(a.Rate.Neg(), v+"⁺").and(a.figure(a.Power), "")
	if a.Plan.PerStep {
		left = just(v).and(minusOne, a.called(s.Stage+1)+"⁺").and(a.figure(a.Power).Div(exact.Int(length)), "")
	}
	if average := a.Method.Epoch.Average; average != nil {
		var weight exact.Number
		for _, t := range s.Terms {
			if t.Unknown == a.System.Average.Square && len(t.Products) > 0 {
				weight = weight.Add(a.factors[t.Factor].Mul(t.Products[0].Coefficient))
			}
		}
		at := a.point(average.Of, true)
		if average.After {
			at += "⁺"
		}
		left = left.and(weight, a.label("H")+"("+at+")")
	}
	return left
}

// conclusion says how the theorem follows from the claims.
func (a *argument) conclusion() string {
	m, v, mean := a.Method, a.label("V"), ""
	if m.Random() {
		mean = "E "
	}
	falls := func(name string) string {
		return mean + name + "⁺ ≤ " + just(a.contracted(name)).and(a.figure(a.Power), "").String()
	}
	covers := func(name string) string {
		if len(a.Proofs) < len(a.Inequalities) {
			return ", and " + name + " is at least the squared error of the output."
		}
		if m.Epoch != nil {
			return fmt.Sprintf(", with %s in place of %s in the first epoch, and both are at least the squared error of the output.", sum{}.and(a.figure(a.Constant), a.distance()), name)
		}
		return fmt.Sprintf(", and %s is at least the squared error of the output and starts at most at %s.", name, sum{}.and(a.figure(a.Constant), a.distance()))
	}
	bound := sum{}.and(a.figure(a.Bound), "").String()
	switch {
	case len(a.Plan.Stages) == 0:
		return "So the " + map[bool]string{true: "expected "}[m.Random()] + "measure is at most " + bound + "."
	case m.Schedule == firstorder.Forever:
		return fmt.Sprintf("So %s starts at most at %s, falls in each step by what is measured there, and is never negative.", mean+v, bound)
	case m.Schedule == firstorder.Horizon:
		v += "_k"
		return fmt.Sprintf("So %s starts at most at %s, falls in each step by what is measured there, and covers what is measured at the end.", mean+v, bound)
	case m.Schedule == firstorder.Flow:
		return fmt.Sprintf("So %s′ ≤ %s%s", v, sum{}.and(a.Gap.Neg(), v).and(a.figure(a.Power), ""), covers(v))
	case m.Schedule == firstorder.Iteration:
		return "So " + falls(v) + covers(v)
	}
	how := fmt.Sprintf("Add up the %s of an epoch", count(int(m.Epoch.Length), "step"))
	if a.Rate.Equal(one) && !a.Plan.PerStep {
		how += fmt.Sprintf(", which leave %s as it is, and divide by their number", a.label("c"))
	} else if !a.Plan.PerStep {
		how += fmt.Sprintf(", which leave %s as it is, with weights that grow by %s and sum to 1", a.label("c"), numeral(a.Rate))
	}
	if how += ". The terms in " + v + " telescope, to the multiples of it above"; a.System.Average != nil {
		how += ", and as " + a.label("H") + " is convex, its terms cover its value at the average"
	}
	return how + ". So from one restart to the next " + falls(a.label("U")) + covers(a.label("U"))
}
