// Package firstorder describes a first-order method as plain data, in exact
// rationals.
//
// The method minimises g = avg f_j, plus (r/2)|x|² if it has a regulariser r.
// It holds shared variables and tables with one row per term. In each step it
// draws one index i uniformly, reads its inputs (gradients at its points, and
// errors), draws one mode independently, and replaces every variable at once by
// a linear function of the old variables and the inputs. The size of a
// description does not depend on the number of terms or on the dimension.
//
// [Method.Validate] says whether a description is well formed, and
// [Method.CheckRules] whether a certificate for it would mean anything. All
// else takes a valid description for granted.
package firstorder

import "github.com/lurie-toolbox/lurie/core/exact"

// A Method is an update rule and the problems on which it runs.
type Method struct {
	Class  Class    `json:"class"`
	States []string `json:"states,omitempty"` // names of the shared variables
	Tables []string `json:"tables,omitempty"`
	Points []Point  `json:"points"`
	Inputs []Input  `json:"inputs"`
	// Output estimates x*, from State and Mean. Under Epochs it is read after a restart.
	Output   Linear   `json:"output"`
	Schedule Schedule `json:"schedule"`
	// Steps holds the one step that is repeated, or under Horizon each step in turn.
	Steps    []Step   `json:"steps"`
	Epoch    *Epoch   `json:"epoch,omitempty"` // only under Epochs
	Supplies []Supply `json:"supplies,omitempty"`
}

// A Class is a set of problems.
type Class struct {
	L           exact.Number `json:"L"`       // largest curvature of g, and of each f_j
	LeastG      exact.Number `json:"least_g"` // least curvature of g
	LeastF      exact.Number `json:"least_f"` // least curvature of each f_j; may be negative
	Regulariser exact.Number `json:"regulariser,omitzero"`
	// N is the number of terms, which only tables need. 0 stands for any number.
	N exact.Number `json:"n,omitzero"`
	// Sigma2 bounds avg |∇f_j(x*)|². Nil means that it is unbounded, not that it is 0.
	Sigma2 *exact.Number `json:"sigma2,omitempty"`
	// Components gives each f_j a range of its own, for inputs of kind Component.
	Components []Curvature `json:"components,omitempty"`
}

// A Curvature is the range of a function's second derivative.
type Curvature struct {
	Least exact.Number `json:"least"`
	L     exact.Number `json:"L"`
}

// A Point is where gradients are taken. One that no input reads only lends its
// function value to the Lyapunov function.
type Point struct {
	Name string `json:"name,omitempty"`
	At   Linear `json:"at"` // from State and Mean
}

// An InputKind says what an input is.
type InputKind string

// The kinds of input, at a point v.
const (
	Full      InputKind = "full"      // ∇g(v)
	Sample    InputKind = "sample"    // ∇f_i(v), for the index drawn in this step
	Component InputKind = "component" // ∇f_j(v), for a fixed j
	Error     InputKind = "error"     // any e with |e|² ≤ Relative²·|w|² + Absolute²
)

// An Input is something that a step reads from outside.
type Input struct {
	Kind      InputKind    `json:"kind"`
	Point     int          `json:"point"`              // of a gradient
	Component int          `json:"component,omitzero"` // j, from 0
	Of        int          `json:"of,omitzero"`        // the gradient input w of an error
	Relative  exact.Number `json:"relative,omitzero"`
	Absolute  exact.Number `json:"absolute,omitzero"`
}

// A Schedule says how the steps follow each other.
type Schedule string

// The schedules.
const (
	Iteration Schedule = "iteration" // one step, for ever
	Epochs    Schedule = "epoch"     // one step Epoch.Length times, then a restart
	Horizon   Schedule = "horizon"   // each step once, from the fixed point with x₀ in place of x*
	Flow      Schedule = "flow"      // one mode, whose States are time derivatives
)

// A Step is a choice among modes.
type Step struct {
	Modes []Mode `json:"modes"`
}

// A Mode gives the next value of every variable.
type Mode struct {
	Probability exact.Number `json:"probability"`
	// States has one entry per shared variable, from State, Mean, Own and Read.
	States []Linear `json:"states,omitempty"`
	// Own has one entry per table: its row i, from the same.
	Own []Linear `json:"own,omitempty"`
	// Others has one entry per table: each row j ≠ i, also from Other and OtherRead.
	Others []Linear `json:"others,omitempty"`
}

// An Epoch is a number of steps and the restart that follows them.
type Epoch struct {
	Length  int64    `json:"length"`
	Keep    []Linear `json:"keep,omitempty"` // from State, read after the last step
	Average *Average `json:"average,omitempty"`
	Restart []Linear `json:"restart"` // one per shared variable, from Kept and Averaged
}

// An Average is the mean of Of over the steps k = 0, 1, ... of an epoch, with
// weights in proportion to Theta^k.
type Average struct {
	Of    Linear       `json:"of"` // from State
	Theta exact.Number `json:"theta"`
	After bool         `json:"after,omitzero"` // read after each step, not before it
	// Pick takes one step at random instead, with the weights as probabilities.
	// One certificate covers both, but a pick may diverge where the mean does not.
	Pick bool `json:"pick,omitzero"`
}

// A Supply is a supply rate that the method's author vouches for: in each step
// the expected sum of its products is at most Bound. Every variable and
// gradient in it is measured from its value at the fixed point.
type Supply struct {
	Name     string       `json:"name"`
	Products []Product    `json:"products"`
	Bound    exact.Number `json:"bound"`
}

// A Product is the inner product of two vectors made from State, Mean, Own and Read.
type Product struct {
	Left  Linear `json:"left"`
	Right Linear `json:"right"`
}

// Has reports whether m has an input of the given kind.
func (m *Method) Has(kind InputKind) bool {
	for _, in := range m.Inputs {
		if in.Kind == kind {
			return true
		}
	}
	return false
}

// Queried returns the points at which a gradient is taken, in order.
func (m *Method) Queried() (points []int) {
	for q := range m.Points {
		for _, in := range m.Inputs {
			if in.Kind != Error && in.Point == q {
				points = append(points, q)
				break
			}
		}
	}
	return points
}

// Noisy reports whether m declares σ², an error, or a supply rate with a
// positive bound, so that it may converge only to a ball.
func (m *Method) Noisy() bool {
	for _, s := range m.Supplies {
		if !s.Bound.IsZero() {
			return true
		}
	}
	return m.Class.Sigma2 != nil || m.Has(Error)
}

// Plain reports whether m is an iteration with one mode, one query point and
// no noise. Only such a method may have tables.
func (m *Method) Plain() bool {
	return m.Schedule == Iteration && len(m.Steps[0].Modes) == 1 && len(m.Queried()) == 1 &&
		!m.Noisy() && !m.Has(Component)
}
