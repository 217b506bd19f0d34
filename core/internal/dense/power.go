package dense

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A power is a matrix T = diag(ones) + rest, where each of ones is 0 or 1,
// whichever leaves less in rest. So 1 − 1e-12 and 1e-30 both keep all their digits.
type power struct {
	ones []float64
	rest blas64.General
}

// identityPlus returns I + scale D.
func identityPlus(scale float64, d blas64.General) power {
	n := d.Rows
	t := power{slices.Repeat([]float64{1}, n), New(n, n)}
	for i := range n {
		floats.ScaleTo(Row(t.rest, i), scale, Row(d, i))
	}
	t.rebalance()
	return t
}

func (t power) rebalance() {
	for i, one := range t.ones {
		if entry := &Row(t.rest, i)[i]; (one+*entry > 0.5) != (one == 1) {
			*entry += 2*one - 1
			t.ones[i] = 1 - one
		}
	}
}

func (t power) times(u power) power {
	n := len(t.ones)
	product := power{floats.MulTo(make([]float64, n), t.ones, u.ones), New(n, n)}
	kernel.Mul(product.rest, t.rest, u.rest)
	for i, one := range t.ones {
		row, left, right := Row(product.rest, i), Row(t.rest, i), Row(u.rest, i)
		for j := range row {
			row[j] += one*right[j] + left[j]*u.ones[j]
		}
	}
	product.rebalance()
	return product
}

// size returns the largest magnitude of an entry.
func (t power) size() float64 {
	size := 0.0
	for i, one := range t.ones {
		row := Row(t.rest, i)
		size = max(size, math.Abs(one+row[i]), floats.Norm(row[:i], math.Inf(1)), floats.Norm(row[i+1:], math.Inf(1)))
	}
	return size
}

func (t power) divide(by float64) {
	for i := range t.ones {
		Row(t.rest, i)[i] += t.ones[i]
		t.ones[i] = 0
	}
	floats.Scale(1/by, t.rest.Data)
}

// A Ladder applies powers of I + D, from its repeated squares.
type Ladder struct{ rungs []power }

// NewLadder returns the Ladder of I + D.
func NewLadder(d blas64.General) *Ladder { return &Ladder{[]power{identityPlus(1, d)}} }

// Advance returns (I + D)^steps x.
func (l *Ladder) Advance(x []float64, steps int64) []float64 {
	for j := 0; steps>>j != 0; j++ {
		if j == len(l.rungs) {
			l.rungs = append(l.rungs, l.rungs[j-1].times(l.rungs[j-1]))
		}
		if t := l.rungs[j]; steps>>j&1 == 1 {
			y := make([]float64, len(x))
			for i := range y {
				y[i] = t.ones[i]*x[i] + kernel.Dot(x, Row(t.rest, i))
			}
			x = y
		}
	}
	return x
}

const (
	// A power is rescaled only outside these sizes, for rescaling rounds its
	// diagonal: by then the dominant mode has left 1 and has no digits to lose.
	shrunk, grown = 1e-3, 1e100
	// rateTolerance is the agreement between three estimates that ends the squaring.
	rateTolerance = 1e-11
	// lastSquarings more, after the first rescaling, divide any constant's logarithm by 1e13.
	lastSquarings = 44
	// dampAt is the squaring at which one lazy step is a billionth of the power.
	dampAt = 30
)

// Gap returns 1 − ρ(I + D), or 0 if its magnitude is below resolution.
//
// It reads ρ off the growth of the squares of I + D, which needs no eigenvalue
// to be simple, real or apart from the others, and keeps the digits of a tiny gap.
// With rotated set, each eigenvalue near 1 is known to have copies at other roots
// of unity. Those are known only to 1e-16 absolutely, and are damped out.
func Gap(ctx context.Context, d blas64.General, resolution float64, rotated bool) (float64, error) {
	t := identityPlus(1, d)
	var (
		logScale  float64 // the true power is t × exp(logScale × steps)
		rates     = [3]float64{math.NaN(), math.NaN(), math.NaN()}
		rescaled  int
		lastLevel float64
	)
	for j, steps := 0, 1.0; rescaled < lastSquarings; j, steps = j+1, 2*steps {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		size := t.size()
		if size == 0 {
			return 1, nil
		}
		level := logScale + math.Log(size)/steps
		if rescaled > 0 {
			rates = [3]float64{2*level - lastLevel, rates[0], rates[1]}
			if math.Abs(rates[0]-rates[1])+math.Abs(rates[1]-rates[2]) <= rateTolerance*math.Abs(rates[0]) && steps > float64(d.Rows) {
				break
			}
		} else if steps*resolution > math.Log(grown) {
			return 0, nil
		}
		if rescaled > 0 || size < shrunk || size > grown {
			t.divide(size)
			logScale, rescaled = level, rescaled+1
		}
		if t, lastLevel = t.times(t), level; rotated && j == dampAt {
			t = t.times(identityPlus(0.5, d))
		}
	}
	if gap := -math.Expm1(rates[0]); !(math.Abs(gap) < resolution) {
		return gap, nil
	}
	return 0, nil
}
