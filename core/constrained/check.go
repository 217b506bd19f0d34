package constrained

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	checkedColumns = 48   // of z, spread evenly; a random direction covers the rest
	checkTolerance = 1e-4 // relative; a wrong formula misses by far more
	checkNoise     = 1e-12
)

// CheckCallbacks compares the derivatives that p's callbacks give with central
// differences, at a point near the start. It names the first that is wrong. For a
// problem with a graph, see CheckDerivatives in package core/lagrangian.
func CheckCallbacks(ctx context.Context, p *Problem) error {
	random := rand.New(rand.NewPCG(1, 2))
	scale := cmp.Or(p.Scale, 1)
	// The start is often zero, where many wrong derivatives are right.
	z, along := p.Start(), p.Start()
	for i := range z {
		z[i] += 0.1 * max(scale, math.Abs(z[i])) * random.Float64()
		along[i] = max(scale, math.Abs(z[i])) * random.NormFloat64()
	}
	values, err := p.Call(ctx, [][]float64{z}, true)
	if err != nil {
		return err
	}
	for j := 0; j < len(z); j += 1 + len(z)/checkedColumns {
		unit := make([]float64, len(z))
		unit[j] = max(scale, math.Abs(z[j]))
		if err := p.checkAlong(ctx, z, unit, &values[0], unit[j]); err != nil {
			return fmt.Errorf("in %s, %w", entryName(slices.Concat(p.States, p.Parameters), j), err)
		}
	}
	if err := p.checkAlong(ctx, z, along, &values[0], 1); err != nil {
		return fmt.Errorf("along a random direction, %w", err)
	}
	return nil
}

// checkAlong tries several steps, since none suits every function. Derivatives
// in its message are divided by length.
func (p *Problem) checkAlong(ctx context.Context, z, along []float64, at *Value, length float64) error {
	m := len(at.F)
	claimed := make([]float64, m+1)
	for k, entry := range at.Jacobian {
		i, j := at.Place(k)
		claimed[i] += entry * along[j]
	}
	for j, entry := range at.Gradient {
		claimed[m] += entry * along[j]
	}
	steps := []float64{1e-3, -1e-3, 1e-7, -1e-7, 1e-5, -1e-5}
	points := make([][]float64, len(steps))
	for k, step := range steps {
		for j := range z {
			points[k] = append(points[k], z[j]+step*along[j])
		}
	}
	values, err := p.Call(ctx, points, false)
	if err != nil {
		return err
	}
	for i, want := range claimed {
		agrees, got := false, 0.0
		for k := 0; k < len(steps) && !agrees; k += 2 {
			up, down := values[k].entry(i), values[k+1].entry(i)
			got = (up - down) / (2 * steps[k])
			agrees = math.Abs(got-want) <= checkTolerance*math.Abs(want)+checkNoise*(1+math.Abs(up)/steps[k])
		}
		if !agrees {
			name := "J"
			if i < m {
				name = "f for " + entryName(p.States, i)
			}
			return fmt.Errorf("the derivative of %s is given as %.6g, but finite differences give %.6g", name, want/length, got/length)
		}
	}
	return nil
}

// entry returns entry i of (f, J).
func (v *Value) entry(i int) float64 {
	if i == len(v.F) {
		return v.J
	}
	return v.F[i]
}

func entryName(blocks []Variable, i int) string {
	for ; i >= Size(blocks[0].Shape); blocks = blocks[1:] {
		i -= Size(blocks[0].Shape)
	}
	return fmt.Sprintf("%s[%d]", blocks[0].Name, i)
}
