package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/sdk/jump"
)

func allRoutes(t *testing.T, test func(t *testing.T, settings Settings)) {
	t.Run("dense", func(t *testing.T) { test(t, Settings{only: squaring}) })
	t.Run("sparse", func(t *testing.T) { test(t, Settings{only: elimination}) })
	t.Run("iterative", func(t *testing.T) { test(t, Settings{only: iteration}) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scalarModes returns the system x⁺ = h[i] x + g, from x = 1 in mode 0.
func scalarModes(rows [][]float64, g float64, h ...float64) *markov.System {
	b, start := jump.NewBuilder(), make([]float64, len(h))
	var modes []jump.Mode
	for i, row := range rows {
		modes = append(modes, jump.Mode{Delta: []float64{h[i] - 1}, G: []float64{g}, Next: row})
	}
	start[0] = 1
	b.Switch([]float64{1}, start, modes)
	return must(b.Build())
}

// learner returns TD with weight decay.
func learner(mdp *input.MDP, alpha, decay float64) *markov.System {
	b := jump.NewBuilder()
	b.Add(jump.Theta, -alpha*decay, jump.Theta)
	must(0, b.Learn(mdp, func(s *jump.Sample) { s.Add(jump.Theta, alpha*s.Rho, s.Error(jump.Theta, jump.Theta), jump.Phi) }))
	return must(b.Build())
}

// coin is one state with gamma 1/2 and a reward of 0 or 2. TD's error e follows e⁺ = (1 − alpha/2) e ± alpha from −2.
func coin() *input.MDP {
	return &input.MDP{
		Gamma: 0.5, States: 1, Actions: 1, Start: []float64{1}, Terminal: []bool{false}, Policy: []float64{1}, Behavior: []float64{1},
		Edges: []input.Edge{{Probability: 0.5}, {Probability: 0.5, Reward: 2}},
	}
}

func coinMSE(alpha, k float64) float64 {
	gap := alpha - alpha*alpha/4
	left := k * math.Log1p(-gap)
	return 4*math.Exp(left) - alpha*alpha/gap*math.Expm1(left)
}

func TestClosedFormAtAnyScale(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		for _, alpha := range []float64{0.5, 1e-4, 1e-12} {
			steps := []int64{3, 1e15, int64(1 / alpha), int64(25 / alpha), int64(40 / alpha)}
			_, a := solve(t, learner(coin(), alpha, 0), settings, steps)
			near(t, "mean gap", a.MeanGap, alpha/2, 1e-9, 0)
			near(t, "steady mse", a.steady.MSE, coinMSE(alpha, math.Inf(1)), 1e-9, 0)
			near(t, "value error", a.steady.ValueError, a.steady.MSE, 1e-9, 0)
			for _, p := range a.points {
				near(t, fmt.Sprint("alpha ", alpha, ", mse at ", p.K), p.MSE, coinMSE(alpha, float64(p.K)), 1e-8, 0)
			}
		}
	})
}

func TestDeepFallsAndSteepRisesKeepTheirDigits(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		for _, h := range []float64{0.5, 0.9999, 1.0001, 3} {
			far := 2 * int64(150/math.Abs(math.Log(h))) // where x² is e^±600
			_, a := solve(t, scalarModes([][]float64{{0, 1}, {1, 0}}, 0, h*h, 1), settings, []int64{far, 1e15})
			near(t, fmt.Sprint("mse for ", h), a.points[0].MSE, math.Pow(h*h, float64(far)), 1e-6, 0)
			near(t, fmt.Sprint("mean for ", h), a.points[0].Mean[0], math.Pow(h, float64(far)), 1e-6, 1e-8*math.Sqrt(a.points[0].MSE))
			if last := a.points[1].MSE; h < 1 && last != 0 || h > 1 && last <= math.MaxFloat64 {
				t.Errorf("mse for %g at the last step = %g", h, last)
			}
		}
	})
}

func TestMeanConvergesUnderASecondMomentThatOverflows(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		_, a := solve(t, scalarModes([][]float64{{0.5, 0.5}, {0.5, 0.5}}, 1, 3, -2), settings, []int64{1e9})
		near(t, "mean", a.points[0].Mean[0], 2, 1e-8, 0)
		near(t, "second-moment gap", a.SecondMomentGap, 1-6.5, 1e-8, 0)
	})
}

func TestAPeriodicChainKeepsItsPhase(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		// x is 1 after mode 0, then 1/2 + 1, then 2 × 3/2 + 1.
		_, a := solve(t, scalarModes([][]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}, 1, 0, 0.5, 2), settings, []int64{1e15, 1e15 - 1, 1e15 - 2})
		for i, want := range []float64{1, 16, 2.25} {
			near(t, "mse", a.points[i].MSE, want, 1e-9, 0)
		}
		near(t, "steady mse", a.steady.MSE, (1+16+2.25)/3, 1e-9, 0)
	})
}

func TestAnUnstableModeThatIsHardlyVisitedIsFound(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		rows := [][]float64{{1 - 1e-12, 1e-12, 0}, {0, 0.5, 0.5}, {0, 0, 1}}
		_, a := solve(t, scalarModes(rows, 0, 0.999, 1.42, 0.9999), settings, []int64{1})
		near(t, "second-moment gap", a.SecondMomentGap, 1-0.5*1.42*1.42, 1e-6, 0)
	})
}

func TestWeightDecayMovesTheFixedPoint(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		s := learner(newDraw(3).mdp(3, 2), 0.2, 0.3)
		m, a := solve(t, s, settings, []int64{40})
		k := newKronecker(s, m.field.Centre)
		must(0, k.settle())
		nearMoments(t, "steady", k, a.steady.MSE, a.steady.Bias, a.steady.Covariance)
	})
}

// A repeated feature, with both copies divided by √2, changes no value and so no error.
func TestDependentFeaturesRunInTheirSpan(t *testing.T) {
	mdp := newDraw(1).mdp(5, 2)
	_, want := solve(t, learner(mdp, 0.05, 0), Settings{}, []int64{100})
	var doubled []float64
	for row := range slices.Chunk(slices.Concat(mdp.Features.Data, mdp.Theta0), 2) {
		doubled = append(doubled, row[0], row[1]/math.Sqrt2, row[1]/math.Sqrt2)
	}
	mdp.Features, mdp.Theta0 = input.Array{Shape: []int{5, 3}, Data: doubled[:15]}, doubled[15:]
	mdp.Aux0 = nil
	mdp.Theta0[1], mdp.Theta0[2] = mdp.Theta0[1]+7, mdp.Theta0[2]-7
	_, got := solve(t, learner(mdp, 0.05, 0), Settings{}, []int64{100})
	near(t, "gap", got.SecondMomentGap, want.SecondMomentGap, 1e-9, 0)
	near(t, "mse", got.points[0].MSE, want.points[0].MSE, 1e-9, 0)
	near(t, "value error", got.steady.ValueError, want.steady.ValueError, 1e-9, 0)
	near(t, "the part outside", got.points[0].Mean[1]-got.points[0].Mean[2], 14, 1e-9, 0)
}

// largeLearner is long enough for sketches, parallel pieces and the iterative mixing rate.
func largeLearner() *markov.System {
	const states, features = 400, 10
	d := newDraw(5)
	mdp := d.mdp(states, features)
	mdp.Gamma, mdp.Edges, mdp.Behavior, mdp.Terminal = 0.9, nil, mdp.Policy, make([]bool, states)
	for pair := range states * mdp.Actions {
		for next, p := range d.law(states, (pair/mdp.Actions+1)%states, d.IntN(states), d.IntN(states), d.IntN(states)) {
			if p > 0 {
				mdp.Edges = append(mdp.Edges, input.Edge{State: pair / mdp.Actions, Action: pair % mdp.Actions, Next: next, Probability: p, Reward: d.Float64()})
			}
		}
	}
	return learner(mdp, 0.2, 0)
}

func TestALargeSystemAgreesWithPlainSteps(t *testing.T) {
	const last = 2000
	m, a := solve(t, largeLearner(), Settings{}, []int64{17, 250})
	op := m.operator(shape{order: 2, lifted: true})
	op.unit = 1
	x, next, mse := op.start(), op.space.Get(), make([]float64, last+1)
	for k := range mse {
		mse[k] = m.mse(x)
		op.apply(next, x, 1)
		x, next = next, x
	}
	near(t, "mse at 17", a.points[0].MSE, mse[17], 1e-8, 0)
	near(t, "mse at 250", a.points[1].MSE, mse[250], 1e-8, 0)
	near(t, "steady mse", a.steady.MSE, mse[last], 1e-8, 0)
}

func TestResultsDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	_, one := solve(t, largeLearner(), Settings{}, []int64{100})
	runtime.GOMAXPROCS(5)
	_, five := solve(t, largeLearner(), Settings{}, []int64{100})
	if diff := cmp.Diff(one, five, cmp.AllowUnexported(findings{})); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	endless := coin()
	endless.Gamma = 1
	for want, s := range map[string]*markov.System{
		"singular":  learner(endless, 0.1, 0),
		"of memory": largeLearner(),
		"rescale":   learner(coin(), 1e200, 0),
	} {
		_, err := New(t.Context(), s, Settings{Memory: 1e6})
		if _, refused := errors.AsType[*Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that says %q", err, want)
		}
	}
}

func TestCancellingStopsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := must(New(ctx, largeLearner(), Settings{Observe: func(string, float64) { cancel() }}))
	if _, err := m.Stability(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTuningMeetsTheClosedForm(t *testing.T) {
	const horizon = 50
	allRoutes(t, func(t *testing.T, settings Settings) {
		family := func(_ context.Context, alpha float64) (*markov.System, error) { return learner(coin(), alpha, 0), nil }
		tuner := must(NewTuner(t.Context(), family, settings))
		limit := must(tuner.MaxStable(t.Context()))
		near(t, "limit", limit, 4, 1e-7, 0)
		alpha, mse, err := tuner.Best(t.Context(), horizon, limit)
		near(t, "mse", must(mse, err), coinMSE(alpha, horizon), 1e-8, 0)
		if mse > min(coinMSE(alpha*1.001, horizon), coinMSE(alpha/1.001, horizon)) {
			t.Errorf("alpha %g is not the best", alpha)
		}
	})
}

func TestTheStableLimitIsWhereTheGapChangesSign(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, d draw) {
		mdp := d.mdp(3+d.IntN(4), 2)
		family := func(_ context.Context, alpha float64) (*markov.System, error) { return learner(mdp, alpha, 0), nil }
		tuner, err := NewTuner(t.Context(), family, Settings{only: iteration})
		if err != nil {
			t.Fatal(err)
		}
		limit := must(tuner.MaxStable(t.Context()))
		for alpha, want := range map[float64]bool{max(limit*(1-1e-6), 1e-8): limit > 0, max(limit*(1+1e-6), 2e-8): false} {
			if _, a := solve(t, learner(mdp, alpha, 0), Settings{only: squaring}, nil); a.Stable() != want {
				t.Errorf("the limit is %g, but the gap at %g is %g", limit, alpha, a.SecondMomentGap)
			}
		}
	})
}

// The last mode is first reached with a chance of 1e-40, and then outgrows all the rest.
func TestARemoteUnstableModeKeepsItsDigits(t *testing.T) {
	const modes, chance = 11, 1e-4
	rows, h := make([][]float64, modes), slices.Repeat([]float64{1}, modes)
	for i := range rows {
		rows[i] = make([]float64, modes)
		rows[i][i], rows[i][(i+1)%modes] = 1-chance, chance
	}
	h[modes-1] = 1.01
	s := scalarModes(rows, 0, h...)
	k := newKronecker(s, []float64{0})
	for range 6000 {
		k.step()
	}
	allRoutes(t, func(t *testing.T, settings Settings) {
		_, a := solve(t, s, settings, []int64{6000})
		nearMoments(t, "step 6000", k, a.points[0].MSE, a.points[0].Mean, nil)
	})
}

func TestUnitsDoNotMatter(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		turn := func(unit float64) findings {
			b, coin := jump.NewBuilder(), []float64{0.7, 0.3}
			b.Switch([]float64{1, 0}, coin, []jump.Mode{
				{Delta: []float64{-0.4, 0.8 / unit, -0.8 * unit, -0.4}, G: []float64{1, 0}, Next: coin},
				{Delta: []float64{-1, 0.99 / unit, 0.99 * unit, -1}, G: []float64{0, unit}, Next: []float64{0.5, 0.5}},
			})
			_, a := solve(t, must(b.Build()), settings, []int64{50})
			return a
		}
		got, want := turn(1e7), turn(1)
		near(t, "gap", got.SecondMomentGap, want.SecondMomentGap, 1e-8, 0)
		near(t, "variance", got.points[0].Covariance[0][0], want.points[0].Covariance[0][0], 1e-8, 0)
		near(t, "steady variance", got.steady.Covariance[1][1], 1e14*want.steady.Covariance[1][1], 1e-8, 0)
	})
}

// Modes in a row, each stayed in with chance 1/2, repeat one eigenvalue. With six, a rounding of 1e-16 would move it by 1e-3.
func TestARepeatedEigenvalueIsFound(t *testing.T) {
	for _, modes := range []int{7, 50, 250} {
		rows, h := make([][]float64, modes), slices.Repeat([]float64{1.4}, modes)
		for i := range rows {
			rows[i] = make([]float64, modes)
			rows[i][i] += 0.5
			rows[i][min(i+1, modes-1)] += 0.5
		}
		h[modes-1] = 0.1
		m := must(New(t.Context(), scalarModes(rows, 0, h...), Settings{}))
		near(t, fmt.Sprint("gap of ", modes), must(m.Gap(t.Context())), 1-0.5*1.4*1.4, 1e-5, 0)
		near(t, fmt.Sprint("eliminated gap of ", modes), must(m.operator(shape{order: 2}).gapAtAnyCost(t.Context())), 1-0.5*1.4*1.4, 1e-5, 0)
	}
}

// At this step θ − w is unstable, but it starts at zero and stays there.
func TestDoubleTDFromEqualStartsIsTD(t *testing.T) {
	b := textbook{method: "dtd", mdp: newDraw(4).episodic(false, false), alpha: 1.2, n: 1, target: 1}
	b.mdp.Aux0 = b.mdp.Theta0
	_, got := solve(t, b.describe(), Settings{}, []int64{60})
	b.method = "td"
	_, want := solve(t, b.describe(), Settings{}, []int64{60})
	if near(t, "mse", got.points[0].MSE, want.points[0].MSE, 1e-9, 0); got.Stable() {
		t.Error("the test needs an unstable mode")
	}
}

// The start is an eigenvector of 0.9 but for rounding, which the other mode triples at each step.
func TestACurveThatIsOnlyRoundingIsWithheld(t *testing.T) {
	b := jump.NewBuilder()
	b.Switch([]float64{0.6, 0.8}, []float64{1}, []jump.Mode{{Delta: []float64{1.244, -1.008, -1.008, 0.656}, G: []float64{0, 0}, Next: []float64{1}}})
	_, a := solve(t, must(b.Build()), Settings{}, []int64{3, 25, 60})
	near(t, "mse", a.points[0].MSE, 0.81*0.81*0.81, 1e-9, 0)
	if !a.points[1].Unsure || !a.points[2].Unsure {
		t.Errorf("got %+v", a.points[1:])
	}
}

// Under x⁺ = (1 − α) x ± α with the signs in turn, |x| settles at α / (2 − α). A rounding of α at each of 1/α steps moves that by 1e-16.
func TestNoiseThatCancelsIsExactOrWithheld(t *testing.T) {
	allRoutes(t, func(t *testing.T, settings Settings) {
		for alpha, lost := range map[float64]bool{1e-3: false, 1e-7: false, 1e-12: true} {
			b := jump.NewBuilder()
			b.Switch([]float64{1}, []float64{1, 0}, []jump.Mode{
				{Delta: []float64{-alpha}, G: []float64{alpha}, Next: []float64{0, 1}},
				{Delta: []float64{-alpha}, G: []float64{-alpha}, Next: []float64{1, 0}},
			})
			_, a := solve(t, must(b.Build()), settings, []int64{int64(2 / alpha), int64(80 / alpha)})
			near(t, "early mean", a.points[0].Mean[0], math.Exp(-2), 2*alpha/math.Exp(-2)+1e-8, 0)
			if late, want := a.points[1], alpha*alpha/((2-alpha)*(2-alpha)); late.Unsure != lost || a.steady.Unsure != lost {
				t.Errorf("at %g the last point is %+v, and the limit %+v", alpha, late, a.steady)
			} else if !lost {
				near(t, "late mse", late.MSE, want, 1e-6, 0)
				near(t, "steady mse", a.steady.MSE, want, 1e-6, 0)
			}
		}
	})
}

func TestAnOverflowDoesNotSpoilTheNextCurve(t *testing.T) {
	m := must(New(t.Context(), scalarModes([][]float64{{1}}, 1, 3), Settings{}))
	for _, last := range []int64{700, 2} {
		err := m.stepwise(t.Context(), 2, []int64{2, last + 1}, func(i int, bar, _ []float64) {
			if i == 0 && m.mse(bar) != 13*13 {
				t.Errorf("on the way to %d, the mse at step 2 is %g", last, m.mse(bar))
			}
		})
		must(0, err)
	}
}

// walk returns TD with smooth features on a ring, where the next state is one up with the given chance and otherwise one down.
func walk(states int, up, alpha float64) *markov.System {
	const features = 5
	mdp := &input.MDP{
		Gamma: 0.9, States: states, Actions: 1, Start: make([]float64, states), Terminal: make([]bool, states),
		Policy: slices.Repeat([]float64{1}, states), Behavior: slices.Repeat([]float64{1}, states), Features: input.Array{Shape: []int{states, features}},
	}
	mdp.Start[0] = 1
	for s := range states {
		for j := range features {
			mdp.Features.Data = append(mdp.Features.Data, math.Cos(math.Pi*float64(j*s)/float64(states)))
		}
		mdp.Edges = append(mdp.Edges, input.Edge{State: s, Next: (s + 1) % states, Probability: up, Reward: float64(s % 3)},
			input.Edge{State: s, Next: (s + states - 1) % states, Probability: 1 - up})
	}
	return learner(mdp, alpha, 0)
}

// A fair walk has real eigenvalues. One that drifts has not, and there the series has to give up.
func TestSlowChainsAgreeWithPlainSteps(t *testing.T) {
	steps := []int64{0, 1, 2, 57, 600, 1501}
	for up, route := range map[float64]string{0.5: "Chebyshev", 0.9: "Krylov"} {
		m, a := solve(t, walk(601, up, 0.02), Settings{}, steps)
		if m.Routes["trajectory"] != route {
			t.Errorf("the route for a chance of %g is %s", up, m.Routes["trajectory"])
		}
		must(0, m.stepwise(t.Context(), 2, steps, func(i int, bar, _ []float64) {
			near(t, fmt.Sprint("mse at ", steps[i]), a.points[i].MSE, m.mse(bar), 1e-8, 0)
			nearAll(t, "mean", a.points[i].Mean, m.theta(m.mean(bar)), 1e-8)
		}))
	}
}

// table returns a learner with one weight for each state of an episodic MDP, in which each state leads to a few others.
func table(method string, n int, alpha float64) *markov.System {
	const states = 28
	d := newDraw(2)
	mdp := &input.MDP{
		Gamma: 0.9, States: states, Actions: 1, Start: d.law(states, 0, 5), Terminal: make([]bool, states),
		Policy: slices.Repeat([]float64{1}, states), Behavior: slices.Repeat([]float64{1}, states),
	}
	mdp.Terminal[states-1] = true
	for s := range states - 1 {
		for next, p := range d.law(states, s+1, max(0, s-d.IntN(3))) {
			if p > 0 {
				mdp.Edges = append(mdp.Edges, input.Edge{State: s, Next: next, Probability: p, Reward: d.NormFloat64()})
			}
		}
	}
	return textbook{method: method, mdp: mdp, alpha: alpha, beta: alpha, n: n, target: 1}.describe()
}

// Far past the largest stable step the solve fails, which leaves the curve.
func TestALargeTableAgreesWithElimination(t *testing.T) {
	for _, c := range []struct {
		method          string
		n               int
		alpha           float64
		decided, stable bool
	}{{"td", 1, 0.3, true, true}, {"td", 2, 0.2, true, true}, {"tdc", 1, 0.1, true, true}, {"td", 1, 1.12, true, false}, {"td", 1, 1.5, false, false}} {
		s := table(c.method, c.n, c.alpha)
		_, want := solve(t, s, Settings{}, []int64{300})
		m := must(New(t.Context(), s, Settings{only: iteration}))
		m.large = true
		got, err := m.Stability(t.Context())
		if !m.reducible(s) || (err == nil) != c.decided || m.HasLongRun() != c.decided || got.Stable() != c.stable || want.Stable() != c.stable {
			t.Errorf("%+v: got %+v and %v, want %+v", c, got, err, want.Stability)
			continue
		}
		near(t, "mse", must(m.Trajectory(t.Context(), []int64{300}))[0].MSE, want.points[0].MSE, 1e-8, 0)
		if c.stable {
			steady := must(m.Steady(t.Context()))
			nearAll(t, "covariance", slices.Concat(steady.Covariance...), slices.Concat(want.steady.Covariance...), 1e-9)
		}
	}
}

// twoRooms returns tabular TD on two sets of states, with a small chance of crossing from one to the other.
func twoRooms(crossing, alpha float64) *markov.System {
	const room = 10
	d := newDraw(1)
	mdp := &input.MDP{
		Gamma: 0.5, States: 2 * room, Actions: 1, Start: d.law(2*room, 0), Terminal: make([]bool, 2*room),
		Policy: slices.Repeat([]float64{1}, 2*room), Behavior: slices.Repeat([]float64{1}, 2*room),
	}
	for s := range 2 * room {
		first, other, chance := s/room*room, s/room*room+d.IntN(room), 0.5
		if s == first {
			other, chance = room-s, crossing
		}
		mdp.Edges = append(mdp.Edges, input.Edge{State: s, Next: first + (s+1)%room, Probability: 1 - chance, Reward: d.NormFloat64()},
			input.Edge{State: s, Next: other, Probability: chance, Reward: d.NormFloat64()})
	}
	return textbook{method: "td", mdp: mdp, alpha: alpha, n: 1, target: 1}.describe()
}

func TestATableOnAChainThatLagsItsWeightsIsRightOrUndecided(t *testing.T) {
	for _, crossing := range []float64{3e-7, 1e-7, 3e-8} {
		s := twoRooms(crossing, 0.05)
		_, want := solve(t, s, Settings{only: elimination}, nil)
		for _, large := range []bool{false, true} {
			m := must(New(t.Context(), s, Settings{only: iteration}))
			if m.large = large; !large {
				m.gaps[2], m.stable = want.SecondMomentGap, true // which iteration alone does not resolve
			}
			if steady, err := m.Steady(t.Context()); err == nil {
				near(t, "steady mse", steady.MSE, want.steady.MSE, 1e-5, 0)
			} else if !large || m.HasLongRun() {
				t.Errorf("at %g: %v", crossing, err)
			}
		}
	}
}

func TestTheGapKeepsItsDigitsAtTheEdgeOfStability(t *testing.T) {
	for _, states := range []int{7, 11} {
		family := func(_ context.Context, alpha float64) (*markov.System, error) { return walk(states, 0.9, alpha), nil }
		limit := must(must(NewTuner(t.Context(), family, Settings{only: squaring})).MaxStable(t.Context()))
		for _, alpha := range []float64{limit * (1 - 2e-7), limit * (1 + 2e-7)} {
			want := must(must(New(t.Context(), walk(states, 0.9, alpha), Settings{only: squaring})).Gap(t.Context()))
			m := must(New(t.Context(), walk(states, 0.9, alpha), Settings{only: iteration}))
			near(t, "gap", must(m.Gap(t.Context())), want, 1e-5, 0)
			near(t, "gap by powers", must(m.operator(shape{order: 2}).gapByPowers(t.Context(), 0, plainBudget)), want, 1e-5, 0)
		}
	}
}

// The walk seldom gets as far as the mode that multiplies by a million, but that is a large part of the mean square.
func TestARemoteModeWithALargeGainCounts(t *testing.T) {
	const nodes, remote, last = 400, 130, 400
	modes, start := make([]jump.Mode, nodes), make([]float64, nodes)
	for s := range modes {
		modes[s] = jump.Mode{Delta: []float64{-1e-3, 0, 0, -1e-3}, G: []float64{0, 0}, Next: make([]float64, nodes)}
		modes[s].Next[max(s-1, 0)], modes[s].Next[min(s+1, nodes-1)] = 0.5, 0.5
	}
	modes[remote].Delta, start[0] = []float64{-1, 1e6, 0, -1}, 1
	b := jump.NewBuilder()
	b.Switch([]float64{1, 1}, start, modes)
	m := must(New(t.Context(), must(b.Build()), Settings{}))
	got := must(m.Trajectory(t.Context(), []int64{last}))[0].MSE
	must(0, m.stepwise(t.Context(), 2, []int64{last}, func(_ int, bar, _ []float64) {
		near(t, "mse", got, m.mse(m.steps.restore(bar, 2)), 1e-8, 0)
	}))
}
