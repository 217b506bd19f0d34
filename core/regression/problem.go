// Package regression turns samples into a finite sum, and finds its constants
// and its minimiser.
//
// With rows aᵢ, labels bᵢ and a loss ℓ, the objective is
//
//	g(x) = (1/n) Σ ℓ(aᵢᵀx, bᵢ) + (λ/2)|x|² + l1·|x|₁.
//
// If c₀ ≤ ℓ″ ≤ c₁ and l1 = 0, each term has curvature at most c₁ max|aᵢ|² + λ, and g at
// least c₀ λ_min(AᵀA/n) + λ.
package regression

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A Loss compares a prediction t with a label b.
type Loss int

// The losses.
const (
	Squared  Loss = iota // (t − b)²
	Logistic             // log(1 + exp(−bt)), with b = ±1
)

// Slope returns the derivative of ℓ(t, b) in t.
func (l Loss) Slope(t, b float64) float64 {
	if l == Squared {
		return 2 * (t - b)
	}
	return -b / (1 + kernel.Exp(b*t))
}

// curvature returns ℓ″, which is largest at t = 0.
func (l Loss) curvature(t float64) float64 {
	if l == Squared {
		return 2
	}
	e := kernel.Exp(-math.Abs(t))
	return e / ((1 + e) * (1 + e))
}

// A Problem is a loss on samples, with a ridge penalty and a lasso term.
type Problem struct {
	Rows   input.Rows
	Labels []float64
	Loss   Loss
	Lambda float64
	L1     float64
}

// Objective returns g(x).
func (p *Problem) Objective(x []float64) float64 {
	return p.meanLoss(x, nil) + p.Lambda/2*floats.Dot(x, x) + p.lasso(x)
}

func (p *Problem) lasso(x []float64) float64 {
	if p.L1 == 0 {
		return 0
	}
	return p.L1 * floats.Norm(x, 1)
}

// meanLoss also stores the predictions, unless they are nil.
func (p *Problem) meanLoss(x, predictions []float64) float64 {
	// A compensated sum keeps g − g* meaningful down to the last digits of g.
	sum, lost := 0.0, 0.0
	var buffer [batch]float64
	for first := 0; first < p.Rows.Count; first += batch {
		t := buffer[:min(batch, p.Rows.Count-first)]
		if predictions != nil {
			t = predictions[first:][:len(t)]
		}
		p.predictRows(t, first, x)
		term := p.Loss.total(t, p.Labels[first:]) - lost
		next := sum + term
		sum, lost = next, (next-sum)-term
	}
	return sum / float64(p.Rows.Count)
}

func (l Loss) total(predictions, labels []float64) float64 {
	sum, product := 0.0, 0.0 // product is Π(1 + exp(−|t|)) − 1
	for i, t := range predictions {
		if b := labels[i]; l == Squared {
			sum += (t - b) * (t - b)
		} else {
			e := kernel.Exp(-math.Abs(t))
			sum, product = sum+(math.Abs(t)-b*t)/2, product*(1+e)+e
		}
	}
	return sum + math.Log1p(product)
}

// Gradient sets dst to the gradient at x of the mean loss plus (ridge/2)|x|².
func (p *Problem) Gradient(dst, x []float64, ridge float64) {
	clear(dst)
	p.addThroughRows(dst, x, func(first int, t []float64) {
		for k, b := range p.Labels[first:][:len(t)] {
			t[k] = p.Loss.Slope(t[k], b)
		}
	})
	floats.Scale(1/float64(p.Rows.Count), dst)
	floats.AddScaled(dst, ridge, x)
}
