package lagrangian

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/episodes"
)

// A Solver names a method.
type Solver string

// The solvers.
const (
	CGA      Solver = "cga"      // update (2), or update (1) if a Step is given
	GDA      Solver = "gda"      // simultaneous gradient descent-ascent, at constant steps
	Implicit Solver = "implicit" // as CGA, but solves x = f(x, θ) at each trial point
	Unrolled Solver = "unrolled" // differentiates through T sweeps x ← f(x, θ)
	SQP      Solver = "sqp"      // as CGA, with the exact reduced Hessian
	Adjoint  Solver = "adjoint"  // Implicit for a problem with stages: states forward, costates backward
)

// Solvers lists the solvers, the default first.
func Solvers() []Solver { return []Solver{CGA, GDA, Implicit, Unrolled, SQP, Adjoint} }

// Settings control a run. The zero value is self-tuning CGA.
type Settings struct {
	Solver        Solver
	Step          float64 // η, for CGA and GDA; GDA's default is 0.01
	DualStep      float64 // σ; by default η
	Tolerance     float64 // by default 1e-8, or 1e-3 with sampling
	MaxIterations int     // by default 1000, or 200000 at constant steps
	Unroll        int     // T, for Unrolled; by default it doubles from 32 until it is enough
	Restarts      int     // further starts at random, of which the best is kept
	Seed          uint64  // for restarts and sampling
	MeasureAll    bool    // at constant steps, whether Result.Trace has every iterate or each tenth
	// ReportEvery, if positive, has the report kept at each multiple of it among the measured iterates.
	ReportEvery int
	// Progress, if given, is told about what share of the run is done.
	Progress func(done float64)
}

// Limits on the settings.
const (
	maxUnroll   = 1 << 20
	maxRestarts = 10000
	maxTrace    = 1 << 22
	// maxStored limits the numbers kept for unrolled sweeps or for stages, to about 500 MB.
	maxStored = 1 << 26
)

// A Refusal says that the settings do not suit the problem, or that it is too large.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// resolve checks s, and fills in its defaults.
func (s Settings) resolve(p *constrained.Problem) (Settings, error) {
	s.Solver = cmp.Or(s.Solver, CGA)
	if err := cmp.Or(s.check(), s.checkAgainst(p)); err != nil {
		return s, err
	}
	if s.Solver == GDA {
		s.Step = cmp.Or(s.Step, 0.01)
	}
	if s.Step > 0 {
		s.DualStep, s.MaxIterations = cmp.Or(s.DualStep, s.Step), cmp.Or(s.MaxIterations, 200000)
	}
	if p.Sampling != nil {
		s.Tolerance = cmp.Or(s.Tolerance, 1e-3)
	}
	s.Tolerance, s.MaxIterations = cmp.Or(s.Tolerance, 1e-8), cmp.Or(s.MaxIterations, 1000)
	if s.MeasureAll && s.MaxIterations > maxTrace {
		return s, refuse("a trace holds at most %d iterations", maxTrace)
	}
	return s, nil
}

func (s Settings) check() error {
	switch {
	case !slices.Contains(Solvers(), s.Solver):
		return refuse("there is no solver %q; the solvers are %v", s.Solver, Solvers())
	case min(s.Step, s.DualStep, s.Tolerance) < 0 || !dense.Finite(s.Step+s.DualStep+s.Tolerance) || s.MaxIterations < 0:
		return refuse("the step, dual step, tolerance and most iterations must be positive")
	case s.Step+s.DualStep > 0 && s.Solver != CGA && s.Solver != GDA:
		return refuse("the solver %s chooses its own steps; only cga and gda take a step", s.Solver)
	case s.DualStep > 0 && s.Step == 0 && s.Solver == CGA:
		return refuse("a dual step needs a step too: without one, cga tunes itself")
	case s.Unroll != 0 && s.Solver != Unrolled:
		return refuse("only the solver unrolled takes a number of sweeps to unroll, not %s", s.Solver)
	case s.Unroll < 0 || s.Unroll > maxUnroll:
		return refuse("the sweeps to unroll must number 1 to %d", maxUnroll)
	case s.Restarts < 0 || s.Restarts > maxRestarts:
		return refuse("the restarts must number 0 to %d", maxRestarts)
	}
	return nil
}

func (s Settings) checkAgainst(p *constrained.Problem) error {
	states, _ := p.Sizes()
	switch {
	case s.Solver == Adjoint && p.Stages == 0:
		return refuse("the solver adjoint needs a problem with stages in time; implicit is the same method without them")
	case s.Solver == SQP && p.Derivatives != constrained.FromGraph:
		return refuse("the solver sqp needs second derivatives, which callbacks do not give; use cga or implicit")
	case s.Solver == Unrolled && cmp.Or(s.Unroll, p.Stages, firstUnroll) > maxStored/max(states, 1):
		return refuse("to unroll %d sweeps of %d states is past the limit of %d numbers",
			cmp.Or(s.Unroll, p.Stages, firstUnroll), states, maxStored)
	case p.Sampling == nil:
		return nil
	case s.Solver != CGA || s.Step > 0:
		return refuse("sampled episodes need the solver cga, with no step")
	case len(p.Equalities)+len(p.Inequalities) > 0:
		return refuse("sampled episodes cannot be combined with further constraints")
	case episodes.Length(p.Sampling.MDP.Gamma) > episodes.MaxLength:
		return refuse("at gamma = %v, episodes would be longer than the limit of %d steps", p.Sampling.MDP.Gamma, episodes.MaxLength)
	}
	return nil
}
