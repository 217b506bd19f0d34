package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/firstorder/notation"
)

const (
	// The most characters of a proof that is printed in a report, and as LaTeX, where they fill two or three pages.
	longestInReport, longestOnPaper = 2500, 8000
	// A proof with more of any of these is not even written, to see how long it is.
	mostWeights, mostSymbols, mostIdentities = 80, 30, 14
	// mostStorages is how many Lyapunov functions an outline shows.
	mostStorages = 4
)

// An argument writes out the proof in a certificate that has passed the check. Each inequality
// becomes an identity: what is to be nonnegative equals the weighted constraints, plus squares.
type argument struct {
	*vocabulary
	lmi.Certificate
	factors lmi.Factors

	constraints map[string]string // the label of each condition, by its definition
	glossary    []string          // those definitions
	notes       []string          // what the reader must know of the notation
	objective   *notation.Subject
	nameless    bool   // some vector has no name
	p, q        string // the points of a definition
}

func newArgument(s *lmi.System, c lmi.Certificate) *argument {
	a := &argument{vocabulary: newVocabulary(s), Certificate: c, constraints: map[string]string{}}
	a.factors, _ = s.Factors(c.Gap, c.Rate)
	a.p, a.q = a.letter("p", "s", "y"), a.letter("q", "t", "z")
	return a
}

// letter returns the first of some names that the method does not use, or else a variant of the last.
func (a *argument) letter(choices ...string) (name string) {
	for _, choice := range choices {
		if name = a.Fresh(choice); name == choice {
			break
		}
	}
	return name
}

// argue returns a certificate's proof, as lines of prose and indented formulas. If that has more than so many
// characters, it returns an outline with the Lyapunov function. It also returns the words that are variables.
func argue(s *lmi.System, c lmi.Certificate, longest int) (lines, names []string) {
	a := newArgument(s, c)
	if lines = a.whole(); lines == nil || len([]rune(strings.Join(lines, ""))) > longest {
		why := "is too long to print here"
		if a.nameless {
			why = "cannot be written in the method's own terms"
		}
		a = newArgument(s, c)
		lines = a.outline(why)
	}
	for _, name := range a.labels {
		names = append(names, name)
	}
	return lines, append(names, a.Notation.Average())
}

func (a *argument) weights() (count int) {
	for _, proof := range a.Proofs {
		count += len(proof.Weights)
	}
	return count
}

// whole returns the proof, or nil if it is far too long or has a vector without a name.
func (a *argument) whole() []string {
	inequalities := a.Inequalities[:len(a.Proofs)]
	if a.weights() > mostWeights || len(inequalities) > mostIdentities ||
		slices.ContainsFunc(inequalities, func(q *lmi.Inequality) bool { return len(q.Symbols) > mostSymbols }) {
		return nil
	}
	storages := a.storages(a.Storages)
	var identities []string
	for k, q := range inequalities {
		s := newGramBasis(a.vocabulary, q)
		if identities = append(identities, a.identity(s, a.Proofs[k])...); s.nameless {
			a.nameless = true
			return nil
		}
	}
	lines := slices.Concat(storages, a.remembered())
	if len(a.glossary) > 0 {
		lines = slices.Concat(lines, []string{fmt.Sprintf("By the assumptions, at all points %s and %s,", a.p, a.q)}, a.glossary)
	}
	if a.Method.Random() {
		a.note("The identities hold in expectation.")
	}
	if a.Method.Draws() && !a.Method.BatchSize().Equal(one) {
		a.note("Inside a square or a term's inequality, i is one index of the batch; the next state reads the mean over the batch.")
	}
	body := slices.Concat(lines, identities)
	return slices.Concat(lines, a.legend(body), identities, []string{"The right side of each identity is nonnegative. " + a.conclusion()})
}

func (a *argument) outline(why string) []string {
	shown := a.Storages
	if len(shown) > mostStorages {
		shown = shown[len(shown)-1:]
	}
	lines := slices.Concat(abridged(a.storages(shown)), a.remembered())
	apology := fmt.Sprintf("The proof %s, so this is its outline. It adds up %d weighted inequalities "+
		"of the classes and assumptions, and what is left is a sum of squares.", why, a.weights())
	return slices.Concat([]string{apology}, lines, a.legend(lines), []string{a.conclusion()})
}

func (a *argument) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(a.notes, note) {
		a.notes = append(a.notes, note)
	}
}

// legend explains the notation that some lines use.
func (a *argument) legend(lines []string) []string {
	text := strings.Join(lines, "\n")
	if strings.Contains(text, "dev(") {
		a.note("Here dev(%s) is %[1]s − mean(%[1]s), with the mean over i.", a.p)
	}
	if strings.Contains(text, "avg ") {
		a.note("The mean of a number over i is written avg.")
	}
	if strings.Contains(text, "dev_") {
		a.note("Step k = 0, 1, ... draws the index called i0, i1, ...; mean(%s) is the expectation of %[1]s, and dev_i0(%[1]s) is what knowing i0 adds to that, and so on.", a.p)
	}
	if strings.Contains(text, "⁺[") {
		a.note("The step has several modes: %s⁺[k] is %[1]s after the one numbered k, and %s⁺ is the mean over them.", a.p, a.label("V"))
	}
	if name, used := a.labels["least"]; used && strings.Contains(text, name) {
		a.note("Here %s is the least of the measures.", name)
	}
	for k, o := range a.Method.Oracles {
		if s := a.subject(k, false); !s.SingleValued() && strings.Contains(text, o.Name+"′") {
			a.note("Here %s is the %s of %s that goes with the point %s.", s.Answer(a.p), s.Noun(), o.Name, a.p)
		}
		if o.Class.Kind == firstorder.Set && strings.Contains(text, o.Name+"(") {
			a.note("As a function, %s is the indicator of the set.", o.Name)
		}
		if answer := a.subject(k, false).Answer("x*"); !a.optimal[k].Equal(firstorder.Variable(firstorder.Optimal, k)) && strings.Contains(text, strings.TrimSuffix(a.subject(k, false).Answer(""), ")")) {
			a.note("At the solution, %s = %s.", answer, a.Sum(nil, a.optimal[k]))
		}
	}
	if strings.Contains(text, "…") {
		a.note("Numbers with an ellipsis are cut short; the saved proof determines them exactly.")
	}
	if len(a.notes) == 0 {
		return nil
	}
	return []string{strings.Join(a.notes, " ")}
}

// called returns the name of the storage after k steps, or under epochs within one.
func (a *argument) called(k int) string {
	last := len(a.Plan.Stages) - 1
	if a.Method.Schedule != firstorder.Horizon && (a.Method.Epoch == nil || !a.Plan.PerStep) && k >= last {
		return a.label("V")
	}
	return fmt.Sprint(a.label("V"), "_", k)
}

// storages defines some of the Lyapunov functions.
func (a *argument) storages(list []*lmi.Lyapunov) (lines []string) {
	for _, f := range list {
		name := a.called(f.Step)
		if !strings.HasPrefix(f.Name, "V") {
			name = a.label(f.Name)
		}
		lines = append(lines, equation(name, a.storage(f, a.Values))...)
	}
	if a.Method.Epoch != nil {
		outer := just(a.label("W"))
		if a.System.Average != nil {
			lines = append(lines, equation(a.label("H")+"("+a.p+")", a.convex(a.Values, a.p))...)
			outer = outer.and(one, a.label("H")+"("+a.Notation.Average()+")")
		}
		lines = append(lines, equation(a.label("U"), outer)...)
	}
	switch {
	case len(lines) == 0:
		return nil
	case len(list) > 1 && a.Method.Epoch == nil && a.Method.Schedule != firstorder.Horizon:
		return append([]string{fmt.Sprintf("Take the Lyapunov function %s_k after k steps, and %[1]s from k = %d on:", a.label("V"), len(list)-1)}, lines...)
	case len(list) > 1 || a.Method.Schedule == firstorder.Horizon:
		return append([]string{"Take these functions of the state:"}, lines...)
	}
	return append([]string{"Take the Lyapunov function"}, lines...)
}

func (a *argument) remembered() []string {
	if lines := a.additions(); len(lines) > 0 {
		return append([]string{"Besides the method's variables, the proof reads"}, lines...)
	}
	return nil
}

// identity writes one inequality with its proof.
func (a *argument) identity(s *gramBasis, proof lmi.Proof) []string {
	when, left := a.claim(s)
	var right sum
	for _, w := range proof.Weights {
		right = right.and(w.Value, a.constraint(s, w.Constraint))
	}
	rest := s.Less(s.At(a.Values, &a.factors), proof.Weights)
	right = right.plus(one, s.squares(rest.Products)).and(rest.Constant, "")
	lines := append([]string{when + ","}, equation(left.String(), right)...)
	if where := s.definitions(); len(where) > 0 {
		lines = append(append(lines, "where"), where...)
	}
	return lines
}

// constraint writes the h of a constraint h ≥ 0.
func (a *argument) constraint(s *gramBasis, f lmi.Constraint) string {
	if s.Condition(f).Equality {
		a.note("Terms that come from an equation are 0, so their weights may have either sign.")
	}
	if f.Family == lmi.Assumed {
		return a.assumption(s, f.P).factor()
	}
	family, condition := s.Families[f.Family], s.Condition(f)
	subject := a.subjectOf(s, family)
	parameters, points := a.p, s.show(s.queried[f.Family][f.P])
	if condition.Pair {
		parameters, points = a.p+", "+a.q, points+", "+s.show(s.queried[f.Family][f.Q])
	}
	if family.Triples[f.P].Outside || family.Triples[f.Q].Outside {
		a.note("At a point that need not lie in %s, read a large multiple of the distance from %[1]s; the bound holds however large that is.", subject.Name())
	}
	meaning := subject.Condition(*condition, a.p, a.q)
	switch {
	case condition.Matrix:
		meaning += ", a positive semidefinite matrix over the points"
		a.note("The weights of a matrix's entries form a positive definite matrix, so those terms are nonnegative together.")
	case condition.Equality:
		meaning += " = 0"
	default:
		meaning += " ≥ 0"
	}
	if condition.Inside {
		meaning += ", within the set"
	}
	if _, known := a.constraints[meaning]; !known {
		a.constraints[meaning] = a.Fresh("I_" + subject.Name())
		a.glossary = append(a.glossary, indent+a.constraints[meaning]+"("+parameters+") = "+meaning)
	}
	return a.constraints[meaning] + "(" + points + ")"
}

func (a *argument) subjectOf(s *gramBasis, family *lmi.Family) notation.Subject {
	if family.Oracle != lmi.WholeObjective {
		return s.subjectOf(family)
	}
	if a.objective == nil {
		whole, definition := a.Whole()
		if a.objective = &whole; definition != "" {
			a.note("Here %s.", definition)
		}
	}
	return *a.objective
}

// assumption writes what the method assumes to be nonnegative, or zero.
func (a *argument) assumption(s *gramBasis, k int) sum {
	assumed := s.Assumed[k]
	if assumed.Frame == nil {
		spread := s.write(s.Vector(assumed.Products[0].Left))
		return sum{}.and(assumed.Constant, "").and(minusOne, product(spread, spread))
	}
	// A step that is repeated assumes the same of each call in turn.
	calls := slices.DeleteFunc(slices.Clone(s.Calls), func(c lmi.Call) bool { return c.Source() != assumed.Frame })
	for _, earlier := range s.Assumed[:k] {
		if earlier.Frame == assumed.Frame && earlier.Index == assumed.Index && earlier.Least == assumed.Least {
			calls = calls[1:]
		}
	}
	if assumed.Least {
		return s.scalar(calls[0], assumed.Frame.Least[assumed.Index]).and(minusOne, a.label("least"))
	}
	return s.scalar(calls[0], assumed.Frame.Assume[assumed.Index].Scalar)
}

// figure returns the value of an unknown that the system may not have.
func (a *argument) figure(unknown int) (x exact.Number) {
	if unknown != lmi.None {
		x = a.Values[unknown]
	}
	return x
}
