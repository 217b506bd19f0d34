package moments

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lurie-toolbox/lurie/core/meanfield"
)

// Each question has a list of routes. The first that applies is taken, and the next only if it
// reports that it did not converge. All the lists are in this file.

// Squaring a dense D is the fastest route up to the first of these orders, and for distant
// steps up to the second. Up to the third it takes some seconds.
const denseOrder, distantDenseOrder, mostDenseOrder = 200, 600, 1600

// Plain steps are cheapest up to the first of these numbers of multiply-adds, and on a table, where they cost
// less than keeping a basis, up to so many steps. The last is about half an hour.
const briefWork, tableSteps, mostPlainWork = 2e7, 5000, 2e13

// A polynomial in T errs by about 1e-12 of the whole at a node that holds far less, and a step from there magnifies that by
// the square of its gain. Past this gain only plain steps keep their digits.
const mostPolynomialGain = 100

// A family is a kind of algorithm, to which tests confine a model.
type family int

const (
	anyFamily family = iota
	squaring
	elimination // or iteration, where it does not apply
	iteration
)

// denseUpTo reports whether D may be formed as a dense matrix, by a route that suits orders up to a limit.
func (op *operator) denseUpTo(limit int) bool {
	only := op.model.settings.only
	return only == squaring || only == anyFamily && op.nodes*op.width <= limit
}

type route[T any] struct {
	name    string
	applies bool
	run     func(context.Context) (T, error)
}

func answer[T any](ctx context.Context, m *Model, question string, routes []route[T]) (result T, err error) {
	if question != "episodes" { // which report their own share
		m.report(question, 0)
	}
	for _, r := range routes {
		if r.applies {
			if result, err = r.run(ctx); !errors.Is(err, ErrNoConvergence) {
				m.Routes[question] = r.name
				return result, err
			}
		}
	}
	return result, fmt.Errorf("the %s: %w", question, err)
}

var errNoLongRun = meanfield.Refuse("stability is not analysed under a schedule, or past the limit of %d second moments for a table, which is about 500 states", largestTable)

// gap returns 1 − ρ(T) for the map of the given order. For order 2 it also sets m.stable, and on a large table it is NaN.
func (m *Model) gap(ctx context.Context, order int) (gap float64, err error) {
	if gap, known := m.gaps[order]; known {
		return gap, nil
	}
	if !m.longRun {
		return 0, errNoLongRun
	}
	if op := m.operator(shape{order: order}); order == 2 && m.large {
		// The radius would take a dozen solves, and one tells on which side of 1 it is.
		gap, err = m.stability(ctx, false)
		m.stable, gap, err = gap > 0, math.NaN(), m.giveUpLongRun(err)
	} else if order == 2 {
		gap, err = answer(ctx, m, "second-moment radius", []route[float64]{
			{"squaring", op.denseUpTo(denseOrder), op.denseGap},
			{"elimination", true, op.gapByElimination},
			{"Davidson", true, op.gapByDavidson},
			{"powers", true, op.wideGap},
			{"squaring", op.denseUpTo(mostDenseOrder), op.denseGap},
			{"GMRES", true, op.gapByBracket},
			{"elimination at any cost", m.settings.only != iteration, op.gapAtAnyCost},
		})
	} else if _, err = m.gap(ctx, 2); err == nil {
		gap, err = answer(ctx, m, "mean radius", []route[float64]{
			{"squaring", op.denseUpTo(denseOrder), op.denseGap},
			{"elimination", true, op.gapByElimination},
			{"powers", !m.large, op.wideGap},
			{"inversion", !m.large, op.meanGap},
			{"squaring", op.denseUpTo(mostDenseOrder), op.denseGap},
		})
	}
	if err != nil {
		return 0, err
	}
	if math.Abs(gap) < m.steps.resolution() {
		gap = 0
	}
	m.gaps[order], m.stable = min(gap, 1), m.stable || order == 2 && gap > 0
	return m.gaps[order], nil
}

// stability returns a number with the sign of the second moment's gap, from one solve where that
// will do. It passes through zero where the gap does. Only if patient does it go on to the radius when that solve fails.
func (m *Model) stability(ctx context.Context, patient bool) (float64, error) {
	op := m.operator(shape{order: 2})
	small := op.denseUpTo(denseOrder)
	if !small && op.factorsAt(0) != nil {
		op = m.operator(shape{order: 2, unsplit: true})
	}
	return answer(ctx, m, "stability", []route[float64]{
		{"one solve", !small, func(ctx context.Context) (float64, error) { return op.signedPole(ctx, 0, aids{}) }},
		{"radius", small || patient, m.Gap},
	})
}

// solveAtOne returns the solution of x = T x + source.
func (op *operator) solveAtOne(ctx context.Context, source []float64) ([]float64, error) {
	question := "steady state"
	if op.episode {
		question = "episodes"
	}
	direct := func(context.Context) ([]float64, error) { return op.denseFixedPoint(source) }
	return answer(ctx, op.model, question, []route[[]float64]{
		{"dense LU", op.denseUpTo(denseOrder) && (!op.episode || op.model.settings.only == squaring), direct},
		{"elimination", true, func(context.Context) ([]float64, error) { return op.factorsAt(0).solve(op, 0, source) }},
		{"GMRES", true, func(ctx context.Context) ([]float64, error) {
			r, err := op.resolvent(ctx, 0)
			if err != nil {
				return nil, err
			}
			return r.solve(ctx, source, solveTolerance)
		}},
		{"dense LU", op.denseUpTo(mostDenseOrder), direct},
	})
}

// propagate visits the lifted X̄ of an order at each of the targets, which increase.
func (m *Model) propagate(ctx context.Context, order int, targets []int64, visit visitor) error {
	asked := targets[len(targets)-1]
	op, last, limit := m.operator(shape{order: order, lifted: true}), m.beforeOverflow(order, asked), denseOrder
	if last >= shortestInverted {
		limit = distantDenseOrder
	}
	by := func(run func(context.Context, []int64, visitor) error) func(context.Context) (struct{}, error) {
		return func(ctx context.Context) (struct{}, error) { return struct{}{}, run(ctx, targets, visit) }
	}
	square := by(m.operator(shape{order: order, lifted: true, unsplit: last <= longestUnsplit}).denseEvolve)
	plain := by(func(ctx context.Context, targets []int64, visit visitor) error {
		return m.stepwise(ctx, order, targets, func(i int, bar, _ []float64) { visit(i, bar) })
	})
	unsplit := m.operator(shape{order: order, lifted: true, unsplit: true})
	work, short := float64(last)*op.work(), last == asked && m.settings.only != iteration
	steep := m.steps.gain() > mostPolynomialGain && last <= longestPolynomial && work <= mostPlainWork
	_, err := answer(ctx, m, "trajectory", []route[struct{}]{
		{"squaring", op.denseUpTo(limit), square},
		{"plain steps", short && (work <= briefWork || steep), plain},
		{"Chebyshev", order == 2 && m.stable && last <= longestPolynomial && math.IsInf(m.chain.Memory(), 0), by(unsplit.chebyshev)},
		{"plain steps", short && m.steps.sparse != nil && last <= tableSteps, plain},
		{"Krylov", !m.large, by(op.krylovEvolve)},
		{"squaring", op.denseUpTo(mostDenseOrder), square},
		{"plain steps", work <= mostPlainWork && last <= longestUnsplit, plain},
	})
	return err
}
