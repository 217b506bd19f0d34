// Package design looks for the parameters at which a semidefinite program has the least loss.
// It knows nothing of methods, and proves nothing: package dissipation poses the programs, and
// certifies the values that come out.
//
// The loss has many valleys, and its least value usually lies on a kink, where several worst cases
// tie. So the search scans a step size over its orders of magnitude (line.go), and then descends
// from several starts (starts.go, descent.go). Each step of a descent solves the program once more,
// with the change of the parameters among its unknowns (model.go), which sees all the worst cases at once.
package design

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// Uncertified is the least loss of a trial that has only a margin, and no certificate.
const Uncertified = 1e5

// resolution is the difference of two losses that the solver's own error can explain.
const resolution = 2e-5

// A Kind says which values a parameter takes.
type Kind int

// The kinds of parameter.
const (
	Free  Kind = iota // any number, or a list of them
	Scale             // a positive number of unknown magnitude, such as a step size
	Count             // a positive whole number
)

// A Parameter is one number or a list, with the value from which to start.
type Parameter struct {
	Kind  Kind
	Start exact.Vector
}

// A Request asks for the loss at some values, which are those of all parameters in a row.
type Request struct {
	Values exact.Vector
	// Bar is the loss to beat. A trial that cannot need not be solved.
	Bar float64
	// Local asks for a Model, and for a margin if there is no certificate.
	Local bool
}

// A Try answers a request, with nil if the values are out of range. Several may run at once.
type Try func(context.Context, Request) (*Trial, error)

// A Trial is what a solve in floats says of some values.
type Trial struct {
	// Loss is a logarithm, so that its differences are relative. It is +Inf if nothing is known.
	Loss float64
	// Hopeless says that the bar cannot be beaten here, and Roomy that a cheap test for that left it open.
	Hopeless, Roomy bool
	Model           *Model
	// Next, if set, is a quicker Try for values nearby.
	Next Try

	values exact.Vector
}

// A Choice is values with their loss.
type Choice struct {
	Values exact.Vector
	Loss   float64
}

// A Space is what to search.
type Space struct {
	Parameters []Parameter
	Try        Try
	// Tolerance is the error in log₂ of a Scale at which a scan stops.
	Tolerance float64
	// Bar is the loss to beat, or +Inf. A scan that does not is left coarse.
	Bar float64
	// Starts, if positive, is the number of descents. Otherwise that depends on how often they agree.
	Starts int
	// Progress, if set, is told what share of the search is done.
	Progress func(share float64)
}

// A Result is the same on any number of cores.
type Result struct {
	// Choices holds the best values found, and then ever worse ones, in case an exact check refuses those.
	Choices []Choice
	// Starts counts the descents, of which Agreeing came close to the best.
	Trials, Starts, Agreeing int
}

// From returns the space with another start, which holds the values of all parameters in a row.
func (space Space) From(values exact.Vector) Space {
	space.Parameters = slices.Clone(space.Parameters)
	for k, p := range space.Parameters {
		space.Parameters[k].Start, values = values[:len(p.Start)], values[len(p.Start):]
	}
	return space
}

// Search returns the best values that it finds.
func (space Space) Search(ctx context.Context) (Result, error) {
	s := &search{Space: space}
	var counts []int
	for _, p := range space.Parameters {
		var places []int
		for _, x := range p.Start {
			places, s.start, s.kinds = append(places, len(s.start)), append(s.start, x), append(s.kinds, p.Kind)
		}
		if p.Kind == Count {
			counts = append(counts, places...)
		} else if s.moving = append(s.moving, places...); len(places) > 1 {
			s.lists = append(s.lists, places)
		}
	}
	best, err := s.best(ctx, s.start, counts, true)
	if err == nil && lossOf(best) < Uncertified {
		err = s.tryRounder(ctx, best)
	}
	if err != nil {
		return Result{}, err
	}
	slices.SortFunc(s.seen, func(a, b Choice) int {
		return cmp.Or(cmp.Compare(a.Loss, b.Loss), slices.CompareFunc(a.Values, b.Values, exact.Number.Cmp))
	})
	for k := 0; k < len(s.seen); k = 2*k + 1 {
		s.Choices = append(s.Choices, s.seen[k])
	}
	return s.Result, nil
}

// tryRounder tries the best values to a few digits. A best step is often a round number at a kink, which a search only nears.
func (s *search) tryRounder(ctx context.Context, best *Trial) error {
	const few = 3
	rounder := slices.Clone(best.values)
	for _, j := range s.moving {
		rounder[j], _ = exact.Parse(strconv.FormatFloat(rounder[j].Float64(), 'e', few-1, 64))
	}
	if slices.EqualFunc(rounder, best.values, exact.Number.Equal) {
		return nil
	}
	_, err := s.try(ctx, best, Request{Values: rounder, Bar: best.Loss, Local: true})
	return err
}

type search struct {
	Space
	start  exact.Vector
	kinds  []Kind
	moving []int   // the places of the values that are not counts
	lists  [][]int // those of each list

	mutex sync.Mutex // guards the rest
	Result
	seen []Choice
	done float64
}

// best searches from some values. Each count has a scan of its own round the search for the rest, as it
// has no derivative. Only the first of those searches is global, and the others follow its valley.
func (s *search) best(ctx context.Context, from exact.Vector, counts []int, global bool) (*Trial, error) {
	switch {
	case len(counts) > 0:
		l := line{from: from, place: counts[0], whole: true, bar: s.Bar, tolerance: countTolerance, patience: patience / 4}
		l.try = func(ctx context.Context, r Request) (*Trial, error) {
			t, err := s.best(ctx, r.Values, counts[1:], global && l.best == nil)
			if t != nil && t.Loss < Uncertified {
				for _, j := range s.moving {
					l.from = with(l.from, j, t.values[j])
				}
			}
			return cmp.Or(t, &Trial{Loss: math.Inf(1)}), err
		}
		return l.search(ctx)
	case len(s.moving) == 0:
		return s.try(ctx, nil, Request{Values: from, Bar: math.Inf(1)})
	case len(s.moving) == 1 && s.kinds[s.moving[0]] == Scale:
		l := s.scan(from)
		l.global, l.bar, l.tolerance, l.patience = global, s.Bar, s.Tolerance, patience
		return l.search(ctx)
	}
	return s.descents(ctx, from, global)
}

// scan returns the line along the first Scale, or nil if there is none.
func (s *search) scan(from exact.Vector) *line {
	k := slices.IndexFunc(s.moving, func(j int) bool { return s.kinds[j] == Scale })
	if k < 0 {
		return nil
	}
	l := &line{from: from, place: s.moving[k], bar: math.Inf(-1), patience: patience / 4}
	l.try = func(ctx context.Context, r Request) (*Trial, error) { return s.try(ctx, l.best, r) }
	return l
}

// scaled returns values whose first Scale is within an octave of the best for the others, if any has a certificate.
func (s *search) scaled(ctx context.Context, values exact.Vector) (exact.Vector, error) {
	l := s.scan(values)
	if l == nil {
		return values, nil
	}
	t, err := l.search(ctx)
	if t == nil {
		return values, err
	}
	return t.values, err
}

// try makes a trial, with what one nearby has learnt if there is one, and notes it.
func (s *search) try(ctx context.Context, near *Trial, r Request) (*Trial, error) {
	try := s.Try
	if near != nil && near.Next != nil {
		try = near.Next
	}
	t, err := try(ctx, r)
	if err = cmp.Or(ctx.Err(), err); t == nil || err != nil {
		return nil, err
	}
	t.values = r.Values
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.Trials++; t.Loss < Uncertified {
		choice := Choice{r.Values, t.Loss}
		if slices.EqualFunc(r.Values, s.start, exact.Number.Equal) {
			choice.Loss -= resolution // a start that is as good as any stays
		}
		s.seen = append(s.seen, choice)
	}
	if s.Progress != nil {
		// The number of trials is not known in advance, so they only fill part of what the descents leave.
		usual := 30 * float64(len(s.start)*len(s.start))
		s.Progress(1 - (1-s.done)*usual/(usual+float64(s.Trials)))
	}
	return t, nil
}

// with returns values with one of them changed.
func with(values exact.Vector, place int, x exact.Number) exact.Vector {
	values = slices.Clone(values)
	values[place] = x
	return values
}

// lossOf counts a trial that was out of range as infinitely bad.
func lossOf(t *Trial) float64 {
	if t == nil {
		return math.Inf(1)
	}
	return t.Loss
}
