package sdp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/sdp"
)

func minimize(t *testing.T, p *sdp.Problem, o sdp.Objective) sdp.Solution {
	t.Helper()
	s, err := sdp.Minimize(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantOptimum(t *testing.T, s sdp.Solution, want, relative float64) {
	t.Helper()
	if s.Status != sdp.Optimal || math.Abs(s.Objective-want) > relative*math.Abs(want) {
		t.Errorf("%v at %.10g after %d steps, want %.10g", s.Status, s.Objective, s.Iterations, want)
	}
}

func scalar(entries ...sdp.Entry) sdp.Block { return sdp.Block{Size: 1, A: entries} }

func constant(v float64) sdp.Entry { return sdp.Entry{Unknown: sdp.Constant, Value: v} }

func times(v float64, unknown int) sdp.Entry { return sdp.Entry{Unknown: unknown, Value: v} }

// planted draws a problem around x, S and Z with SZ = 0, which makes them optimal.
func planted(r *rand.Rand, unknowns int, sizes []int, density, spread float64) (*sdp.Problem, []float64, float64) {
	p, cost := &sdp.Problem{Unknowns: unknowns}, make([]float64, unknowns)
	x, unit := make([]float64, unknowns), make([]float64, unknowns)
	for i := range x {
		unit[i] = math.Pow(10, spread*(2*r.Float64()-1))
		x[i] = r.NormFloat64() / unit[i]
	}
	for _, n := range sizes {
		s, z := complementary(r, n)
		block := sdp.Block{Size: n}
		for row := range n {
			for col := range row + 1 {
				rest, copies := s.At(row, col), float64(min(2, 1+row-col))
				for i := range x {
					if r.Float64() < density {
						v := r.NormFloat64() * unit[i]
						block.A = append(block.A, sdp.Entry{Unknown: i, Row: row, Col: col, Value: v})
						rest, cost[i] = rest-v*x[i], cost[i]+copies*v*z.At(row, col)
					}
				}
				block.A = append(block.A, sdp.Entry{Unknown: sdp.Constant, Row: row, Col: col, Value: rest})
			}
		}
		p.Blocks = append(p.Blocks, block)
	}
	return p, cost, mat.Dot(mat.NewVecDense(unknowns, cost), mat.NewVecDense(unknowns, x))
}

func complementary(r *rand.Rand, n int) (s, z *mat.SymDense) {
	q := mat.NewDense(n, n, nil)
	q.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, q)
	var qr mat.QR
	qr.Factorize(q)
	qr.QTo(q)
	pair := [2]*mat.SymDense{mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)}
	for j := range n {
		side := pair[r.IntN(2)]
		side.SymRankOne(side, 0.1+r.Float64(), q.ColView(j))
	}
	return pair[0], pair[1]
}

func TestMinimizeFindsPlantedOptima(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for trial := range 60 {
		p, cost, want := planted(r, 1+r.IntN(12), []int{1, 1, 2 + r.IntN(5), 1, 5, 3}, 0.5, float64(trial%3*4))
		if s := minimize(t, p, sdp.Objective{Cost: cost}); s.Status != sdp.Optimal || math.Abs(s.Objective-want) > 1e-6*(1+math.Abs(want)) {
			t.Errorf("trial %d: %v at %.10g, want %.10g", trial, s.Status, s.Objective, want)
		}
	}
	// These are large enough for the normal equations, by either formula, and for tiled products.
	for _, density := range []float64{0.001, 0.1} {
		p, cost, want := planted(r, 60, []int{75, 1, 20}, density, 2)
		wantOptimum(t, minimize(t, p, sdp.Objective{Cost: cost}), want, 1e-6)
	}
}

func TestLovaszNumberOfAnOddCycle(t *testing.T) {
	const n = 71
	block, cost := sdp.Block{Size: n}, make([]float64, n+1)
	for i := range n {
		block.A = append(block.A, sdp.Entry{Unknown: n, Row: i, Col: i, Value: 1}, sdp.Entry{Unknown: i, Row: i, Col: (i + 1) % n, Value: 1})
		for j := range i + 1 {
			block.A = append(block.A, sdp.Entry{Unknown: sdp.Constant, Row: i, Col: j, Value: -1})
		}
	}
	cost[n] = 1
	s := minimize(t, &sdp.Problem{Unknowns: n + 1, Blocks: []sdp.Block{block}}, sdp.Objective{Cost: cost})
	wantOptimum(t, s, n*math.Cos(math.Pi/n)/(1+math.Cos(math.Pi/n)), 1e-7)
}

// A dense factorisation of this chain's Newton matrix would be past the limits.
func TestStrictPointsOfALongChain(t *testing.T) {
	// x_k·x_{k+1} > 1e-12 for each k, so the sum of the x_k is above n·1e-6.
	const n = 15000
	p, cost := &sdp.Problem{Unknowns: n}, make([]float64, n)
	for k := range n - 1 {
		p.Blocks = append(p.Blocks, sdp.Block{Size: 2, A: []sdp.Entry{
			{Unknown: k, Value: 1}, {Unknown: k + 1, Row: 1, Col: 1, Value: 1}, {Unknown: sdp.Constant, Col: 1, Value: 1e-6},
		}})
		cost[k], cost[k+1] = 1, 1
	}
	s := minimize(t, p, sdp.Objective{Cost: cost, Strict: true})
	wantOptimum(t, s, n*1e-6, 1e-6)
	if len(s.Points) < 2 || !holdsExactly(&sdp.Problem{Blocks: p.Blocks[:500]}, s.Points[0]) {
		t.Errorf("want a strictly feasible point and fallbacks, got %d points", len(s.Points))
	}
}

func TestStatuses(t *testing.T) {
	for name, c := range map[string]struct {
		blocks []sdp.Block
		cost   []float64
		want   sdp.Status
	}{
		"1 ≤ x ≤ 0":   {[]sdp.Block{scalar(times(1, 0), constant(-1)), scalar(times(-1, 0))}, []float64{1}, sdp.PrimalInfeasible},
		"unbounded":   {[]sdp.Block{scalar(times(1, 0), constant(-1))}, []float64{-1}, sdp.DualInfeasible},
		"no interior": {[]sdp.Block{scalar(times(1, 0), constant(-1)), scalar(times(-1, 0), constant(1))}, []float64{1}, sdp.Optimal},
		"dependent":   {[]sdp.Block{scalar(times(1, 0), times(2, 1), constant(-1))}, []float64{1, 2}, sdp.Optimal},
		"unused":      {[]sdp.Block{scalar(times(1, 0), constant(-1))}, []float64{1, 0}, sdp.Optimal},
		"unused cost": {[]sdp.Block{scalar(times(1, 0), constant(-1))}, []float64{1, 3}, sdp.DualInfeasible},
		"no cost":     {[]sdp.Block{scalar(times(1, 0), constant(-1))}, []float64{0}, sdp.Optimal},
	} {
		if s := minimize(t, &sdp.Problem{Unknowns: len(c.cost), Blocks: c.blocks}, sdp.Objective{Cost: c.cost}); s.Status != c.want {
			t.Errorf("%s: %v, want %v", name, s.Status, c.want)
		}
	}
}

// [x 1; 1 1e-10] ⪰ 0 looks infeasible until x reaches 1e10.
func TestAFarSolutionIsNotCalledInfeasible(t *testing.T) {
	p := &sdp.Problem{Unknowns: 1, Blocks: []sdp.Block{{Size: 2, A: []sdp.Entry{
		times(1, 0), {Unknown: sdp.Constant, Col: 1, Value: 1}, {Unknown: sdp.Constant, Row: 1, Col: 1, Value: 1e-10},
	}}}}
	wantOptimum(t, minimize(t, p, sdp.Objective{Cost: []float64{1}}), 1e10, 1e-6)
}
