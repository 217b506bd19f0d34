package firstorder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// Limits on a description.
const (
	MaxOracles      = 64
	MaxStates       = 64
	MaxTables       = 8
	MaxPoints       = 16
	MaxQueries      = 256 // in one frame
	MaxModes        = 64
	MaxInequalities = 256  // in one frame or class
	MaxProducts     = 4096 // in one scalar
	MaxHorizon      = 10000
	MaxBits         = 8192 // in a numerator or a denominator
	maxName         = 80   // bytes
)

// Validate reports the first way in which m is malformed. The error is a [*RuleError]
// if m makes sense, but is past a limit or has a form that no theory covers.
func (m *Method) Validate() error {
	for _, check := range []func() error{m.validSizes, m.validNames, m.validOracles, m.validStart, m.validSteps, m.validEpoch, m.validEnd} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Within names the place in a description at which there is an error, if there is one.
func Within(place string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	return nil
}

// ValidCount checks how many of something a description has. Too many for a limit is a [RuleError].
func ValidCount(what string, have, least, most int) error {
	switch {
	case have >= least && have <= most:
		return nil
	case least == most:
		return fmt.Errorf("the number of %s is %d, but must be %d", what, have, least)
	case have > most:
		return broken("the number of %s is %d, and the limit is %d", what, have, most)
	}
	return fmt.Errorf("the number of %s is %d, but must be from %d to %d", what, have, least, most)
}

// ValidNumbers checks that no number has more than MaxBits. A nil one is absent.
func ValidNumbers(numbers ...*exact.Number) error {
	for _, x := range numbers {
		if x != nil && x.Bits() > MaxBits {
			return broken("a number has %d bits, and the limit is %d", x.Bits(), MaxBits)
		}
	}
	return nil
}

func (m *Method) validSizes() error {
	var schedule error
	switch m.Schedule {
	case Horizon:
		if schedule = ValidCount("steps in the horizon", m.Horizon, 1, MaxHorizon); len(m.Steps) != 1 {
			schedule = cmp.Or(schedule, ValidCount("steps", len(m.Steps), m.Horizon, m.Horizon))
		}
	case Iteration, Epochs, Flow, Forever:
		schedule = cmp.Or(ValidCount("steps", len(m.Steps), 1, 1), ValidCount("steps in the horizon", m.Horizon, 0, 0))
	default:
		schedule = fmt.Errorf("the schedule %.40q is not iteration, epoch, flow, horizon or forever", m.Schedule)
	}
	switch {
	case !m.N.IsInt() || m.N.Sign() < 0 || !m.Batch.IsInt() || m.Batch.Sign() < 0:
		return errors.New("the number of terms n, or the batch, is not a whole number")
	case len(m.Tables) > 0 && m.N.IsZero():
		return errors.New("a method with a table needs the number of terms n")
	}
	return cmp.Or(schedule, ValidNumbers(&m.N, &m.Batch, &m.Problem.Identity),
		ValidCount("oracles", len(m.Oracles), 0, MaxOracles),
		ValidCount("shared variables", len(m.States), max(0, 1-len(m.Tables)), MaxStates),
		ValidCount("tables", len(m.Tables), 0, MaxTables),
		ValidCount("points", len(m.Points), 0, MaxPoints))
}

// Names returns the names of m's oracles, variables and points.
func (m *Method) Names() []string {
	names := slices.Concat(m.States, m.Tables)
	for _, p := range m.Points {
		if p.Name != "" {
			names = append(names, p.Name)
		}
	}
	for _, o := range m.Oracles {
		names = append(names, o.Name)
	}
	return names
}

// FreshName returns a name that starts with stem and is not among m's.
func (m *Method) FreshName(stem string) string { return Fresh(m.Names(), stem) }

// Fresh returns a name that starts with stem and is not taken.
func Fresh(taken []string, stem string) string {
	name := stem
	for k := 2; slices.Contains(taken, name); k++ {
		name = fmt.Sprint(stem, k)
	}
	return name
}

func (m *Method) validNames() error {
	names := m.Names()
	for k, name := range names {
		if slices.Contains(names[:k], name) {
			return fmt.Errorf("the name %.40s is used twice", name)
		}
		if err := validName(name); err != nil {
			return err
		}
	}
	return nil
}

// Names are identifiers, so that none can pass for part of a printed formula.
func validName(name string) error {
	for at, r := range name {
		if !unicode.IsLetter(r) && r != '_' && (at == 0 || !unicode.IsDigit(r)) {
			return fmt.Errorf("the name %.40q is not made of letters, digits and _", name)
		}
	}
	if name == "" || len(name) > maxName {
		return fmt.Errorf("the name %.40q must have 1 to %d bytes", name, maxName)
	}
	return nil
}

func (m *Method) validOracles() error {
	for _, o := range m.Oracles {
		err := cmp.Or(validClass(&o.Class), validClass(o.Terms), ValidNumbers(&o.Weight, o.Sigma2))
		switch {
		case o.Terms != nil && (o.Terms.Kind != o.Class.Kind || o.Terms.Kind == Set):
			err = errors.New("a finite sum is of functions or of operators, like its terms")
		case o.Terms == nil && o.Sigma2 != nil:
			err = errors.New("only a finite sum has a sigma2")
		case o.Class.Kind == Set && o.Weight.Sign() < 0:
			err = broken("a set cannot be subtracted")
		case o.Class.Kind == Operator && !o.Weight.IsZero() && (m.Problem.Minimum || m.Problem.Class != nil):
			err = broken("an operator cannot be minimised")
		}
		if err != nil {
			return Within(o.Name, err)
		}
	}
	if c := m.Problem.Class; c != nil && c.Kind != Function {
		return errors.New("the class of the objective must be one of functions")
	}
	if len(m.Objective()) == 0 && (m.Problem.Minimum || m.Problem.Class != nil || !m.Problem.Identity.IsZero()) {
		return errors.New("the problem has no oracle with a weight")
	}
	return Within("the objective", validClass(m.Problem.Class))
}

func validClass(c *Class) error {
	if c == nil {
		return nil
	}
	function := c.Most != nil || c.Differentiable || c.Quadratic
	switch {
	case !slices.Contains([]OracleKind{Function, Operator, Set}, c.Kind):
		return fmt.Errorf("the kind %.40q is not function, operator or set", c.Kind)
	case function && c.Kind != Function, c.Comonotone != nil && c.Kind != Operator, c.Diameter != nil && c.Kind != Set,
		c.Kind == Set && (c.Least != nil || c.Lipschitz != nil):
		return fmt.Errorf("it has a property that no %s has", c.Kind)
	case c.Most != nil && c.Least == nil:
		return errors.New("a largest curvature needs a least one")
	}
	err := cmp.Or(ValidNumbers(c.Least, c.Most, c.Lipschitz, c.Comonotone, c.Diameter), ValidCount("conditions", len(c.Every), 0, MaxInequalities))
	for _, e := range c.Every {
		points := 1
		if e.Pair {
			points = 2
		}
		s := scope{map[Role]int{Argument: points, Response: points, Solution: 1, Optimal: 1},
			func(k int) bool { return c.Kind != Operator && (k == 2 || k >= 0 && k < points) }}
		err = cmp.Or(err, Within("a condition", s.inequality(e.Inequality)))
	}
	return err
}

// A scope says how many variables of each role can be read at a place, and which queries' values.
type scope struct {
	counts   map[Role]int
	hasValue func(query int) bool
}

func (m *Method) scope(f *Frame, roles ...Role) scope {
	s := scope{counts: map[Role]int{}, hasValue: func(k int) bool {
		return k >= 0 && k < len(f.Queries) && f.Queries[k].Kind != Arbitrary && m.Oracles[f.Queries[k].Oracle].Class.Kind != Operator
	}}
	for _, role := range roles {
		switch role {
		case State:
			s.counts[role] = len(m.States)
		case Mean, Own, Other:
			s.counts[role] = len(m.Tables)
		case Read, OtherRead:
			s.counts[role] = len(f.Queries)
		case Optimal, OptimalTerm:
			s.counts[role] = len(m.Oracles)
		default:
			s.counts[role] = 1
		}
	}
	return s
}

func (s scope) linear(sums ...Linear) error {
	for _, l := range sums {
		for k, t := range l {
			switch count, ok := s.counts[t.Role]; {
			case !ok:
				return fmt.Errorf("a term has the role %.40q, which cannot be read here", t.Role)
			case t.Index < 0 || t.Index >= count:
				return fmt.Errorf("there is no %s %d", t.Role, t.Index)
			case l.find(t.Role, t.Index) < k || t.Coefficient.IsZero():
				return fmt.Errorf("%s %d occurs twice, or with the coefficient 0", t.Role, t.Index)
			case t.Coefficient.Bits() > MaxBits:
				return ValidNumbers(&t.Coefficient)
			}
		}
	}
	return nil
}

func (s scope) rules(what string, rules []Linear, count int) error {
	return cmp.Or(ValidCount(what, len(rules), count, count), Within(what, s.linear(rules...)))
}

func (s scope) scalar(x Scalar) error {
	err := cmp.Or(ValidNumbers(&x.Constant), ValidCount("products", len(x.Products)+len(x.Values), 0, MaxProducts))
	for _, p := range x.Products {
		err = cmp.Or(err, ValidNumbers(&p.Coefficient), s.linear(p.Left, p.Right))
	}
	for _, v := range x.Values {
		if err = cmp.Or(err, ValidNumbers(&v.Coefficient)); err == nil && !s.hasValue(v.Query) {
			err = fmt.Errorf("query %d has no function value", v.Query)
		}
	}
	return err
}

func (s scope) inequality(q Inequality) error {
	if len(q.Name) > maxName || strings.ContainsFunc(q.Name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("its name must be one line of at most %d bytes", maxName)
	}
	return s.scalar(q.Scalar)
}

// validFrame checks a frame whose queries and scalars may read the given roles, x* and its answers.
func (m *Method) validFrame(f *Frame, roles ...Role) error {
	s := m.scope(f, append(roles, Read, Solution, Optimal)...)
	err := cmp.Or(ValidCount("queries", len(f.Queries), 0, MaxQueries), ValidCount("inequalities", len(f.Assume)+len(f.Least), 0, MaxInequalities))
	for k, q := range f.Queries {
		if wrong := cmp.Or(m.validQuery(q), s.linear(q.Point, q.Answer)); wrong != nil {
			return fmt.Errorf("query %d: %w", k, wrong)
		}
	}
	for _, q := range f.Assume {
		err = cmp.Or(err, Within("an assumption", s.inequality(q)))
	}
	for _, x := range append([]Scalar{f.Total}, f.Least...) {
		err = cmp.Or(err, Within("the measure", s.scalar(x)))
	}
	return err
}

func (m *Method) validQuery(q Query) error {
	switch {
	case q.Name != "" && validName(q.Name) != nil:
		return validName(q.Name)
	case q.Kind == Arbitrary && len(q.Point)+len(q.Answer) == 0:
		return nil
	case q.Kind != Whole && q.Kind != Sample && (q.Kind != ValueOnly || len(q.Answer) > 0):
		return fmt.Errorf("the kind %.40q is not whole, sample, value without an answer, or any without a point", q.Kind)
	case q.Oracle < 0 || q.Oracle >= len(m.Oracles):
		return fmt.Errorf("there is no oracle %d", q.Oracle)
	case q.Kind == Sample && m.Oracles[q.Oracle].Terms == nil:
		return fmt.Errorf("%s is no finite sum, so it has no term to sample", m.Oracles[q.Oracle].Name)
	case q.Kind == ValueOnly && m.Oracles[q.Oracle].Class.Kind == Operator:
		return fmt.Errorf("%s is an operator, so it has no value", m.Oracles[q.Oracle].Name)
	}
	return nil
}

// validReads checks what the frame and its results, which are otherwise valid, do with its symbols.
func (m *Method) validReads(f *Frame, results []*Linear) (err error) {
	check := func(l Linear) Linear {
		for _, t := range l {
			switch {
			case t.Role == Read && f.Queries[t.Index].Kind == ValueOnly:
				err = fmt.Errorf("query %d asks for a value, so it has no symbol to read", t.Index)
			case t.Role == OtherRead && !f.SharedSample(t.Index):
				err = fmt.Errorf("symbol %d is not a sampled gradient at a point that all terms share, so it has no value for row j", t.Index)
			case t.Role == OptimalTerm && m.Oracles[t.Index].Terms == nil:
				err = fmt.Errorf("%s is no finite sum, so it has no terms", m.Oracles[t.Index].Name)
			}
		}
		return l
	}
	for _, q := range f.Queries {
		check(q.Point)
		check(q.Answer)
	}
	for _, s := range f.Scalars() {
		s.Map(check, same)
	}
	for _, l := range results {
		check(*l)
	}
	return err
}

// SharedSample reports whether query k is a sampled gradient at a point that does not depend on the draw.
func (f *Frame) SharedSample(k int) bool {
	q := f.Queries[k]
	return q.Kind == Sample && q.Answer.Equal(Variable(Read, k)) && !q.Point.Has(Own) && !q.Point.ReadsAny(f.Drawn())
}

// blind reports an error if a result depends on x*, which a method cannot know.
func (f *Frame) blind(results []*Linear) error {
	sees := f.Reaching(func(q Query) bool { return q.Reads(Solution, Optimal, OptimalTerm) })
	if slices.ContainsFunc(results, func(l *Linear) bool { return l.Recast(Own, Read).ReadsAny(sees) }) {
		return broken("a rule cannot read xstar")
	}
	return nil
}

func (m *Method) validStart() error {
	start := &m.Start
	s := m.scope(&start.Frame, Origin, Read)
	if err := cmp.Or(m.validFrame(&start.Frame, Origin, OptimalTerm), s.rules("shared variables", start.States, len(m.States)),
		s.rules("tables", start.Tables, len(m.Tables))); err != nil {
		return Within("the start", err)
	}
	perTerm := start.Reaching(func(q Query) bool { return q.Kind == Sample })
	for k, q := range start.Queries {
		if perTerm[k] && q.Kind != Sample || q.Reads(OptimalTerm) {
			return broken("at the start, only a table and a sample can depend on the term")
		}
	}
	switch {
	case slices.ContainsFunc(start.States, func(l Linear) bool { return l.ReadsAny(perTerm) }):
		return broken("at the start, only a table and a sample can depend on the term")
	case !start.Total.IsZero() || len(start.Least) > 0:
		return errors.New("the start has no part in the measure")
	}
	return Within("the start", cmp.Or(m.validReads(&start.Frame, start.Results()), start.blind(start.Results())))
}

func (m *Method) validSteps() error {
	modes := MaxModes
	if m.Schedule == Flow {
		modes = 1
	}
	for k := range m.Steps {
		step := &m.Steps[k]
		own, others := m.scope(&step.Frame, State, Mean, Own, Read), m.scope(&step.Frame, State, Mean, Own, Read, Other, OtherRead)
		err := cmp.Or(m.validFrame(&step.Frame, State, Mean, Own, OptimalTerm), ValidCount("modes", len(step.Modes), 1, modes))
		for _, mode := range step.Modes {
			err = cmp.Or(err, ValidNumbers(&mode.Probability),
				own.rules("rules for shared variables", mode.States, len(m.States)),
				own.rules("rules for row i", mode.Own, len(m.Tables)),
				others.rules("rules for the other rows", mode.Others, len(m.Tables)))
		}
		if err == nil {
			err = cmp.Or(m.validReads(&step.Frame, step.Results()), step.blind(step.Results()))
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", k, err)
		}
	}
	return nil
}

func (m *Method) validEpoch() error {
	e := m.Epoch
	switch {
	case (e != nil) != (m.Schedule == Epochs):
		return errors.New("the schedule epoch and the description of an epoch go together")
	case e == nil:
		return nil
	case e.Length < 1:
		return fmt.Errorf("an epoch cannot have %d steps", e.Length)
	case e.Average == nil:
		return m.scope(nil, State, Mean).rules("restart rules", e.Restart, len(m.States))
	}
	return cmp.Or(Within("the average", cmp.Or(ValidNumbers(&e.Average.Theta), m.scope(nil, State, Mean).linear(e.Average.Of))),
		m.scope(nil, State, Mean, Averaged).rules("restart rules", e.Restart, len(m.States)))
}

func (m *Method) validEnd() error {
	end := &m.End
	for k, p := range m.Points {
		if err := m.scope(nil, State, Mean).linear(p.At); err != nil {
			return fmt.Errorf("point %d: %w", k, err)
		}
	}
	if err := cmp.Or(m.validFrame(&end.Frame, State, Mean), m.scope(&end.Frame, State, Mean, Read).linear(end.Output)); err != nil {
		return Within("the output and the measure", err)
	}
	if len(end.Assume) > 0 || slices.ContainsFunc(end.Queries, func(q Query) bool { return q.Kind == Sample || q.Kind == Arbitrary }) {
		return broken("the output and the measure cannot depend on i or on an arbitrary vector")
	}
	return Within("the output and the measure", cmp.Or(m.validReads(&end.Frame, end.Results()), end.blind(end.Results())))
}
