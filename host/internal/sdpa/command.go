package sdpa

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/core/sdp"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Commands returns sdp.
func Commands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "sdp FILE",
		Short: "Solve a semidefinite program in SDPA sparse format",
		Long: "Minimises c·x subject to Σ x_i F_i − F_0 ⪰ 0 with the solver that certify uses. The answer is\n" +
			"in floating point, and is not checked exactly. The exit status is 0 only if it is optimal.",
		Example: "  lurie certify saga n=20 m=1 L=10 --export-sdpa saga.dat-s\n  lurie sdp saga.dat-s",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fault.Inputf("sdp takes one file, in SDPA sparse format (.dat-s)")
			}
			return nil
		},
		RunE: solve,
	}}
}

func solve(cmd *cobra.Command, args []string) error {
	file, err := Read(args[0])
	if err != nil {
		return fault.Input(err)
	}
	began := time.Now()
	progress := report.StartProgress(cmd.Context(), "solving")
	solution, err := sdp.Minimize(cmd.Context(), split(file.Problem), sdp.Objective{Cost: file.Cost, Progress: func(done float64) { progress.Set("solving", done) }})
	progress.Stop()
	if errors.Is(err, sdp.ErrTooLarge) {
		return fault.Inputf("%s: %v", args[0], err)
	} else if err != nil {
		return err
	}
	return verb.Show(cmd, verb.Outcome{Result: newResult(file, solution), Engine: time.Since(began)})
}

type result struct {
	Status     string    `json:"status"`
	Objective  *float64  `json:"objective,omitzero"`
	Bound      *float64  `json:"dual_objective,omitzero"`
	Error      *float64  `json:"error,omitzero"`
	Iterations int       `json:"iterations"`
	Unknowns   int       `json:"unknowns"`
	Blocks     []int     `json:"blocks"`
	X          []float64 `json:"x,omitzero"`

	solution sdp.Solution
}

func newResult(file *File, s sdp.Solution) *result {
	r := &result{Status: s.Status.String(), Iterations: s.Iterations, Unknowns: len(file.Cost), Blocks: file.Sizes, solution: s}
	if r.Yes() {
		r.Objective, r.Bound, r.Error, r.X = &s.Objective, &s.Bound, &s.Error, s.X
	}
	return r
}

func (r *result) Yes() bool { return r.solution.Status == sdp.Optimal }

// fullAccuracy is the error above which the report says that rounding limited the answer.
const fullAccuracy = 1e-6

func (r *result) Report(page *report.Page) {
	s := r.solution
	switch s.Status {
	case sdp.Optimal:
		// Only the digits that the error leaves are printed, and a cost near 0 has none.
		size := math.Abs(s.Objective)
		doubt := max(s.DualityGap, s.Error*size)
		digits := 1
		if size > 10*doubt {
			digits = int(min(9, math.Log10(size/doubt)))
			page.Say("Optimal: the least cost is %s.", report.Digits(s.Objective, digits))
		} else {
			page.Say("Optimal: the least cost is 0, to within %s.", report.AtMost(size+doubt, 1))
		}
		page.Row("dual objective", report.Digits(s.Bound, digits))
		page.Row("relative error", report.Digits(s.Error, 1))
		page.Row("x", report.Vector(s.X))
		if s.Error > fullAccuracy {
			page.Say("Rounding stopped the solver early, as is usual when the problem or its dual has no interior point.")
		}
	case sdp.PrimalInfeasible:
		page.Say("Primal infeasible: no x of moderate size makes Σ x_i F_i − F_0 positive semidefinite. " +
			"One that is 1e9 times larger than the coefficients suggest is not ruled out.")
	case sdp.DualInfeasible:
		page.Say("Dual infeasible: no dual point of moderate size bounds the cost. If any x is feasible, the cost falls without bound, " +
			"or else the dual solution is 1e9 times larger than the coefficients suggest.")
	case sdp.Undecided:
		page.Say("Undecided: the solver stalled before it found an optimum or a proof that there is none. " +
			"That happens when the optimum is not attained, or when the numbers span too many orders of magnitude.")
		if s.X != nil {
			page.Row("cost of the best point", report.Number(s.Objective))
			page.Row("its relative error", report.Digits(s.Error, 1))
		}
	}
	page.Say("%s in %s, %s.", plural(r.Unknowns, "unknown"), plural(len(r.Blocks), "block"), plural(s.Iterations, "iteration"))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
