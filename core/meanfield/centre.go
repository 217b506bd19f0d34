package meanfield

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// singular is the least singular value of Ā, against the size of its terms, that has a fixed point.
const singular = 1e-12

func (f *Field) findCentre(ctx context.Context) (err error) {
	s := f.Reduced
	switch {
	case !s.Centre:
		f.Centre = make([]float64, s.Dim())
		return nil
	case f.Chain.Closed > 1:
		f.NoCentre = Refuse("the chain can end up in %d closed classes of states, so there is no one fixed point to learn; start in one of them, or connect them", f.Chain.Closed)
		return nil
	case s.HasTrace():
		if f.trace, err = f.meanTraces(ctx); f.trace == nil {
			f.NoCentre = Refuse("the mean of the trace is infinite, so there is no fixed point. That happens when it is not discounted and episodes do not end")
			return err
		}
		s = f.trace.averaged()
	}
	lifted, sizes := averageStep(s, f.Chain.Pi)
	f.average, f.size = dense.Rows(lifted, 0, s.Dim(), s.Dim()), floats.Max(sizes.Data)
	if f.Centre = solveCentre(lifted, sizes); f.Centre == nil {
		f.NoCentre = Refuse("the average update is singular, so there is no one fixed point. That happens when gamma is 1 and episodes do not end, " +
			"when a feature is seen only in states that are left for good or all but never visited, or when features are nearly dependent")
	}
	return nil
}

// averageStep returns (Ā, Ḡ), and the size that each block of Ā would have if its terms did not cancel.
func averageStep(s *markov.System, pi []float64) (lifted, sizes blas64.General) {
	n, d, pool := s.Dim(), s.Width, kernel.Matrix(len(s.Vectors)/s.Width, s.Width, s.Vectors)
	lifted, sizes = dense.New(n, n+1), dense.New(s.Blocks, s.Blocks)
	lengths := make([]float64, pool.Rows)
	for i := range lengths {
		lengths[i] = krylov.Norm(s.Vector(i))
	}
	// The (v, c) that go with each pooled vector in u are summed first, which leaves one matrix product.
	for a := range s.Blocks {
		sums := dense.New(pool.Rows, n+1)
		for _, e := range s.Edges {
			for _, term := range e.Terms {
				for _, u := range term.U {
					if int(u.Block) != a {
						continue
					}
					sum, weight := dense.Row(sums, int(u.Vector)), pi[e.From]*e.Probability*u.Scale
					sum[n] += weight * term.C
					for _, v := range term.V {
						kernel.Axpy(weight*v.Scale, s.Vector(int(v.Vector)), sum[int(v.Block)*d:])
						dense.Row(sizes, a)[v.Block] += math.Abs(weight*v.Scale) * lengths[u.Vector] * lengths[v.Vector]
					}
				}
			}
		}
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, pool, sums, 0, dense.Rows(lifted, a*d, (a+1)*d, n+1))
	}
	addIdentity := func(to, from int, scale float64) {
		dense.Row(sizes, to)[from] += math.Abs(scale)
		for k := range d {
			dense.Row(lifted, to*d+k)[from*d+k] += scale
		}
	}
	for i, scale := range s.Shared {
		addIdentity(i/s.Blocks, i%s.Blocks, scale)
	}
	for _, e := range s.Edges {
		for _, c := range e.Copies {
			addIdentity(c.To, c.From, pi[e.From]*e.Probability)
			addIdentity(c.To, c.To, -pi[e.From]*e.Probability)
		}
	}
	return lifted, sizes
}

// solveCentre returns the solution of Ā x + Ḡ = 0, or nil if Ā is singular. The blocks
// are first brought to one size, since each may have a step size of its own.
func solveCentre(lifted, sizes blas64.General) []float64 {
	n, d := lifted.Rows, lifted.Rows/sizes.Rows
	rowScale, columnScale := make([]float64, sizes.Rows), make([]float64, sizes.Rows)
	for a := range rowScale {
		rowScale[a] = floats.Max(dense.Row(sizes, a))
		for b, size := range dense.Row(sizes, a) {
			columnScale[b] = max(columnScale[b], size/rowScale[a])
		}
	}
	lu, centre := dense.NewLU(n), make([]float64, n)
	for i := range n {
		row := dense.Row(lifted, i)
		for j := range n {
			lu.Entries[i*n+j] = row[j] / rowScale[i/d] / columnScale[j/d]
		}
		centre[i] = -row[n] / rowScale[i/d]
	}
	if !lu.Factor() {
		return nil
	}
	// Inverse iteration finds the norm of the inverse to well within the factor that matters here.
	probe := krylov.NewSpace(n, 0).Random()
	for _, solve := range []func([]float64){lu.Solve, lu.SolveT, lu.Solve} {
		floats.Scale(1/krylov.Norm(probe), probe)
		solve(probe)
	}
	if !(krylov.Norm(probe) < 1/singular) {
		return nil
	}
	lu.Solve(centre)
	for j := range centre {
		centre[j] /= columnScale[j/d]
	}
	return centre
}
