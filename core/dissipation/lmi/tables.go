package lmi

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// tables is a plain iteration, reduced by its symmetry in the terms. This is
// the only code that knows n.
//
// The mean state is the shared variables followed by the tables' means. The
// deviation symbols are those of the tables' rows, followed by that of ∇f_j(v).
type tables struct {
	method *firstorder.Method
	mode   firstorder.Mode
	point  firstorder.Linear
	share  exact.Number // 1/n
	spread bool         // whether the terms can differ
	// gradients and points combine the tables into y_j = ∇f_j(φ_j) and φ_j.
	// They are nil if the method stores no gradients.
	gradients, points exact.Vector
}

func newTables(m *firstorder.Method) *tables {
	t := &tables{method: m, mode: m.Steps[0].Modes[0], point: m.Points[m.Queried()[0]].At, spread: m.Has(firstorder.Sample)}
	if len(m.Tables) > 0 {
		t.share = m.Class.N.Inv()
		t.spread = !t.share.Equal(one)
	}
	return t
}

func (t *tables) count() int { return len(t.mode.Own) }

// findStore looks for stored gradients, and for the points at which they were
// taken. If the method does not keep those, it adds a table that does. So a
// table that mixes the two, as MISO's φ_j − αn·∇f_j(φ_j), counts too.
func (t *tables) findStore() {
	sample := slices.IndexFunc(t.method.Inputs, func(in firstorder.Input) bool { return in.Kind == firstorder.Sample })
	if !t.spread || sample < 0 {
		return
	}
	own := t.mode
	if t.points = t.recording(t.point); t.points == nil {
		t.points = exact.Unit(t.count())
		t.mode.Others = append(slices.Clip(t.mode.Others), firstorder.Variable(firstorder.Other, t.count()))
		t.mode.Own = append(slices.Clip(t.mode.Own), t.point)
	}
	if t.gradients = t.recording(firstorder.Variable(firstorder.Read, sample)); t.gradients == nil {
		t.mode, t.points = own, nil
	}
}

// recording returns the combination of the tables whose row i becomes value
// while its other rows stay, or nil.
func (t *tables) recording(value firstorder.Linear) exact.Vector {
	size := max(len(t.method.States), len(t.method.Inputs), t.count())
	var effects exact.Matrix
	for k := range t.count() {
		change := t.mode.Others[k].Minus(firstorder.Variable(firstorder.Other, k))
		effects = append(effects, append(t.mode.Own[k].Flat(size), change.Flat(size)...))
	}
	combination, ok := exact.Combine(effects, value.Flat(size))
	if !ok {
		return nil
	}
	return combination
}

func (t *tables) deviation(k int) vector {
	if !t.spread {
		return vector{}
	}
	return vector{dev: exact.Unit(k)}
}

// reader reads the variables in a mean state, when ∇g(v) is gradient. It gives
// row j by its mean alone: move takes care of its deviation.
func (t *tables) reader(state []vector, gradient vector) reader {
	means := state[len(t.method.States):]
	return func(role firstorder.Role, k int) vector {
		switch {
		case role == firstorder.State:
			return state[k]
		case role == firstorder.Mean || role == firstorder.Other:
			return means[k]
		case role == firstorder.Own:
			return means[k].add(t.deviation(k))
		case role == firstorder.Read && t.method.Inputs[k].Kind == firstorder.Sample:
			return gradient.add(t.deviation(t.count()))
		}
		return gradient
	}
}

// A move is one step. Row j of a table becomes a part that all rows share, plus
// drift (a function of row j's deviations), plus jump if j is the index drawn.
type move struct {
	state       []vector // the next mean state
	drift, jump []vector
}

func (t *tables) move(read reader) move {
	rowJ := reader(func(role firstorder.Role, k int) vector {
		switch role {
		case firstorder.Other:
			return t.deviation(k)
		case firstorder.OtherRead:
			return t.deviation(t.count())
		}
		return vector{}
	})
	next := move{state: read.each(t.mode.States), drift: rowJ.each(t.mode.Others)}
	for k, shared := range read.each(t.mode.Others) {
		jump := read.sum(t.mode.Own[k]).minus(shared).minus(next.drift[k])
		next.jump, next.state = append(next.jump, jump), append(next.state, shared.plus(t.share, jump))
	}
	return next
}

// covariance returns avg ⟨Y_aj − Ȳ_a, Y_bj − Ȳ_b⟩ for two tables a and b.
func (t *tables) covariance(a, b int) form { return inner(t.deviation(a), t.deviation(b)) }

// nextCovariance returns its expectation after a move.
func (t *tables) nextCovariance(next move) func(a, b int) form {
	variance := t.share.Mul(one.Sub(t.share)) // of the indicator of j = i
	return func(a, b int) form {
		cross := inner(next.drift[a], next.jump[b]).add(inner(next.jump[a], next.drift[b]))
		return inner(next.drift[a], next.drift[b]).plus(t.share, cross).plus(variance, inner(next.jump[a], next.jump[b]))
	}
}

// rows returns row j of a combination of the tables.
func (t *tables) rows(combination exact.Vector, read reader) vector {
	return read.sum(firstorder.Combination(firstorder.Own, combination))
}
