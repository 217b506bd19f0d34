package lagrangian

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
)

// A Status says how a run ended.
type Status int

// The ways to end. Only the first is a solution.
const (
	Converged        Status = iota + 1
	IterationLimit          // the iterations ran out
	Stalled                 // no step makes progress
	Diverged                // z grew 1e12-fold, or a value is not finite
	NoFixedPoint            // the wanted root of x = f(x, θ) was not found
	InnerSolveFailed        // a linear system was singular, or its iteration did not converge
	WrongRoot               // the run settled on a root that does not attract
	Truncated               // the unrolled sweeps are too few to reach the fixed point
	Infeasible              // the further constraints could not be met
	NoMaximum               // the likelihood keeps rising as parameters go to infinity
)

func (s Status) String() string {
	return [...]string{"running", "converged", "iteration-limit", "stalled", "diverged", "no-fixed-point",
		"inner-solve-failed", "wrong-root", "truncated", "infeasible", "no-maximum"}[s]
}

// A run that has not ended is running, or is about to take its next route.
const running, nextRoute Status = 0, -1

// An Iterate measures one point of a run. |v| is the largest magnitude in v.
type Iterate struct {
	Iteration    int     // the updates of θ so far
	Objective    float64 // J
	Residual     float64 // |h| / max(1, |x|)
	Stationarity float64 // |r| / max(1, |J|)
}

// A Result is the last point of a run. Its numbers may be NaN unless it converged.
type Result struct {
	Iterate
	Status   Status
	Settings Settings // with the defaults filled in
	// Violation is how far the further constraints are from being met, over max(1, |θ|).
	Violation float64

	Theta, States Values
	// Multipliers has λ for each state, and then those of the further constraints,
	// with the signs of L = J − λᵀh − νᵀe − μᵀc.
	Multipliers Values
	Report      Values
	// StandardErrors is keyed like Theta, if the problem has a likelihood. An entry
	// has no Data if the parameters are not identified, run away, or a further constraint binds.
	StandardErrors Values
	// Runaway names the parameters of a likelihood that go to infinity. Unless the status is
	// NoMaximum, their shown values settle, and the maximum is on the boundary of their range.
	Runaway []string

	Route     Route
	Start     int  // which start this is; 0 is the problem's own
	Annealed  bool // whether the run stalled, and then followed the annealing
	Unroll    int  // the final T of Unrolled
	Trace     []Iterate
	Snapshots []Snapshot // as Settings.ReportEvery asks
}

// A Snapshot is the report at one iterate.
type Snapshot struct {
	Iterate
	Report Values
}

// A Value is a named array.
type Value struct {
	Name string
	input.Array
}

// Values are named arrays, in the problem's order.
type Values []Value

// Get returns the numbers under a name, or nil.
func (vs Values) Get(name string) []float64 {
	if i := slices.IndexFunc(vs, func(v Value) bool { return v.Name == name }); i >= 0 {
		return vs[i].Data
	}
	return nil
}
