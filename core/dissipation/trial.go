package dissipation

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/design"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// trialTolerance is the relative error of a trial's bound or floor.
const trialTolerance = 5e-6

// trials solves the programs of a tuning, in floats and with no check. It holds what the last trial can tell the next.
type trials struct {
	*Tuning
	start exact.Vector
	shape plan.Shape

	largest     *sdp.Result      // of a rate
	constraints []lmi.Constraint // that a whole run needed
	bound       float64          // of a horizon
}

func (t trials) try(ctx context.Context, request design.Request) (trial *design.Trial, err error) {
	m, err := t.Method(request.Values)
	switch {
	case m == nil || err != nil:
		return nil, err
	case m.Schedule.HasRate():
		trial, err = t.rate(ctx, m, request)
	default:
		trial, err = t.leastBound(ctx, m, request)
	}
	if refused(err) && !slices.EqualFunc(request.Values, t.start, exact.Number.Equal) {
		return nil, nil
	}
	return trial, err
}

// refused reports whether an error is one that other values of the parameters may not meet.
func refused(err error) bool {
	_, broken := errors.AsType[*firstorder.RuleError](err)
	return broken || errors.Is(err, sdp.ErrTooLarge)
}

func undecided() *design.Trial { return &design.Trial{Loss: math.Inf(1)} }

func hopeless() *design.Trial { return &design.Trial{Loss: math.Inf(1), Hopeless: true} }

func (t trials) newSearch(ctx context.Context, m *firstorder.Method) (*search, error) {
	shape := t.shape
	shape.Window = max(shape.Window, 1)
	return newSearch(ctx, m, Settings{Shape: shape, Bare: true, Tolerance: trialTolerance})
}

// at returns the At of a model, given how to pose its program for another method.
func (t trials) at(pose func(*search) (*design.Program, error)) func(context.Context, exact.Vector) (*design.Program, error) {
	return func(ctx context.Context, values exact.Vector) (p *design.Program, err error) {
		m, err := t.Method(values)
		if m == nil || err != nil {
			return nil, err
		}
		s, err := t.newSearch(ctx, m)
		if err == nil {
			p, err = pose(s)
		}
		if refused(err) {
			return nil, nil
		}
		return p, err
	}
}
