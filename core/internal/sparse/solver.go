package sparse

import "github.com/lurie-toolbox/lurie/core/internal/dense"

const (
	smallSystem = 24  // up to here, and wherever a quarter of the entries are used, dense factors are faster
	maxFill     = 4e7 // entries of sparse factors, about 500 MB
)

// A Solver factors square matrices that share one pattern, in the way that suits the pattern.
type Solver struct {
	a          *Matrix
	dense      *dense.LU
	sparse     *sparseLU
	triangular bool
}

// NewSolver returns a solver for a, or nil if sparse factors would take more than maxWork
// multiplications, or too much memory. Call Factor whenever the values of a change.
func NewSolver(a *Matrix, maxWork float64) *Solver {
	if order := triangularOrder(a); order != nil {
		return &Solver{a: a, sparse: newSparseLU(order, len(a.Columns)), triangular: true}
	}
	if n := a.Rows(); n <= smallSystem || len(a.Columns) > n*n/4 {
		return &Solver{a: a, dense: dense.NewLU(n)}
	}
	if order, fill := minimumDegree(a, maxWork, maxFill); order != nil {
		return &Solver{a: a, sparse: newSparseLU(order, fill)}
	}
	return nil
}

// triangularOrder returns 0, 1, 2, ... if a is lower triangular. Its solves are
// then one sweep forward or backward.
func triangularOrder(a *Matrix) []int32 {
	order := make([]int32, a.Rows())
	for i := range order {
		order[i] = int32(i)
		columns, _ := a.Row(i)
		for _, j := range columns {
			if j > order[i] {
				return nil
			}
		}
	}
	return order
}

// Method names the factorisation.
func (s *Solver) Method() string {
	switch {
	case s.triangular:
		return "substitution"
	case s.dense != nil:
		return "dense-lu"
	default:
		return "sparse-lu"
	}
}

// Factor reports whether the matrix is invertible.
func (s *Solver) Factor() bool {
	if s.dense == nil {
		return s.sparse.factor(s.a)
	}
	s.a.Expand(s.dense.Entries)
	return s.dense.Factor()
}

// Solve replaces b by A⁻¹b, or by A⁻ᵀb, and reports whether that is finite.
func (s *Solver) Solve(b []float64, transposed bool) bool {
	switch {
	case s.dense != nil && transposed:
		s.dense.SolveT(b)
	case s.dense != nil:
		s.dense.Solve(b)
	case transposed:
		s.sparse.solveT(b)
	default:
		s.sparse.solve(b)
	}
	return dense.Finite(b...)
}
