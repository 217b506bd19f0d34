package lagrangian

import (
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

// A remote is a function that a problem's callbacks compute. One call brings the
// value and the whole Jacobian, from which all products are taken here.
type remote struct {
	ctx       context.Context
	problem   *constrained.Problem
	last      constrained.Value
	jacobians [2]*sparse.Matrix // G and A
	err       error
}

// call answers NaN once a call has failed, which ends any solver soon.
func (c *remote) call(points [][]float64, derivatives bool) (values []constrained.Value) {
	if c.err == nil {
		values, c.err = c.problem.Call(c.ctx, points, derivatives)
	}
	if c.err != nil {
		m, n := c.problem.Sizes()
		unknown := slices.Repeat([]float64{math.NaN()}, m+n)
		values = slices.Repeat([]constrained.Value{{J: math.NaN(), F: unknown[:m], Gradient: unknown}}, len(points))
	}
	return values
}

func (c *remote) evaluate(out, z []float64, derivatives bool) {
	c.last = c.call([][]float64{slices.Clone(z)}, derivatives)[0]
	if m := copy(out, c.last.F); len(out) > m {
		out[m] = c.last.J
	}
}

func (c *remote) pull(dst, weights []float64) {
	clear(dst)
	if m := len(c.last.F); len(weights) > m {
		kernel.Axpy(weights[m], c.last.Gradient, dst)
	}
	for k, entry := range c.last.Jacobian {
		i, j := c.last.Place(k)
		dst[j] += weights[i] * entry
	}
}

func (c *remote) push(dst, dz []float64) {
	clear(dst)
	for k, entry := range c.last.Jacobian {
		i, j := c.last.Place(k)
		dst[i] += entry * dz[j]
	}
}

func (c *remote) jacobian(columns int) *sparse.Matrix {
	if c.err != nil {
		return nil
	}
	m, fresh := len(c.last.F), new(sparse.Matrix)
	byRow := make([][]int, m)
	for k := range c.last.Jacobian {
		if i, j := c.last.Place(k); j < columns {
			byRow[i] = append(byRow[i], k)
		}
	}
	fresh.Reset(m, m+len(c.last.Jacobian))
	position := slices.Repeat([]int{-1}, columns) // of each column's latest entry
	for i, entries := range byRow {
		first := len(fresh.Values)
		position[i] = first
		fresh.Append(int32(i), 1)
		for _, k := range entries {
			_, j := c.last.Place(k)
			if position[j] < first {
				position[j] = len(fresh.Values)
				fresh.Append(int32(j), 0)
			}
			fresh.Values[position[j]] -= c.last.Jacobian[k]
		}
		fresh.EndRow()
	}
	old := &c.jacobians[min(1, columns-m)]
	if *old == nil || !slices.Equal((*old).Start, fresh.Start) || !slices.Equal((*old).Columns, fresh.Columns) {
		*old = fresh
	}
	(*old).Values = fresh.Values
	return *old
}

func (c *remote) failure() error { return c.err }
