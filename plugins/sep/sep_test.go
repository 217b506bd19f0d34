package sep

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	it "github.com/lurie-toolbox/lurie/plugins/internal/inverse/inversetest"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/sdktest"
)

const truthWeight0, truthWeight1, truthGamma = 1, -0.7, 0.8

// softPolicy is the soft-optimal policy at temperature 1, by value iteration.
func softPolicy(m *input.MDP, weights []float64, gamma float64) (logPolicy []float64) {
	values, K := make([]float64, m.States), len(weights)
	for range 400 {
		logPolicy = make([]float64, m.States*m.Actions)
		for _, e := range m.Edges {
			pair := e.State*m.Actions + e.Action
			logPolicy[pair] += e.Probability * (e.Reward + floats.Dot(weights, m.Features.Data[pair*K:(pair+1)*K]) + gamma*values[e.Next])
		}
		for s := range values {
			row := logPolicy[s*m.Actions : (s+1)*m.Actions]
			values[s] = floats.LogSumExp(row)
			floats.AddConst(-values[s], row)
		}
	}
	return logPolicy
}

// generate returns an MDP, and rows of state, action and next state from its soft-optimal policy.
func generate(rows int) (*input.MDP, []float64) {
	random := rand.New(rand.NewPCG(4, 4))
	m := it.RandomMDP(random, 8, 2, truthGamma)
	m.Features = input.Array{Shape: []int{8, 2, 2}, Data: it.Gaussian(random, 16, 2, 1).RawMatrix().Data}
	logPolicy := softPolicy(m, []float64{truthWeight0, truthWeight1}, truthGamma)
	var data []float64
	for range rows {
		pair := 2 * random.IntN(m.States)
		if random.Float64() > math.Exp(logPolicy[pair]) {
			pair++
		}
		e := m.Edges[2*pair]
		if random.Float64() > e.Probability {
			e = m.Edges[2*pair+1]
		}
		data = append(data, float64(e.State), float64(e.Action), float64(e.Next))
	}
	return m, data
}

func demos(rows []float64) sdk.Arg { return it.Table("demos", "state,action,next_state", rows) }

func TestPlugin(t *testing.T) {
	m, rows := generate(50)
	sdktest.Run(t, Plugin, it.MDP(m), demos(rows), it.Table("data", "state,replaced,increment", rows))
}

func TestEverySolverMaximisesTheLikelihood(t *testing.T) {
	m, rows := generate(500)
	likelihood := func(weights ...float64) (sum float64) {
		logPolicy := softPolicy(m, weights, m.Gamma)
		for row := range slices.Chunk(rows, 3) {
			sum += logPolicy[int(2*row[0]+row[1])]
		}
		return sum
	}
	for _, solver := range []lagrangian.Solver{lagrangian.CGA, lagrangian.Implicit, lagrangian.SQP, lagrangian.Unrolled} {
		r := it.Solve(t, Method, lagrangian.Settings{Solver: solver}, it.MDP(m), demos(rows))
		a, b := r.Theta.Get("weights")[0], r.Theta.Get("weights")[1]
		it.Near(t, "likelihood", r.Report.Get("log_likelihood"), 1e-8, likelihood(a, b))
		const h = 1e-4
		it.Near(t, "slopes", []float64{(likelihood(a+h, b) - likelihood(a-h, b)) / h, (likelihood(a, b+h) - likelihood(a, b-h)) / h}, 1e-4, 0, 0)
	}
}

func TestRecoversRewardsDiscountAndTransitions(t *testing.T) {
	truth, rows := generate(200_000)
	// The file knows the expected rewards, and has the wrong discount and dynamics.
	guess := *truth
	guess.Gamma, guess.Edges = 0.3, nil
	for pair := range slices.Chunk(truth.Edges, 2) {
		reward := pair[0].Probability*pair[0].Reward + pair[1].Probability*pair[1].Reward
		guess.Edges = append(guess.Edges, input.Edge{State: pair[0].State, Action: pair[0].Action, Probability: 1, Reward: reward})
	}
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(&guess), demos(rows), sdk.Args("estimate=rewards,discount,transitions")[0])
	check := func(name string, k int, want float64) {
		got, deviation := r.Theta.Get(name)[k], r.StandardErrors.Get(name)[k]
		if !(math.Abs(got-want) < 4*deviation && deviation < 0.05) {
			t.Errorf("%s[%d] = %v ± %v, want %v", name, k, got, deviation, want)
		}
	}
	check("weights", 0, truthWeight0)
	check("weights", 1, truthWeight1)
	check("discount", 0, truthGamma)
	edges := slices.Collect(slices.Chunk(r.Report.Get("edges"), 4))
	for _, e := range truth.Edges {
		check("transitions", slices.IndexFunc(edges, func(row []float64) bool {
			return slices.Equal(row[:3], []float64{float64(e.State), float64(e.Action), float64(e.Next)})
		}), e.Probability)
	}
}

func TestUnitsOfFeaturesDoNotMatter(t *testing.T) {
	m, rows := generate(500)
	plain := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), demos(rows))
	units := []float64{1e-14, 1e14}
	for row := range slices.Chunk(m.Features.Data, 2) {
		floats.Mul(row, units)
	}
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), demos(rows))
	it.Near(t, "weights", floats.MulTo(make([]float64, 2), units, r.Theta.Get("weights")), 1e-6, plain.Theta.Get("weights")...)
	it.Near(t, "errors", floats.MulTo(make([]float64, 2), units, r.StandardErrors.Get("weights")), 1e-6, plain.StandardErrors.Get("weights")...)
}

func TestConstantFeatureHasNoStandardError(t *testing.T) {
	m, rows := generate(500)
	for row := range slices.Chunk(m.Features.Data, 2) {
		row[1] = 1
	}
	if got := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), demos(rows)).StandardErrors.Get("weights"); got != nil {
		t.Errorf("standard errors = %v", got)
	}
}

// With two states and no discount, the model is a logit that fits both frequencies:
// the odds of replacing are e^−RC = 1/4 in state 0, and e^(0.001c − RC) = 1/2 in state 1.
func TestMyopicBusIsALogit(t *testing.T) {
	rows := slices.Concat(slices.Repeat([]float64{0, 0, 1}, 4), []float64{0, 1, 0, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 1, math.NaN()})
	args := append(sdk.Args("beta=0", "states=2"), it.Table("data", "state,replaced,increment", rows))
	r := it.Solve(t, Bus, lagrangian.Settings{Tolerance: 1e-12}, args...)
	it.Near(t, "costs", slices.Concat(r.Theta.Get("replacement"), r.Theta.Get("maintenance")), 1e-6, math.Log(4), 1000*math.Ln2)
	it.Near(t, "increments", r.Report.Get("increment_probabilities"), 1e-15, 0.25, 0.75)
}

func TestBadData(t *testing.T) {
	m, _ := generate(0)
	it.Refused(t, Method, `line 3, column "action"`, it.MDP(m), demos([]float64{0, 0, 0, 1, 2, 0}))
	it.Refused(t, Method, "no data rows", it.MDP(m), demos(nil))
	it.Refused(t, Method, "next_state", it.MDP(m), it.Table("demos", "state,action", []float64{0, 0}), sdk.Args("estimate=transitions")[0])
	m.Features = input.Array{}
	it.Refused(t, Method, "features", it.MDP(m), demos([]float64{0, 0, 0}))
}

// fork lets state 0 stay, or move to state 1. That offers one way back, and has the feature 1.
func fork(gamma float64) *input.MDP {
	return &input.MDP{
		File: "mdp.json", Gamma: gamma, States: 2, Actions: 2, Start: []float64{1, 0}, Terminal: make([]bool, 2),
		Edges:    []input.Edge{{Probability: 1}, {Action: 1, Next: 1, Probability: 1}, {State: 1, Probability: 1}},
		Features: input.Array{Shape: []int{2, 1}, Data: []float64{0, 1}},
	}
}

// If both choices are as common, then V_1 = V_0 = ln 2/(1 − γ), and V_1 = w + γV_0 gives w = ln 2.
func TestActionThatIsNotOffered(t *testing.T) {
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(fork(0.9)), demos([]float64{0, 0, 0, 0, 1, 1, 1, 0, 0}))
	it.Near(t, "weight", r.Theta.Get("weights"), 1e-6, math.Ln2)
	it.Near(t, "policy", r.Report.Get("policy"), 1e-6, 0.5, 0.5, 1, 0)
	it.Refused(t, Method, "state 1 does not offer action 1", it.MDP(fork(0.9)), demos([]float64{0, 0, 0, 1, 1, 0}))
	it.Refused(t, Method, "gamma must be", it.MDP(fork(1)), demos([]float64{0, 0, 0}))
}

// No discount is patient enough to explain these choices. Absolute values would diverge on the way to 1.
func TestDiscountMayEndAtOne(t *testing.T) {
	m := fork(0.5)
	m.Edges[2].Reward = 2
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), demos([]float64{0, 1, 1}), sdk.Args("estimate=discount")[0])
	it.Near(t, "discount", r.Theta.Get("discount"), 1e-6, 1)
	if r.StandardErrors.Get("discount") != nil || !slices.Equal(r.Runaway, []string{"discount"}) {
		t.Errorf("on the boundary there are the errors %v, and %v run away", r.StandardErrors, r.Runaway)
	}
	// At γ = 1, the odds d of moving solve d(1 + d) = e².
	odds := (math.Sqrt(1+4*math.Exp(2)) - 1) / 2
	it.Near(t, "log-likelihood", []float64{r.Objective}, 1e-7, math.Log(odds/(1+odds)))
}

// stop lets state 0 end the episode or go on, which has the feature 1.
func stop(gamma float64) *input.MDP {
	return &input.MDP{
		File: "mdp.json", Gamma: gamma, States: 2, Actions: 2, Start: []float64{1, 0}, Terminal: []bool{false, true},
		Edges:    []input.Edge{{Next: 1, Probability: 1}, {Action: 1, Probability: 1}},
		Features: input.Array{Shape: []int{2, 2, 1}, Data: []float64{0, 1, 5, 5}},
	}
}

// Both actions are as common, so V_0 = ln 2, and going on must be worth as much as stopping: w + γ ln 2 = 0.
func TestTerminalStateIsWorthNothing(t *testing.T) {
	rows := demos([]float64{0, 1, 0, 0, 0, 1, 1, math.NaN(), math.NaN()})
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(stop(0.9)), rows)
	it.Near(t, "weight", r.Theta.Get("weights"), 1e-6, -0.9*math.Ln2)
	it.Near(t, "policy", r.Report.Get("policy"), 1e-6, 0.5, 0.5, 0, 0)
	it.Near(t, "likelihood", r.Report.Get("log_likelihood"), 1e-9, -2*math.Ln2)

	// Undiscounted, going on for ever has no value. If it ends half the time, w + (ln 2)/2 = 0.
	m := stop(1)
	it.Refused(t, Method, "from state 0 some policy never reaches", it.MDP(m), rows)
	m.Edges = append(m.Edges[:1], input.Edge{Action: 1, Probability: 0.5}, input.Edge{Action: 1, Next: 1, Probability: 0.5})
	it.Near(t, "weight", it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), rows).Theta.Get("weights"), 1e-6, -math.Ln2/2)
}

// With two steps, going on has the log-odds w at the last, and w + ln(1 + eʷ) at the first. At w = 0 those are 1:1 and 2:1.
func TestHorizon(t *testing.T) {
	rows := it.Table("demos", "step,state,action", []float64{0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1})
	m := stop(1)
	m.Edges[1].Reward = 3
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), rows, sdk.Args("horizon=2")[0])
	it.Near(t, "weight", r.Theta.Get("weights"), 1e-6, -3)
	it.Near(t, "policy", r.Report.Get("policy"), 1e-6, 1.0/3, 2.0/3, 0, 0, 0.5, 0.5, 0, 0)
	it.Refused(t, Method, `line 5, column "step"`, it.MDP(m), rows, sdk.Args("horizon=1")[0])
}

// One choice to go on, with no future, has the likelihood p = 1/(1 + e⁻ʷ). Under the prior, 1 − p = w/σ².
func TestPriorGivesAMaximum(t *testing.T) {
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(stop(0)), demos([]float64{0, 1, 0}), sdk.Args("prior=2")[0])
	w := r.Theta.Get("weights")[0]
	miss := 1 / (1 + math.Exp(w))
	it.Near(t, "slope", []float64{miss}, 1e-7, w/4)
	it.Near(t, "likelihood", r.Report.Get("log_likelihood"), 1e-12, math.Log(1-miss))
	it.Near(t, "error", r.StandardErrors.Get("weights"), 1e-9, 1/math.Sqrt(miss*miss+0.25))
}

// One state is always left by the same action, and a direction that mixes the features sees only that.
func TestSeparatedChoicesHaveNoMaximum(t *testing.T) {
	for _, count := range []int{30, 3000, 100_000} {
		m, rows := generate(count)
		m.Features.Shape, m.Features.Data = []int{8, 2, 3}, nil
		random := rand.New(rand.NewPCG(5, 5))
		for pair := range 16 {
			x := random.NormFloat64()
			m.Features.Data = append(m.Features.Data, x, x, random.NormFloat64())
			if pair == 0 {
				m.Features.Data[1]--
			}
		}
		it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), demos(append(rows, 0, 0, 0, 0, 1, 0)))
		m.Gamma = 0
		for row := range slices.Chunk(rows, 3) {
			if row[0] == 0 {
				row[1] = 1
			}
		}
		description, err := Method.Describe(it.MDP(m), demos(append(rows, 0, 1, 0)))
		if err != nil {
			t.Fatal(err)
		}
		for _, solver := range []lagrangian.Solver{lagrangian.CGA, lagrangian.SQP, lagrangian.Unrolled} {
			if r, err := lagrangian.Solve(t.Context(), description.Constrained, lagrangian.Settings{Solver: solver}); err != nil || r.Status != lagrangian.NoMaximum {
				t.Errorf("%d rows, %s: %v at %v, %v", count, solver, r.Status, r.Theta, err)
			}
		}
	}
}

// With a discount, the weights that fit one state's choices lie on a curve. Where the fit is perfect it is a ridge of
// equal maxima. But if a second state has one choice only, no finite weights reach the likelihood of the first alone.
func TestRidgesThatBend(t *testing.T) {
	perfect, verdicts := 2*math.Log(2.0/3)+math.Log(1.0/3), map[lagrangian.Status]int{}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 6))
		m := it.RandomMDP(random, 4, 2, 0.9)
		m.Features = input.Array{Shape: []int{4, 2, 3}, Data: it.Gaussian(random, 8, 3, 1).RawMatrix().Data}
		mixed := []float64{0, 0, 0, 0, 0, 0, 0, 1, 0}
		for want, rows := range map[lagrangian.Status][]float64{lagrangian.Converged: mixed, lagrangian.NoMaximum: append(mixed, 1, 0, 0)} {
			description, err := Method.Describe(it.MDP(m), demos(rows))
			if err != nil {
				t.Fatal(err)
			}
			r, err := lagrangian.Solve(t.Context(), description.Constrained, lagrangian.Settings{})
			if err != nil {
				t.Fatal(err)
			}
			if r.Objective > perfect-1e-6 {
				if verdicts[want]++; r.Status != want {
					t.Errorf("seed %d: %v at %v, want %v", seed, r.Status, r.Theta, want)
				}
			}
		}
	}
	if verdicts[lagrangian.Converged] < 50 || verdicts[lagrangian.NoMaximum] < 50 {
		t.Errorf("too few fits were perfect: %v", verdicts)
	}
}
