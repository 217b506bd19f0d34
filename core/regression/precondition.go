package regression

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// A preconditioner is the Hessian's diagonal, until the products that a Cholesky factor would have
// spared add up to its price. A factor then serves later steps too, and is renewed by the same rule.
// So a well-conditioned problem never pays for one, and correlated features cost a few passes a step.
type preconditioner struct {
	diagonal    []float64
	factor      *dense.Cholesky // nil if there is none
	rent, price float64         // in products with the Hessian
}

const (
	// fewProducts is how many a solve may take before a new factor would be of use.
	fewProducts = 4
	// A pivot under leastPivot of its diagonal entry marks dependent features, along which a factor would magnify rounding.
	leastPivot = 1e-10
)

// factorPrice returns how many products with the Hessian cost as much as to form and factor it.
func (p *Problem) factorPrice() float64 {
	// In scattered multiplications: an entry of a dense product, the calls for each row, and a Cholesky step.
	const denseEntry, eachRow, eachStep = 0.3, 6, 0.15
	if p.Rows.Width > MaxGramFeatures {
		return math.Inf(1)
	}
	n, product := float64(p.Rows.Count), p.Entries()
	if !p.Rows.Sparse() {
		product *= denseEntry
	}
	gram, _ := p.gramWork()
	return math.Ceil((n*gram + eachStep*math.Pow(float64(p.Rows.Width), 3)/6) / (n * (product + eachRow)))
}

// payRent counts one more product, and reports whether a factor is due.
func (c *preconditioner) payRent() bool {
	c.rent++
	return c.rent > c.price
}

// factorize factors H + damping·diag H on the face, and the diagonal alone off it.
func (s *Solver) factorize(damping float64) {
	width := len(s.diagonal)
	hessian, _ := s.problem.gram(s.weights)
	for j, d := range s.diagonal {
		hessian[j*width+j] += s.problem.Lambda + damping*d
		if s.face != nil && s.face[j] == 0 {
			for k := range width {
				hessian[j*width+k], hessian[k*width+j] = 0, 0
			}
		}
		if hessian[j*width+j] == 0 {
			hessian[j*width+j] = d
		}
	}
	s.Passes += int64(s.problem.factorPrice())
	if s.factor, s.rent = (&dense.Cholesky{Entries: hessian, N: width}), 0; !s.factor.Factor(leastPivot) {
		s.factor, s.price = nil, 2*s.price
	}
}

func (s *Solver) precondition(dst, residual []float64) {
	if s.factor == nil {
		floats.DivTo(dst, residual, s.diagonal)
		return
	}
	copy(dst, residual)
	s.factor.Solve(dst)
	for k, sign := range s.face { // it may have shrunk since
		dst[k] *= sign * sign
	}
}

func (s *Solver) findDiagonal() {
	p, diagonal := s.problem, s.diagonal
	clear(diagonal)
	for i, weight := range s.weights {
		values, columns := p.Rows.Row(i)
		for k, a := range values {
			if columns != nil {
				k = int(columns[k])
			}
			diagonal[k] += weight * a * a
		}
	}
	for k, d := range diagonal {
		if diagonal[k] = d + p.Lambda; diagonal[k] == 0 {
			diagonal[k] = 1 // a feature that no sample has
		}
	}
}
