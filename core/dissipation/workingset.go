package dissipation

import (
	"cmp"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// mostConstraints bounds the constraints of one solve, which then takes some seconds for each step.
const mostConstraints = 9000

// A workingSet is the constraints that the proof of a whole run may use so far. There are N² in all, but proofs use few of them.
type workingSet struct {
	*search
	run         *lmi.Inequality
	constraints []lmi.Constraint
	chosen      map[lmi.Constraint]bool
	added       int // how many have been, those since shed included
	total       int
	complete    bool // every constraint that says anything is chosen
}

// newWorkingSet starts with the constraints between neighbouring queries and with x*, or with all if there are at most so many.
func newWorkingSet(s *search, allUpTo int) workingSet {
	w := workingSet{search: s, run: s.Inequalities[0], chosen: map[lmi.Constraint]bool{}}
	for range w.run.Constraints() {
		w.total++
	}
	if w.total <= allUpTo {
		w.addAll()
	} else {
		w.addWhere(w.isNear)
	}
	return w
}

func (w *workingSet) isNear(f lmi.Constraint) bool {
	condition := w.run.Condition(f)
	if f.Family != lmi.Assumed && (w.run.Families[f.Family].Triples[f.P].Outside || w.run.Families[f.Family].Triples[f.Q].Outside) {
		return true // to show that a point lies in a set takes all the points that it is made of
	}
	return !condition.Pair || condition.Matrix || condition.Equality || f.P == 0 || f.Q == 0 || f.P == f.Q+1 || f.Q == f.P+1
}

func (w *workingSet) add(f lmi.Constraint) {
	if !w.chosen[f] {
		w.constraints, w.chosen[f] = append(w.constraints, f), true
		w.added++
	}
}

func (w *workingSet) addAll() {
	w.addWhere(func(lmi.Constraint) bool { return true })
	w.complete = true
}

// addWhere chooses the constraints that meet a condition, but for those that say next to nothing: that a set
// lies on one side of the normal 0. An instance meets them without any slack, which the solver can ill afford.
func (w *workingSet) addWhere(condition func(lmi.Constraint) bool) {
	for f := range w.run.Constraints() {
		if condition(f) && !w.hasNullNormal(f) {
			w.add(f)
		}
	}
}

func (w *workingSet) hasNullNormal(f lmi.Constraint) bool {
	if f.Family == lmi.Assumed || f.Family >= len(w.Method.Oracles) || f.Condition > 0 || w.Method.Oracles[f.Family].Class.Kind != firstorder.Set {
		return false
	}
	family := w.run.Families[f.Family]
	return w.run.Vector(family.Triples[f.Q].Answer.Plus(one, family.Optimal)).IsZero()
}

// missing returns the constraints that a worst case violates and that are not chosen. The worst of each query come
// first, then the second worst of each, and so on: the very worst all involve a few queries, and one would do for each.
func (w *workingSet) missing(worst *sample) []lmi.Constraint {
	missing := slices.DeleteFunc(worst.violated(), func(f lmi.Constraint) bool { return w.chosen[f] })
	seen, rank := map[lmi.Constraint]int{}, make(map[lmi.Constraint]int, len(missing))
	for _, f := range missing {
		row, column := f, f
		row.Q, column.P = lmi.None, lmi.None
		rank[f] = min(seen[row], seen[column])
		seen[row]++
		seen[column]++
	}
	slices.SortStableFunc(missing, func(f, g lmi.Constraint) int { return cmp.Compare(rank[f], rank[g]) })
	return missing
}

// shed drops the constraints between distant queries that a worst case meets with room to spare. The least bound stays as it is.
func (w *workingSet) shed(worst *sample) {
	const room = 1e-4 // a share of the constraint's scale
	for f, slack := range worst.slacks() {
		if slack > room && w.chosen[f] && !w.isNear(f) {
			delete(w.chosen, f)
		}
	}
	w.constraints = slices.DeleteFunc(w.constraints, func(f lmi.Constraint) bool { return !w.chosen[f] })
}

// grow adds missing constraints, up to half as many as there are, and reports whether there was room for them.
// A solve costs the cube of their number, so several small rounds are cheaper than one large one.
func (w *workingSet) grow(missing []lmi.Constraint) bool {
	// With so many missing, rounds would end up with most constraints, each at nearly the cost of having them all.
	if wanted := len(w.constraints) + len(missing); len(missing) > len(w.constraints) && 2*wanted >= w.total && w.total <= mostConstraints/4 {
		w.addAll()
	}
	for _, f := range missing[:min(len(missing), max(fewConstraints, len(w.constraints)/2))] {
		if len(w.constraints) >= mostConstraints {
			return false
		}
		w.add(f)
	}
	return true
}

// runProgram returns the settled program of a whole run with the given constraints.
func (s *search) runProgram(constraints []lmi.Constraint, directions bool) *program {
	return newProgram(s.System, s.units, s.Inequalities, func(*lmi.Inequality) []lmi.Constraint { return constraints }).settle(directions)
}
