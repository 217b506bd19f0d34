package solve

import (
	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A result is what solve prints.
type result struct {
	Problem      string            `json:"problem"`
	Solver       lagrangian.Solver `json:"solver"`
	Converged    bool              `json:"converged"`
	Status       string            `json:"status"`
	Reason       string            `json:"reason,omitzero"`
	Objective    float64           `json:"objective"`
	Residual     float64           `json:"constraint_residual"`
	Stationarity float64           `json:"stationarity"`
	Violation    *float64          `json:"violation,omitzero"`
	Iterations   int               `json:"iterations"`
	Route        route             `json:"route"`
	Unroll       int               `json:"unroll,omitzero"`
	Annealed     bool              `json:"annealed,omitzero"`
	Start        *int              `json:"start,omitzero"`
	Theta        arrays            `json:"theta"`
	Multipliers  arrays            `json:"multipliers"`
	Outputs      arrays            `json:"report"`

	problem *constrained.Problem
	found   *lagrangian.Result
	prior   string // the method's parameter for a prior, if it has one
}

type route struct {
	Metric lagrangian.Metric `json:"metric"`
	Exact  bool              `json:"exact"`
	Linear string            `json:"linear,omitzero"`
}

func newResult(call *verb.Call, p *constrained.Problem, found *lagrangian.Result) *result {
	r := &result{
		Problem: call.Method.Name, Solver: found.Settings.Solver, Converged: found.Status == lagrangian.Converged, Status: found.Status.String(),
		Objective: found.Objective, Residual: found.Residual, Stationarity: found.Stationarity,
		Iterations: found.Iteration, Route: route(found.Route), Unroll: found.Unroll, Annealed: found.Annealed,
		Theta: arrays{values: found.Theta}, Multipliers: arrays{values: found.Multipliers},
		Outputs: arrays{found.Report, found.StandardErrors},
		problem: p, found: found, prior: call.NameOf(sdk.Prior),
	}
	if !r.Converged {
		r.Reason = r.reason()
	}
	if len(p.Equalities)+len(p.Inequalities) > 0 {
		r.Violation = &found.Violation
	}
	if found.Settings.Restarts > 0 {
		r.Start = &found.Start
	}
	return r
}

func measures() []verb.Measure {
	r := new(result)
	return []verb.Measure{{Field: report.Paths(r)(&r.Objective), Label: "objective J", Lacking: "not solved"}}
}

func (r *result) Yes() bool { return r.Converged }

// arrays is a JSON object of nested lists, in the problem's order.
type arrays struct{ values, standardErrors lagrangian.Values }

func (a arrays) Members() (members []report.Member) {
	for _, v := range a.values {
		members = append(members, report.Member{Name: v.Name, Value: nested(v.Array)})
	}
	if a.standardErrors != nil {
		members = append(members, report.Member{Name: constrained.StandardErrors, Value: arrays{values: a.standardErrors}})
	}
	return members
}

// nested returns an array as lists within lists, one level for each of its axes.
func nested(a input.Array) any {
	switch {
	case a.Data == nil:
		return nil
	case len(a.Shape) == 0:
		return a.Data[0]
	case len(a.Shape) == 1:
		return a.Data
	}
	var rows []any
	for i, size := 0, len(a.Data)/a.Shape[0]; i < len(a.Data); i += size {
		rows = append(rows, nested(input.Array{Shape: a.Shape[1:], Data: a.Data[i : i+size]}))
	}
	return rows
}
