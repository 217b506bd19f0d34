package sdp_test

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/sdp"
)

// lyapunov is P ≻ 0, −(DᵀP + PD + DᵀPD) − γP ≻ 0 for x⁺ = (I + D)x. It is
// feasible exactly when γ < 1 − ρ², with ρ the spectral radius of I + D.
func lyapunov(d *mat.Dense) *sdp.Problem {
	n, _ := d.Dims()
	p := &sdp.Problem{Blocks: []sdp.Block{{Size: n}, {Size: n}}}
	for i := range n {
		for j := range i + 1 {
			basis := mat.NewDense(n, n, nil)
			basis.Set(i, j, 1)
			basis.Set(j, i, 1)
			var first, second mat.Dense
			first.Mul(basis, d)
			second.Mul(d.T(), &first)
			own := sdp.Entry{Unknown: p.Unknowns, Row: i, Col: j, Value: 1}
			p.Blocks[0].A, p.Blocks[1].B = append(p.Blocks[0].A, own), append(p.Blocks[1].B, own)
			for r := range n {
				for c := range r + 1 {
					value := -first.At(r, c) - first.At(c, r) - second.At(r, c)
					p.Blocks[1].A = append(p.Blocks[1].A, sdp.Entry{Unknown: p.Unknowns, Row: r, Col: c, Value: value})
				}
			}
			p.Unknowns++
		}
	}
	return p
}

// randomDrift returns D, of the given speed and with states in units up to
// 10^±spread, and the gap 1 − ρ² of I + D.
func randomDrift(t *testing.T, r *rand.Rand, n int, speed, spread float64) (*mat.Dense, float64) {
	t.Helper()
	d := mat.NewDense(n, n, nil)
	d.Apply(func(int, int, float64) float64 { return speed * r.NormFloat64() / float64(2*n) }, d)
	for i := range n {
		d.Set(i, i, d.At(i, i)-speed/2)
	}
	var eigen mat.Eigen
	if !eigen.Factorize(d, mat.EigenNone) {
		t.Fatal("no eigenvalues")
	}
	gap := math.Inf(1)
	for _, v := range eigen.Values(nil) {
		gap = min(gap, -2*real(v)-real(v)*real(v)-imag(v)*imag(v))
	}
	units := make([]float64, n)
	for i := range units {
		units[i] = math.Pow(10, spread*(2*r.Float64()-1))
	}
	d.Apply(func(i, j int, v float64) float64 { return v * units[i] / units[j] }, d)
	return d, gap
}

// holdsExactly tests a point in rational arithmetic.
func holdsExactly(p *sdp.Problem, at sdp.Point) bool {
	rat := func(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }
	x := make([]*big.Rat, len(at.X))
	for i, v := range at.X {
		if x[i] = rat(v); at.Tail != nil {
			x[i].Add(x[i], rat(at.Tail[i]))
		}
	}
	for _, block := range p.Blocks {
		n := block.Size
		s := make([]big.Rat, n*n)
		add := func(entries []sdp.Entry, weight float64) {
			for _, e := range entries {
				v := new(big.Rat).Mul(rat(e.Value), rat(weight))
				if e.Unknown != sdp.Constant {
					v.Mul(v, x[e.Unknown])
				}
				cell := &s[min(e.Row, e.Col)*n+max(e.Row, e.Col)]
				cell.Add(cell, v)
			}
		}
		add(block.A, 1)
		add(block.B, -at.Gamma)
		for k := range n {
			if s[k*n+k].Sign() <= 0 {
				return false
			}
			for i := k + 1; i < n; i++ {
				factor := new(big.Rat).Quo(&s[k*n+i], &s[k*n+k])
				for j := i; j < n; j++ {
					s[i*n+j].Sub(&s[i*n+j], new(big.Rat).Mul(factor, &s[k*n+j]))
				}
			}
		}
	}
	return true
}

func largest(t *testing.T, p *sdp.Problem, search sdp.Search) sdp.Result {
	t.Helper()
	result, err := sdp.Largest(t.Context(), p, search)
	if err != nil {
		t.Fatal(err)
	}
	for i, point := range result.Points {
		if !holdsExactly(p, point) {
			t.Errorf("point %d, at gamma %g, is not strictly feasible", i, point.Gamma)
		}
		if point.Gamma < search.Low || point.Gamma > search.High || i > 0 && point.Gamma >= result.Points[i-1].Gamma {
			t.Errorf("point %d has gamma %g, which is out of order or of range", i, point.Gamma)
		}
	}
	return result
}

func TestLargestFindsTheSpectralGapAtAnyScale(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 120 {
		speed, spread := math.Pow(10, -14*r.Float64()), float64(trial%3*3)
		d, gap := randomDrift(t, r, 1+trial%5, speed, spread)
		search := sdp.Search{Low: 1e-6 * speed, High: 1}
		if trial%2 == 0 {
			search.Low = -1000
		}
		result := largest(t, lyapunov(d), search)
		switch {
		case gap < search.Low:
			if result.Status != sdp.PrimalInfeasible || len(result.Points) > 0 {
				t.Errorf("trial %d: status %v for the gap %g", trial, result.Status, gap)
			}
		case result.Status != sdp.Optimal || math.Abs(result.Points[0].Gamma-gap) > 1e-5*math.Abs(gap):
			t.Errorf("trial %d: %v after %d steps with %v, want gamma %g", trial, result.Status, result.Iterations, result.Points[:min(1, len(result.Points))], gap)
		}
	}
}

func TestLargestStopsAtTheCeiling(t *testing.T) {
	d, gap := randomDrift(t, rand.New(rand.NewPCG(3, 4)), 3, 0.1, 0)
	result := largest(t, lyapunov(d), sdp.Search{High: gap / 2})
	if result.Status != sdp.Optimal || result.Points[0].Gamma < 0.49999*gap {
		t.Errorf("got %+v, want gamma %g", result, gap/2)
	}
}

func TestOneGammaIsDecidedOnBothSidesOfTheGap(t *testing.T) {
	d, gap := randomDrift(t, rand.New(rand.NewPCG(5, 6)), 4, 1e-9, 2)
	for share, want := range map[float64]sdp.Status{0: sdp.Optimal, 0.9999: sdp.Optimal, 1.0001: sdp.PrimalInfeasible, 5: sdp.PrimalInfeasible} {
		if result := largest(t, lyapunov(d), sdp.Search{Low: share * gap, High: share * gap}); result.Status != want {
			t.Errorf("at %g of the gap: %v, want %v", share, result.Status, want)
		}
	}
}

// Up to γ = 1/2 the feasible set is wide. Beyond, it is the sliver |y − x| < width·x.
func TestLargestFollowsASliverPastAFalseEnd(t *testing.T) {
	const x, y, z = 0, 1, 2
	for _, width := range []float64{1e-3, 1e-9, 0x1p-45} {
		p := &sdp.Problem{Unknowns: 3, Blocks: []sdp.Block{
			scalar(times(1, x)), scalar(times(1, z)),
			scalar(times(1+width, x), times(-1, y), times(1, z)),
			scalar(times(width-1, x), times(1, y), times(1, z)),
			{Size: 1, A: []sdp.Entry{times(0.5, z), times(0.75*width, x)}, B: []sdp.Entry{times(1, z), times(width, x)}},
		}}
		if result := largest(t, p, sdp.Search{High: 1}); len(result.Points) == 0 || result.Points[0].Gamma < 0.74999 {
			t.Errorf("width %g: got %v, want gamma 0.75", width, result.Points)
		}
	}
}

// This D has a Jordan block of order 3 in a slanted basis, and exact products. At a
// distance ε from the gap, the margin is about ε⁶: float64 ends near ε = 2e-3, and twofold precision near 2e-5.
func TestAResidueTakesLargestPastFloat64(t *testing.T) {
	p := lyapunov(mat.NewDense(3, 3, []float64{-1.5, 1, 0, 0, -0.5, 1, 1, -1, 0.5}))
	const gap = 0.75
	search := sdp.Search{High: 1, Tolerance: 1e-5}
	plain := largest(t, p, search).Points[0]
	p.Residue = func() []sdp.Block { return make([]sdp.Block, len(p.Blocks)) }
	sharp := largest(t, p, search).Points[0]
	if plain.Tail != nil || gap-plain.Gamma < 1e-3 || gap-sharp.Gamma > 1e-4 {
		t.Errorf("short of the gap by %g in float64 and by %g with a residue", gap-plain.Gamma, gap-sharp.Gamma)
	}
}

func TestAWarmStartOnlySavesSteps(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	d, _ := randomDrift(t, r, 4, 1e-3, 3)
	first := largest(t, lyapunov(d), sdp.Search{High: 1})
	other, _ := randomDrift(t, r, 2, 1, 0)
	unfit := largest(t, lyapunov(other), sdp.Search{High: 1})
	for _, factor := range []float64{1.01, 0.01, 100} {
		var near mat.Dense
		near.Scale(factor, d)
		cold := largest(t, lyapunov(&near), sdp.Search{High: 1, Start: &unfit})
		warm := largest(t, lyapunov(&near), sdp.Search{High: 1, Start: &first})
		if math.Abs(warm.Points[0].Gamma/cold.Points[0].Gamma-1) > 3e-6 || factor == 1.01 && warm.Iterations >= cold.Iterations {
			t.Errorf("times %g: %g in %d steps warm, %g in %d cold", factor, warm.Points[0].Gamma, warm.Iterations, cold.Points[0].Gamma, cold.Iterations)
		}
	}
}

func TestLargestRefusesBadInput(t *testing.T) {
	one := func(e sdp.Entry) *sdp.Problem {
		return &sdp.Problem{Unknowns: 1, Blocks: []sdp.Block{{Size: 1, A: []sdp.Entry{e}}}}
	}
	for name, p := range map[string]*sdp.Problem{
		"empty":    {},
		"constant": one(sdp.Entry{Unknown: sdp.Constant, Value: 1}),
		"unknown":  one(sdp.Entry{Unknown: 1, Value: 1}),
		"row":      one(sdp.Entry{Row: 1, Value: 1}),
		"NaN":      one(sdp.Entry{Value: math.NaN()}),
		"huge":     {Unknowns: 1, Blocks: []sdp.Block{{Size: 1 << 30}}},
	} {
		if _, err := sdp.Largest(t.Context(), p, sdp.Search{High: 1}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if _, err := sdp.Largest(t.Context(), one(sdp.Entry{Value: 1}), sdp.Search{Low: 1}); err == nil {
		t.Error("an empty interval: no error")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sdp.Largest(cancelled, one(sdp.Entry{Value: 1}), sdp.Search{High: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context: %v", err)
	}
}
