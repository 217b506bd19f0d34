package moments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments/internal/chain"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

// ErrNoConvergence is in the error of an iteration that did not reach its tolerance.
var ErrNoConvergence = krylov.ErrNoConvergence

// A Refusal says why a well-formed system has no answer, or is too large for one.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// Settings are the choices that a system leaves open. The zero value is usable.
type Settings struct {
	// IID draws the node afresh from the long-run law at every step, the first included.
	IID bool
	// Covariance adds the covariance to each point of a trajectory.
	Covariance bool
	// Memory is the number of bytes that may be used, or 0 for any number.
	Memory uint64
	// Observe is told, often, what is being computed and what share of that is done.
	Observe func(stage string, share float64)

	route route // set by tests
}

// A route is a choice between the dense and the iterative algorithms.
type route int

const (
	bySize route = iota
	alwaysDense
	alwaysIterative
)

// Squaring a dense D is the faster route up to the first of these orders, and for distant steps up to
// the second. Up to the third, where it takes some seconds, it is the fallback when an iteration fails.
const denseOrder, distantDenseOrder, mostDenseOrder = 200, 600, 1600

// A Model is a system made ready for analysis. It keeps what it has computed,
// and is not safe for concurrent use.
type Model struct {
	settings Settings
	span     span

	given      *markov.System // the part that can be reached
	givenChain *chain.Chain
	chain      *chain.Chain // of the system as it is sampled
	steps      *steps
	start      []float64 // the law of the first node
	x0, centre []float64 // in the coordinates of the span; x0 is measured from centre
	average    *dense.Schur

	operators    map[shape]*operator
	gaps         map[int]float64 // by order
	decay        *float64
	limit        *limit
	stage        string
	share, ticks float64
}

// New prepares a system that has passed [markov.System.Validate].
func New(ctx context.Context, system *markov.System, settings Settings) (*Model, error) {
	m := &Model{settings: settings, given: reachable(system), operators: map[shape]*operator{}, gaps: map[int]float64{}}
	if err := checkSize(m.given, settings); err != nil {
		return nil, err
	}
	var err error
	if m.givenChain, err = chain.New(ctx, m.given); err != nil {
		return nil, err
	}
	if system.Centre && m.givenChain.Closed > 1 {
		return nil, refuse("the chain can end up in %d closed classes of states, so there is no one fixed point to learn; start in one of them, or connect them", m.givenChain.Closed)
	}
	if m.span, err = findSpan(m.given); err != nil {
		return nil, err
	}
	sampled := m.span.reduce(m.sample(m.given))
	if m.chain = m.givenChain; settings.IID {
		if m.chain, err = chain.New(ctx, sampled); err != nil {
			return nil, err
		}
	}
	m.steps, m.start, m.centre = newSteps(sampled, m.chain.Pi), sampled.Start, make([]float64, sampled.Dim())
	if err := m.steps.checkRange(); err != nil {
		return nil, err
	}
	if system.Centre {
		if m.centre, err = m.steps.recentre(sampled); err != nil {
			return nil, err
		}
	}
	m.x0 = slices.Clone(sampled.X0)
	for i, c := range m.centre {
		m.x0[i] -= c
	}
	if units := m.steps.units; units != nil {
		floats.Div(m.x0, units[:len(m.x0)])
	}
	n := m.steps.dim
	m.average, err = dense.NewSchur(dense.Rows(m.steps.average, 0, n, n))
	return m, err
}

// FixedPoint returns θ*, from which errors are measured. It is zero for a system that is not centred.
func (m *Model) FixedPoint() []float64 { return m.span.point(m.centre) }

// Period returns the period of the chain as it is sampled.
func (m *Model) Period() int { return m.chain.Period }

// Size returns the number of nodes that can be reached and the dimension of the span that θ moves in.
func (m *Model) Size() (nodes, width int) { return m.given.Nodes(), m.steps.width }

// Sampled returns the system whose moments m computes, for a simulation to run: the
// part that can be reached, or under IID sampling one node with a loop for each edge.
func (m *Model) Sampled() *markov.System {
	s := *m.sample(m.given)
	s.X0 = m.span.start(&s)
	return &s
}

// Stability is how fast a system forgets its start. A gap is 1 minus a spectral radius.
type Stability struct {
	MeanGap, SecondMomentGap float64
	MixingRate               float64 // the chain's second largest eigenvalue modulus; NaN if too many crowd it
}

// Stable reports whether the second moment converges from every start.
func (s Stability) Stable() bool { return s.SecondMomentGap > 0 }

// Stability returns both gaps and the mixing rate.
func (m *Model) Stability(ctx context.Context) (s Stability, err error) {
	if s.SecondMomentGap, err = m.gap(ctx, 2); err != nil {
		return s, err
	}
	if s.MeanGap, err = m.gap(ctx, 1); err != nil {
		return s, err
	}
	s.MixingRate, err = m.mixingRate(ctx)
	return s, err
}

func (m *Model) mixingRate(ctx context.Context) (float64, error) {
	if m.chain.Period > 1 || m.chain.Closed > 1 {
		return 1, nil
	}
	decay, err := m.chainDecay(ctx)
	if err == nil && math.IsNaN(*m.decay) {
		return math.NaN(), nil
	}
	return decay, err
}

// chainDecay returns the chain's largest eigenvalue modulus inside the unit circle. Nothing
// else hangs on its value, so if it cannot be resolved it is taken as 1, the worst case.
func (m *Model) chainDecay(ctx context.Context) (float64, error) {
	if m.decay == nil {
		m.report("mixing rate", 0)
		decay, err := m.chain.Decay(ctx)
		if errors.Is(err, ErrNoConvergence) {
			decay = math.NaN()
		} else if err != nil {
			return 0, err
		}
		m.decay = &decay
	}
	if math.IsNaN(*m.decay) {
		return 1, nil
	}
	return *m.decay, nil
}

// gap returns 1 − ρ(T) for the map of the given order.
func (m *Model) gap(ctx context.Context, order int) (float64, error) {
	if gap, ok := m.gaps[order]; ok {
		return gap, nil
	}
	op := m.operator(shape{order: order})
	stage, iterative := "mean radius", op.meanGap
	if order == 2 {
		stage, iterative = "second-moment radius", op.secondMomentGap
	}
	m.report(stage, 0)
	gap, err := choose(ctx, op, denseOrder, op.denseGap, iterative)
	if err != nil {
		return 0, fmt.Errorf("the %s: %w", stage, err)
	}
	if resolution := m.steps.resolution(); gap > -resolution && gap < resolution {
		gap = 0
	}
	m.gaps[order] = min(gap, 1)
	return m.gaps[order], nil
}

// choose runs the algorithm that suits the size of op.
func choose[T any](ctx context.Context, op *operator, denseUpTo int, direct, iterative func(context.Context) (T, error)) (T, error) {
	order, route := op.nodes*op.width, op.model.settings.route
	if route == alwaysDense || route == bySize && order <= denseUpTo {
		return direct(ctx)
	}
	result, err := iterative(ctx)
	if op.hasFallback() && errors.Is(err, ErrNoConvergence) {
		return direct(ctx)
	}
	return result, err
}

// hasFallback reports whether the dense route takes over if an iteration fails.
func (op *operator) hasFallback() bool {
	return op.model.settings.route == bySize && op.nodes*op.width <= mostDenseOrder
}

// report says what share of a stage is done, or 0 if that is not known.
func (m *Model) report(stage string, share float64) {
	m.stage, m.share, m.ticks = stage, share, 0
	m.tick()
}

// tick counts an application of D. Where the share is not known, it is guessed from the count.
func (m *Model) tick() {
	const usualTicks = 30
	if m.ticks++; m.settings.Observe != nil {
		m.settings.Observe(m.stage, cmp.Or(m.share, m.ticks/(m.ticks+usualTicks)))
	}
}
