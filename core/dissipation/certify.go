// Package dissipation certifies how fast a first-order method converges.
//
// A certificate is a storage V that dissipates: E V⁺ ≤ (1 − γ)V + M for every
// problem in the method's class. Then E|x_k − x*|² is at most a constant times
// (1 − γ)^k, plus the floor M/γ. Package lmi turns that, and its analogues for
// epochs, horizons and flows, into matrix inequalities A(x) − γB(x) ≻ 0 in the
// coefficients x of V and of the facts that are used.
//
// This package only searches: for the largest γ, the least floor or the least
// bound. The solver proposes floats, and [lmi.System.Check] decides on them in
// exact arithmetic, so a fault here can lose a certificate but not forge one.
package dissipation

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// gapTolerance is the relative error at which the search for a gap stops.
	// Reports show four digits.
	gapTolerance = 1e-5
	// fastestDecay bounds a flow's decay, in its own unit of time, if no ceiling does.
	fastestDecay = 1e3
)

// Settings steer a search. The zero value looks for the best certificate.
type Settings struct {
	// Gap, if positive, is the gap or decay to certify.
	Gap exact.Number
	// Ceiling, if positive, is a gap or decay that is known not to be exceeded.
	Ceiling float64
	Shape   lmi.Shape
}

// Certify returns the best theorem that it finds for a valid method, or nil if
// it finds none. A method that breaks a rule gives a [*firstorder.RuleError].
//
// With noise, the best theorem is the one with the least floor.
func Certify(ctx context.Context, m *firstorder.Method, settings Settings) (*lmi.Theorem, error) {
	system, err := lmi.Build(ctx, m, settings.Shape)
	if err != nil {
		return nil, err
	}
	return Solve(ctx, system, settings)
}

// Solve is [Certify] for a system that is already built.
func Solve(ctx context.Context, system *lmi.System, settings Settings) (*lmi.Theorem, error) {
	s, err := newSolver(system, settings)
	if err != nil {
		return nil, err
	}
	return s.solve(ctx)
}

func (s *solver) solve(ctx context.Context) (*lmi.Theorem, error) {
	switch {
	case !s.HasGap():
		return s.leastBound(ctx)
	case s.Method.Epoch != nil && !s.System.Shape.PerStep:
		return s.bestEpoch(ctx)
	case s.HasCost():
		return s.bestBall(ctx, func(b ball) float64 { return b.floor })
	}
	v := gapView()
	result, err := sdp.Largest(ctx, s.problem(v), s.interval())
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, proposal{view: v, points: result.Points})
}

type solver struct {
	*pencil
	Settings
}

// widest is the exponent of 2 past which a coefficient's square overflows a float.
const widest = 500

func newSolver(system *lmi.System, settings Settings) (*solver, error) {
	s := &solver{newPencil(system), settings}
	for _, values := range s.values {
		for _, v := range values {
			if math.Abs(v) > math.Ldexp(1, widest) {
				return nil, &firstorder.RuleError{Reason: "the method's coefficients, measured against L, are too large for the solver's floating point"}
			}
		}
	}
	return s, nil
}

// interval returns where to look for the solver's γ.
func (s *solver) interval() sdp.Search {
	if s.Gap.Sign() > 0 {
		gamma := min(s.Gap.Div(s.Frequency).Float64(), fastestDecay)
		return sdp.Search{Low: gamma, High: gamma}
	}
	high := 1.0
	if s.Method.Schedule == firstorder.Flow {
		high = fastestDecay
	}
	return sdp.Search{High: min(high, cmp.Or(max(s.Ceiling, 0)/s.Frequency.Float64(), high)), Tolerance: gapTolerance}
}

// A proposal is what the solver found, the best point first.
type proposal struct {
	view
	rate   exact.Number
	points []sdp.Point
}

// decide returns the theorem of the first point that passes the exact check.
func (s *solver) decide(ctx context.Context, p proposal) (*lmi.Theorem, error) {
	for _, point := range p.points {
		c := lmi.Certificate{Gap: s.Gap, Rate: p.rate, Values: make(exact.Vector, len(point.X))}
		if c.Gap.Sign() <= 0 {
			c.Gap = exact.Float(point.Gamma).Mul(s.Frequency)
		}
		for k, x := range point.X {
			if c.Values[k] = exact.Float(x); point.Tail != nil {
				c.Values[k] = c.Values[k].Add(exact.Float(point.Tail[k]))
			}
			c.Values[k] = c.Values[k].Shift(p.exponent(s.Unknowns[k].Stage))
		}
		theorem, err := s.Check(ctx, c)
		if _, flawed := errors.AsType[*lmi.Flaw](err); !flawed {
			return theorem, err
		}
	}
	return nil, nil
}
