package autodiff

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

// maxJacobian limits the slots listed for a Jacobian and its entries, to about 1 GB.
const maxJacobian = 1 << 26

// A Jacobian is the derivative of h = x − f in the first entries of z. Its row i
// is a reverse sweep over the cone of f_i: the slots on a path from those entries
// to it. The entries that the cone reaches are the pattern of the row.
type Jacobian struct {
	sparse.Matrix
	tape    *Tape
	f       View
	cones   []int32 // end to end, each from f_i back
	bounds  []int32
	adjoint []float64 // zero, between rows, on every slot of a cone
}

// Jacobian finds the pattern of the derivative of x − f in z[:columns].
func (t *Tape) Jacobian(f View, columns int) (*Jacobian, error) {
	j := &Jacobian{tape: t, f: f, bounds: make([]int32, 1, f.Len()+1), adjoint: make([]float64, f.end)}
	j.Reset(f.Len(), 8*f.Len())
	j.cones = make([]int32, 0, f.end)
	// A slot that depends on the columns holds the last row that met it, from 1.
	// The others hold a number past any row, and so are never entered.
	const inert = 1<<31 - 1
	met := make([]int32, f.end)
	for slot := int32(columns); slot < f.end; slot++ {
		met[slot] = inert
		for _, e := range t.row(slot) {
			if met[e.from] == 0 {
				met[slot] = 0
				break
			}
		}
	}
	for i, slot := range f.slots {
		row := int32(i)
		met[row] = row + 1
		j.Columns = append(j.Columns, row) // the diagonal comes first
		if met[slot] <= row {
			j.enter(slot, row+1, met)
		}
		slices.Reverse(j.cones[j.bounds[i]:])
		j.bounds = append(j.bounds, int32(len(j.cones)))
		j.EndRow()
		if len(j.cones)+len(j.Columns) > maxJacobian {
			return nil, fmt.Errorf("the problem is too large: the Jacobian of f has over %d entries and intermediates", maxJacobian)
		}
	}
	j.Values = slices.Grow(j.Values, len(j.Columns))[:len(j.Columns)]
	return j, nil
}

func (j *Jacobian) enter(slot, stamp int32, met []int32) {
	met[slot] = stamp
	if slot < j.tape.unknowns {
		j.Columns = append(j.Columns, slot)
		return
	}
	for _, e := range j.tape.row(slot) {
		if met[e.from] < stamp {
			j.enter(e.from, stamp, met)
		}
	}
	j.cones = append(j.cones, slot)
}

// Update sets the values to those at the tape's last evaluation.
func (j *Jacobian) Update() {
	adjoint, terms, start := j.adjoint, j.tape.terms, j.tape.start
	for i, output := range j.f.slots {
		adjoint[i]++
		adjoint[output]--
		for _, slot := range j.cones[j.bounds[i]:j.bounds[i+1]] {
			if a := adjoint[slot]; a != 0 {
				adjoint[slot] = 0
				for _, e := range terms[start[slot]:start[slot+1]] {
					adjoint[e.from] += a * e.partial
				}
			}
		}
		columns, values := j.Row(i)
		for k, column := range columns {
			values[k], adjoint[column] = adjoint[column], 0
		}
	}
}
