package dense

import "math"

// A Cholesky is a symmetric matrix by rows, and then the factor L of LLᵀ in its lower triangle.
type Cholesky struct {
	Entries []float64
	N       int
	packed  bool
}

// lower returns row i as far as the diagonal.
func (c Cholesky) lower(i int) []float64 {
	if c.packed {
		return c.Entries[Triangle(i):][:i+1]
	}
	return c.Entries[i*c.N:][:i+1]
}

// Factor reports whether the matrix is positive definite, with each pivot above
// floor times its diagonal entry.
func (c Cholesky) Factor(floor float64) bool {
	for i := range c.N {
		row := c.lower(i)
		for j := range i {
			above := c.lower(j)
			row[j] = (row[j] - dot(row[:j], above)) / above[j]
		}
		pivot := row[i] - dot(row[:i], row)
		if !(pivot > floor*math.Abs(row[i])) {
			return false
		}
		row[i] = math.Sqrt(pivot)
	}
	return true
}

// Solve replaces b by A⁻¹b.
func (c Cholesky) Solve(b []float64) {
	for i := range c.N {
		row := c.lower(i)
		b[i] = (b[i] - dot(row[:i], b)) / row[i]
	}
	for i := c.N - 1; i >= 0; i-- {
		row := c.lower(i)
		b[i] /= row[i]
		axpy(-b[i], row[:i], b)
	}
}
