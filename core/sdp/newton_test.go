package sdp

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// randomProblem has unknowns of very different densities, each with a bound so that none depends on the others.
func randomProblem(r *rand.Rand, unknowns int, sizes []int) *Problem {
	p := &Problem{Unknowns: unknowns}
	for _, n := range sizes {
		block := Block{Size: n}
		for i := range unknowns {
			for range 1 + r.IntN([]int{1, n, n * n}[r.IntN(3)]) {
				block.A = append(block.A, Entry{i, r.IntN(n), r.IntN(n), r.NormFloat64()})
			}
			block.B = append(block.B, Entry{i, r.IntN(n), r.IntN(n), r.NormFloat64()})
		}
		p.Blocks = append(p.Blocks, block)
	}
	for i := range unknowns {
		p.Blocks = append(p.Blocks, Block{Size: 1, A: []Entry{{Unknown: i, Value: 1}}})
	}
	return p
}

// scatterIterate gives a solver a slack and a dual point that are definite and otherwise arbitrary.
func scatterIterate(r *rand.Rand, s *solver) {
	for _, at := range s.spans {
		for i := range at.size {
			for j := i; j < at.size; j++ {
				at.of(s.u)[i*at.size+j], at.of(s.k)[i*at.size+j] = r.Float64()/float64(at.size), r.Float64()/float64(at.size)
			}
		}
	}
	s.addIdentity(s.u, 1)
	s.addIdentity(s.k, 1)
	s.refresh()
}

// newtonProduct returns Mx from its definition, with gonum's products.
func newtonProduct(s *solver, x []float64) []float64 {
	s.apply(s.one, x, s.gamma)
	for _, at := range s.spans {
		block := func(a matrix) *mat.Dense { return mat.NewDense(at.size, at.size, at.of(a)) }
		var p mat.Dense
		p.Product(block(s.w), block(s.w).T(), block(s.one), block(s.k), block(s.k).T())
		block(s.two).Add(&p, p.T())
	}
	product := make([]float64, len(x))
	s.adjoint(product, s.two, s.gamma)
	floats.Scale(0.5, product)
	return product
}

func TestEveryRouteSolvesTheNewtonSystem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		p := randomProblem(r, rapid.IntRange(1, 4*narrow).Draw(t, "unknowns"), rapid.SliceOfN(rapid.IntRange(1, 40), 1, 2).Draw(t, "sizes"))
		route := rapid.SampledFrom([]string{"qr", "schur", "low rank"}).Draw(t, "route")
		if route == "low rank" {
			for k := range p.Blocks {
				p.Blocks[k].B = nil
			}
			derived := 1 + p.Unknowns/4
			p.Unknowns = max(1, p.Unknowns-derived)
			for range derived {
				p.Derived = append(p.Derived, []Share{{r.IntN(p.Unknowns), r.NormFloat64()}, {r.IntN(p.Unknowns), 1}, {Constant, 1}})
			}
		}
		s, err := newSolver(p, 0.3)
		if err != nil {
			t.Fatal(err)
		}
		switch route {
		case "qr":
			s.newton = newton{qr: planQR(s.model)}
		case "schur":
			s.newton = newton{normal: planSchur(s.model)}
		}
		scatterIterate(r, s)
		want := make([]float64, p.Unknowns)
		for i := range want {
			want[i] = r.NormFloat64()
		}
		got := newtonProduct(s, want)
		if err := s.newton.factor(t.Context(), &s.iterate); err != nil {
			t.Fatal(err)
		}
		if s.newton.solve(got); !floats.EqualApprox(got, want, 1e-8) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestReachStaysInsideAndNearTheBoundary(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{3, largeBlock, largeBlock + 1, 150} {
		s, err := newSolver(randomProblem(r, 5, []int{n}), 0)
		if err != nil {
			t.Fatal(err)
		}
		scatterIterate(r, s)
		d, at := &s.corrector, s.spans[0]
		s.apply(d.z, []float64{1, -2, 3, -4, 5}, 0)
		clear(d.z[:s.scalars])
		var inverse, relative mat.Dense
		if err := inverse.Inverse(mat.NewDense(n, n, at.of(s.v))); err != nil {
			t.Fatal(err)
		}
		relative.Product(&inverse, mat.NewDense(n, n, at.of(d.z)), inverse.T())
		var eigen mat.EigenSym
		eigen.Factorize(mat.NewSymDense(n, relative.RawMatrix().Data), false)
		const fraction = 0.9
		if got, want := s.reach(s.dualCurve(d), fraction, 1, correctorBits), -fraction/eigen.Values(nil)[0]; got > want || got < 0.96*want {
			t.Errorf("order %d: the step is %v, and the boundary is at %v", n, got, want)
		}
	}
}
