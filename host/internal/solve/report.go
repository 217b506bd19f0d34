package solve

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// shownRows is how much of an array a report shows.
const shownRows = 8

// unseenGap is the share of the objective that its eight printed digits can hide.
const unseenGap = 1e-7

func (r *result) Report(page *report.Page) {
	if r.Converged {
		page.Say("Solved in %s of %s: the objective is %s. %s", r.iterations(), r.Solver, report.Digits(r.Objective, 8), r.meaning())
	} else {
		page.Say("Not solved after %s of %s: %s", r.iterations(), r.Solver, r.Reason)
		page.Say("What follows is the last point, not a solution.")
	}
	page.Heading("Parameters")
	r.parameters(page)
	if len(r.found.Report) > 0 {
		page.Heading("Report")
	}
	for i, v := range r.found.Report {
		writeArray(page, v, r.problem.Outputs[i].About)
	}
	page.Heading("Accuracy (tolerance %s)", report.Number(r.found.Settings.Tolerance))
	page.Row("constraint residual", report.Digits(r.Residual, 2))
	stationarity := report.Digits(r.Stationarity, 2)
	if r.problem.Bound != nil && r.Violation == nil {
		stationarity += " (the tolerance applies to the gap instead)"
	}
	page.Row("stationarity", stationarity)
	if r.problem.Bound != nil {
		page.Row("gap to the bound", report.Digits(*r.problem.Bound-r.Objective, 2))
	}
	if r.Violation != nil {
		page.Row("violation of further constraints", report.Digits(*r.Violation, 2))
	}
	page.Row("route", r.Route.String())
}

func (r route) String() string {
	text := string(r.Metric)
	if r.Exact && r.Linear != "" {
		text += ", with the fixed point solved at each trial"
	}
	if r.Linear != "" && r.Metric != lagrangian.Riccati {
		text += "; linear systems by " + r.Linear
	}
	return text
}

func (r *result) iterations() string {
	if r.Iterations == 1 {
		return "1 iteration"
	}
	return fmt.Sprintf("%d iterations", r.Iterations)
}

func (r *result) meaning() string {
	text := "This is a stationary point reached from one start; --restarts looks for a better one."
	switch restarts := r.found.Settings.Restarts; {
	case r.problem.Bound != nil && r.Violation == nil:
		text = "It meets its upper bound, so the optimum is global."
		if gap := *r.problem.Bound - r.Objective; gap > unseenGap*math.Abs(r.Objective) {
			text = fmt.Sprintf("It is within %s of its upper bound, which no other point can pass.", report.Digits(gap, 2))
		}
	case r.found.Runaway != nil:
		text = fmt.Sprintf("The maximum is on the boundary of the range of %s, so there are no standard errors.", strings.Join(r.found.Runaway, " and "))
	case restarts > 0:
		text = fmt.Sprintf("This stationary point is the best from %d starts.", restarts+1)
	}
	if r.Annealed {
		text += " The first try stalled, and annealing got past that."
	}
	return text
}

// reason says why the run failed, and what to try.
func (r *result) reason() string {
	constant := r.found.Settings.Step > 0
	switch status := r.found.Status; {
	case status == lagrangian.Diverged && constant:
		return "the iterates diverged. Try a smaller --step, or cga without one, which tunes itself."
	case status == lagrangian.Diverged:
		return "the iterates diverged, or a value is not finite. The objective may have no maximum."
	case status == lagrangian.IterationLimit && constant:
		return "the iterations ran out. Raise --max-iterations, or use cga without --step, which tunes itself."
	case status == lagrangian.IterationLimit:
		return "the iterations ran out. Raise --max-iterations; --trace shows whether the run still makes progress."
	case status == lagrangian.NoFixedPoint:
		return "no solution of x = f(x, θ) was found, or none that attracts. Check the problem's data and its starting values."
	case status == lagrangian.InnerSolveFailed:
		return "an inner linear solve failed, being singular or too ill conditioned. Try --restarts, or another --solver."
	case status == lagrangian.WrongRoot:
		return "the run settled on a root of x = f(x, θ) that does not attract. Use cga without --step."
	case status == lagrangian.Truncated:
		return fmt.Sprintf("%d sweeps do not reach the fixed point, so the parameters are biased. Raise --unroll, or use cga.", r.Unroll)
	case status == lagrangian.NoMaximum:
		text := fmt.Sprintf("the likelihood has no maximum. It keeps rising as the values of %s go to infinity, since they then predict some "+
			"observations with certainty at no cost to the others. Add data in which the other choices occur", strings.Join(r.found.Runaway, " and "))
		if r.problem.Residuals != 0 {
			return text + ", or narrow the prior: it is too wide for its maximum to be found."
		} else if r.prior != "" {
			return text + ", or give " + r.prior + "=SIGMA."
		}
		return text + "."
	case status == lagrangian.Infeasible:
		return "the further constraints could not be met. They may contradict each other."
	default:
		return "no step makes progress. This is a plateau, or rounding hides the rest. Try --restarts, another --solver, or a larger --tol."
	}
}

func (r *result) parameters(page *report.Page) {
	for i, v := range r.found.Theta {
		if r.found.StandardErrors == nil || r.found.StandardErrors[i].Data == nil {
			writeArray(page, v, "")
			continue
		}
		for k, estimate := range v.Data[:min(len(v.Data), 2*shownRows)] {
			name := v.Name
			if len(v.Data) > 1 {
				name += v.Place(k)
			}
			page.Row(name, report.Digits(estimate, 6), "standard error "+report.Number(r.found.StandardErrors[i].Data[k]))
		}
		if len(v.Data) > 2*shownRows {
			page.Row("", fmt.Sprintf("... --json has all %d", len(v.Data)))
		}
	}
	if r.Converged && r.found.Runaway == nil && slices.ContainsFunc(r.found.StandardErrors, func(v lagrangian.Value) bool { return v.Data == nil }) {
		page.Say("There are no standard errors. Either the data do not identify these values, and others fit as well, " +
			"or a further constraint binds, or there are too many parameters.")
	}
}

// writeArray shows a number or a vector on one line, and the first rows of anything larger.
func writeArray(page *report.Page, v lagrangian.Value, about string) {
	if len(v.Shape) == 0 {
		page.Row(v.Name, report.Digits(v.Data[0], 8), about)
		return
	}
	width := v.Shape[len(v.Shape)-1]
	if width == len(v.Data) || width == 1 {
		page.Row(v.Name, report.Vector(v.Data), about)
		return
	}
	rows := input.Array{Shape: v.Shape[:len(v.Shape)-1]}
	for i, count := 0, len(v.Data)/width; i < count; i++ {
		if i == shownRows/2 && count > shownRows {
			page.Row("", fmt.Sprintf("... --json has all %d rows", count), "")
			return
		}
		page.Row(v.Name+rows.Place(i), report.Vector(v.Data[i*width:(i+1)*width]), about)
		about = ""
	}
}
