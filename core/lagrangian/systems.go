package lagrangian

import (
	"math"
	"sync"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/autodiff"
)

const (
	leastBlockWork = 512  // multiplications; with fewer, calling a kernel costs more than it saves
	leastOpaque    = 64   // states; a smaller G is formed and factored sooner than it is iterated on
	mostFormed     = 4096 // states for which a dense G may be formed, should the iteration fail
	// Factors that take more multiplications than this for each entry of G
	// come from a graph that mixes fast, where GMRES is cheaper.
	workPerEntry = 1000
)

// blocksFor says which operations may run as dense blocks. One that reads x hides the
// entries of G, which constant steps, stages and the general test for attraction all need.
func blocksFor(p *constrained.Problem, s Settings) autodiff.Blocks {
	if s.Step > 0 || p.Stages > 0 {
		return autodiff.Blocks{}
	}
	m, _ := p.Sizes()
	onState := isRiccati(p) || (p.Unique || p.Stable != 0) && m >= leastOpaque && m <= mostFormed
	return autodiff.Blocks{LeastWork: leastBlockWork, OnState: onState}
}

// isRiccati reports whether x is a matrix as large as the one that must be stable, M. In a Riccati or
// Lyapunov equation f_x is then Y ↦ MᵀYM, which a solve checks before it relies on it.
func isRiccati(p *constrained.Problem) bool {
	m, _ := p.Sizes()
	return p.Stable != 0 && !p.Unique && m >= leastOpaque && m == constrained.Size(p.Node(p.Stable).Shape)
}

// A system solves with G = I − f_x at the point that was evaluated last. It keeps to
// the first of its methods until that fails.
type system struct {
	*run
	g           *sparse.Matrix // nil if G is known only by its products
	methods     []method
	image, kept []float64
}

// A method is one way to solve with G.
type method struct {
	name   string
	factor func() bool
	solve  func(b []float64, transposed bool) bool
}

// newSystem lists the methods that suit g, which may be nil.
func (r *run) newSystem(g *sparse.Matrix) *system {
	s := &system{run: r, g: g, image: r.vector(r.m), kept: r.vector(r.m)}
	switch {
	case g != nil:
		if lu := sparse.NewSolver(g, workPerEntry*float64(len(g.Columns))); lu != nil {
			s.methods = []method{{lu.Method(), lu.Factor, lu.Solve}}
		} else {
			s.methods = []method{s.gmres(), s.costlyLU()}
		}
	case !isRiccati(r.problem):
		s.methods = []method{s.gmres(), s.denseLU()}
	case r.m <= mostFormed:
		s.methods = []method{s.stein(), s.denseLU()}
	default:
		s.methods = []method{s.stein(), s.gmres()}
	}
	return s
}

func (s *system) factor() bool { return s.methods[0].factor() }

// solve replaces b by G⁻¹b, or by G⁻ᵀb, and reports whether it could.
func (s *system) solve(b []float64, transposed bool) bool {
	for copy(s.kept, b); !s.methods[0].solve(b, transposed); {
		if copy(b, s.kept); len(s.methods) == 1 || !dense.Finite(b...) {
			return false
		}
		if s.methods = s.methods[1:]; !s.factor() {
			return false
		}
	}
	return true
}

// apply sets dst = Gv, or Gᵀv.
func (s *system) apply(dst, v []float64, transposed bool) {
	switch {
	case s.g != nil && transposed:
		s.g.MulVecT(dst, v)
	case s.g != nil:
		s.g.MulVec(dst, v)
	case transposed:
		s.graph.pull(dst, v)
		move(dst, v, -1, dst)
	default:
		s.graph.push(dst, v)
		move(dst, v, -1, dst)
	}
}

func (s *system) gmres() method {
	// The backward error is near that of factors, so that the outer iteration cannot tell the difference.
	const backwardError, restart, mostProducts = 4e-15, 80, 1000
	space, size := krylov.NewSpace(s.m, 0), 1.0
	factor := func() bool {
		if s.g != nil {
			size = dense.Largest(s.g.Values)
		}
		return dense.Finite(size)
	}
	return method{"gmres", factor, func(b []float64, transposed bool) bool {
		products := 0
		x, err := krylov.GMRES(space, func(dst, v []float64) error {
			if s.apply(dst, v, transposed); products == mostProducts {
				return krylov.ErrNoConvergence
			}
			products++
			return nil
		}, b, krylov.Goal{Tolerance: backwardError, Rounding: backwardError * size, Restart: restart})
		if err == nil {
			copy(b, x)
			space.Put(x)
		}
		return err == nil && dense.Finite(b...)
	}}
}

// costlyLU plans its factors only when they are needed, however long they take.
func (s *system) costlyLU() method {
	plan := sync.OnceValue(func() *sparse.Solver { return sparse.NewSolver(s.g, math.Inf(1)) })
	return method{"sparse-lu", func() bool { return plan() != nil && plan().Factor() },
		func(b []float64, transposed bool) bool { return plan() != nil && plan().Solve(b, transposed) }}
}

func (s *system) denseLU() method {
	var lu *dense.LU
	factor := func() bool {
		if lu == nil {
			lu = dense.NewLU(s.m)
		}
		for i := range s.m {
			clear(s.image)
			s.image[i] = 1
			s.apply(lu.Entries[i*s.m:(i+1)*s.m], s.image, true)
		}
		return lu.Factor()
	}
	return method{"dense-lu", factor, func(b []float64, transposed bool) bool {
		if transposed {
			lu.SolveT(b)
		} else {
			lu.Solve(b)
		}
		return dense.Finite(b...)
	}}
}

// stein solves in n³ operations where factors of G would take n⁶. It takes f to read only the
// symmetric part of x, and refines its answer against the true products, which also tests that guess.
func (s *system) stein() method {
	const exact, tolerable = 1e-15, 1e-10 // backward errors
	n := s.problem.Node(s.problem.Stable).Shape[0]
	solver, closedLoop, skew, residual, size := dense.NewStein(n), s.vector(s.m), s.vector(s.m), s.vector(s.m), 0.0
	factor := func() bool {
		s.graph.Values(closedLoop, s.graph.stable)
		size = 1 + kernel.Dot(closedLoop, closedLoop)/float64(n)
		return solver.Factor(closedLoop)
	}
	return method{"stein", factor, func(b []float64, transposed bool) bool {
		copy(residual, b)
		clear(b)
		for before := math.Inf(1); ; {
			for i := range n {
				for j := range n {
					skew[i*n+j] = (residual[i*n+j] - residual[j*n+i]) / 2
				}
			}
			kernel.Axpy(-1, skew, residual)
			solver.Solve(residual, transposed)
			kernel.Axpy(1, residual, b)
			kernel.Axpy(1, skew, b)
			s.apply(s.image, b, transposed)
			move(residual, s.kept, -1, s.image)
			left, scale := dense.Largest(residual), dense.Largest(s.kept)+size*dense.Largest(b)
			if left <= exact*float64(n)*scale || !(left < before/2) {
				return left <= tolerable*scale
			}
			before = left
		}
	}}
}
