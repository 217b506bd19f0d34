package regression

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The constants here are bounds that hold in spite of rounding. They rest on one fact: a sum
// of products in which no term passes through more than k operations is in error by at most
// ku/(1 − ku) times the sum of the terms' magnitudes, where u = 2⁻⁵³. Each bound allows k·epsilon,
// which is twice that, and counts among the operations the rounding of the file's decimals.
const epsilon = 0x1p-52

// MaxGramFeatures is the most features for which an eigenvalue of AᵀA is computed.
const MaxGramFeatures = 2000

// GreatestCurvature returns an upper bound on the curvature of one term, without the penalty.
func (p *Problem) GreatestCurvature() float64 {
	longest := 0.0
	for i := range p.Labels {
		values, _ := p.Rows.Row(i)
		longest = max(longest, floats.Dot(values, values)*(1+float64(len(values)+2)*epsilon))
	}
	return p.Loss.curvature(0) * longest
}

// LeastCurvature returns a lower bound on the curvature of the mean loss, without
// the penalty. It is 0 unless the loss is squared and the features are provably
// independent and at most MaxGramFeatures.
//
// Let G = AᵀA have the diagonal D and w rows, and let a row of A have at most q entries. If the
// sums in G are k deep, its error E has |xᵀEx| ≤ kε Σᵢ(|aᵢ|ᵀ|x|)² ≤ kεq·xᵀDx, by Cauchy and Schwarz.
// If Cholesky's method runs to its end on a matrix with a diagonal below D, that matrix is at least
// −w(w + 1)εD. So G ⪰ μI is proved once the method succeeds on the computed G − cD − μI, where c is
// the sum of the two allowances. As they scale with D, the units of the features do not matter.
func (p *Problem) LeastCurvature() float64 {
	n, width := p.Rows.Count, p.Rows.Width
	if p.Loss != Squared || width > min(n, MaxGramFeatures) {
		return 0
	}
	gram, depth := p.gram(nil)
	allowance := epsilon * (float64(depth+2)*float64(p.longestRow()) + float64(width+2)*float64(width+2))
	factor := func(share, shift float64) (*mat.Cholesky, bool) {
		const underflow = 1e-250 // under this, products lose more than the allowance
		shifted, factor := mat.NewSymDense(width, slices.Clone(gram)), new(mat.Cholesky)
		for j := range width {
			if gram[j*width+j] < underflow {
				return nil, false
			}
			shifted.SetSym(j, j, (1-share)*gram[j*width+j]-shift)
		}
		return factor, factor.Factorize(shifted)
	}
	// The candidate has twice the allowance, which leaves the proof room to succeed.
	cautious, ok := factor(2*allowance, 0)
	if !ok {
		return 0
	}
	candidate := leastEigenvalue(cautious)
	for _, share := range []float64{1, 0.999, 0.5} {
		if _, proved := factor(allowance, share*candidate); proved {
			return p.Loss.curvature(0) * share * candidate / float64(n) * (1 - 2*epsilon)
		}
	}
	return 0
}

// leastEigenvalue works from the inverse, which keeps its digits in any units.
func leastEigenvalue(factor *mat.Cholesky) float64 {
	var inverse mat.SymDense
	_ = factor.InverseTo(&inverse) // only warns of a condition number that units alone can cause
	var eigen mat.EigenSym
	if trace := mat.Trace(&inverse); math.IsInf(trace, 0) || math.IsNaN(trace) || !eigen.Factorize(&inverse, false) {
		return 0
	}
	return 1 / floats.Max(eigen.Values(nil))
}

func (p *Problem) longestRow() (entries int) {
	for i := range p.Labels {
		values, _ := p.Rows.Row(i)
		entries = max(entries, len(values))
	}
	return entries
}

// GradientNoise returns an upper bound on the mean of |∇fᵢ(x*)|², where fᵢ includes the
// penalty, from a point x near x* and the condition number L/m.
//
// The terms are convex and L-smooth, so the mean of |∇fᵢ(x) − ∇fᵢ(x*)|² is at most
// 2L(g(x) − g*) ≤ (L/m)|∇g(x)|². The triangle inequality does the rest.
func (p *Problem) GradientNoise(x []float64, condition float64) float64 {
	n, length := float64(p.Rows.Count), floats.Norm(x, 2)
	// Means over the terms: of |∇fᵢ(x)|², of the same with no cancellation, and of the square of its error from rounding in the slope.
	var square, gross, slopeError float64
	for i, b := range p.Labels {
		values, columns := p.Rows.Row(i)
		t, norm, magnitude := p.Predict(i, x), floats.Norm(values, 2), 0.0
		for k, a := range values {
			if columns != nil {
				k = int(columns[k])
			}
			magnitude += math.Abs(a * x[k])
		}
		slope := p.Loss.Slope(t, b)
		square += slope * (slope*norm*norm + 2*p.Lambda*t) / n
		gross += math.Pow(math.Abs(slope)*norm+p.Lambda*length, 2) / n
		slopeError += math.Pow(float64(len(values)+4)*epsilon*p.Loss.curvature(0)*(magnitude+math.Abs(b))*norm, 2) / n
	}
	sumError := (n + 2*float64(p.Rows.Width) + 16) * epsilon
	atX := math.Sqrt(max(0, square+p.Lambda*p.Lambda*length*length)+sumError*gross) + math.Sqrt(slopeError)
	gradient := make([]float64, len(x))
	p.Gradient(gradient, x, p.Lambda)
	newFace(p).choose(x, gradient, p.L1, true) // with a lasso term, the shortest subgradient takes the place of ∇g
	residual := floats.Norm(gradient, 2)*(1+sumError) + sumError*math.Sqrt(gross) + math.Sqrt(slopeError)
	return math.Pow(atX+math.Sqrt(condition)*residual, 2)
}
