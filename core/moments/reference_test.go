package moments

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/markov"
)

// A kronecker is a system in the textbook form, which shares no code with the engine:
// a mode for each edge, x⁺ = H_i x + G_i, and one matrix each for the maps of
// q_i = E[x 1(mode i)] and of vec Q_i = E[x ⊗ x 1(mode i)].
type kronecker struct {
	n, width, modes       int
	chain                 *mat.Dense // transposed
	h11, h21, h22, uq, uQ *mat.Dense
	p, q, second          *mat.VecDense
}

// edgeStep returns H and G on an edge.
func edgeStep(s *markov.System, e markov.Edge) (*mat.Dense, *mat.VecDense) {
	n := s.Dim()
	h, g := eye(n), mat.NewVecDense(n, nil)
	if len(s.Shared) > 0 {
		h.Add(h, kron(mat.NewDense(s.Blocks, s.Blocks, s.Shared), eye(s.Width)))
	}
	sum := func(parts []markov.Part) *mat.VecDense {
		x := make([]float64, n)
		for _, p := range parts {
			for i, entry := range s.Vector(int(p.Vector)) {
				x[int(p.Block)*s.Width+i] += p.Scale * entry
			}
		}
		return mat.NewVecDense(n, x)
	}
	for _, term := range e.Terms {
		h.RankOne(h, 1, sum(term.U), sum(term.V))
		g.AddScaledVec(g, term.C, sum(term.U))
	}
	return h, g
}

// newKronecker returns the form of s for x − centre.
func newKronecker(s *markov.System, centre []float64) *kronecker {
	n, modes := s.Dim(), len(s.Edges)
	k := &kronecker{n: n, width: s.Width, modes: modes, chain: mat.NewDense(modes, modes, nil), p: mat.NewVecDense(modes, nil)}
	for i, e := range s.Edges {
		k.p.SetVec(i, s.Start[e.From]*e.Probability)
		next := make([]float64, s.Nodes())
		if e.To < s.Nodes() {
			next[e.To] = 1
		} else {
			for j, node := range s.Hubs[e.To-s.Nodes()].Nodes {
				next[node] += s.Hubs[e.To-s.Nodes()].Probabilities[j]
			}
		}
		for j, f := range s.Edges {
			k.chain.Set(j, i, next[f.From]*f.Probability)
		}
	}
	origin := mat.NewVecDense(n, slices.Clone(centre))
	lift := func(block func(h *mat.Dense, g *mat.VecDense) mat.Matrix) (all *mat.Dense) {
		for i, e := range s.Edges {
			h, g := edgeStep(s, e)
			g.AddVec(g, times1(h, origin))
			g.SubVec(g, origin)
			column := kron(k.chain.ColView(i), block(h, g))
			if all != nil {
				var wider mat.Dense
				wider.Augment(all, column)
				column = &wider
			}
			all = column
		}
		return all
	}
	k.h11 = lift(func(h *mat.Dense, _ *mat.VecDense) mat.Matrix { return h })
	k.h22 = lift(func(h *mat.Dense, _ *mat.VecDense) mat.Matrix { return kron(h, h) })
	k.uq = lift(func(_ *mat.Dense, g *mat.VecDense) mat.Matrix { return g })
	k.uQ = lift(func(_ *mat.Dense, g *mat.VecDense) mat.Matrix { return kron(g, g) })
	k.h21 = lift(func(h *mat.Dense, g *mat.VecDense) mat.Matrix {
		sum := kron(h, g)
		sum.Add(sum, kron(g, h))
		return sum
	})
	x := mat.NewVecDense(n, slices.Clone(s.X0))
	x.SubVec(x, origin)
	k.q, k.second = mat.VecDenseCopyOf(kron(k.p, x).ColView(0)), mat.VecDenseCopyOf(kron(k.p, kron(x, x)).ColView(0))
	return k
}

func (k *kronecker) step() {
	k.p, k.q, k.second = times1(k.chain, k.p), plus(times1(k.h11, k.q), times1(k.uq, k.p)),
		plus(times1(k.h22, k.second), plus(times1(k.h21, k.q), times1(k.uQ, k.p)))
}

// settle moves to the fixed point of the recursion.
func (k *kronecker) settle() error {
	lazy := eye(k.modes)
	lazy.Add(lazy, k.chain)
	for range 60 {
		lazy.Mul(mat.DenseCopyOf(lazy), mat.DenseCopyOf(lazy))
		for j := range k.modes {
			column := lazy.ColView(j).(*mat.VecDense)
			column.ScaleVec(1/mat.Sum(column), column)
		}
	}
	k.p = times1(lazy, k.p)
	solve := func(x *mat.VecDense, h *mat.Dense, b *mat.VecDense) error {
		a := eye(x.Len())
		a.Sub(a, h)
		return x.SolveVec(a, b)
	}
	if err := solve(k.q, k.h11, times1(k.uq, k.p)); err != nil {
		return err
	}
	return solve(k.second, k.h22, plus(times1(k.h21, k.q), times1(k.uQ, k.p)))
}

// moments returns the mean and the second moment of θ's error.
func (k *kronecker) moments() (mean []float64, second *mat.Dense) {
	mean, second = make([]float64, k.width), mat.NewDense(k.width, k.width, nil)
	for mode := range k.modes {
		for i := range k.width {
			mean[i] += k.q.AtVec(mode*k.n + i)
			for j := range k.width {
				second.Set(i, j, second.At(i, j)+k.second.AtVec((mode*k.n+i)*k.n+j))
			}
		}
	}
	return mean, second
}

// moduli returns those of the eigenvalues of a, from the largest down.
func moduli(a *mat.Dense) []float64 {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) {
		return []float64{math.NaN(), math.NaN()}
	}
	all := []float64{0}
	for _, value := range eigen.Values(nil) {
		all = append(all, cmplx.Abs(value))
	}
	slices.Sort(all)
	slices.Reverse(all)
	return all
}

func eye(n int) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
}

func kron(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Kronecker(a, b)
	return &c
}

func times1(a mat.Matrix, x *mat.VecDense) *mat.VecDense {
	var y mat.VecDense
	y.MulVec(a, x)
	return &y
}

func plus(x, y *mat.VecDense) *mat.VecDense {
	x.AddVec(x, y)
	return x
}
