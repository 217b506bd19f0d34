package lagrangian

import (
	"gonum.org/v1/gonum/floats"
)

// vector returns n zeros. Small vectors share a block, since in a run of 100
// microseconds the first allocation of each size is a noticeable cost.
func (r *run) vector(n int) []float64 {
	const block = 1024
	if n > len(r.spare) {
		if n > block/4 {
			return make([]float64, n)
		}
		r.spare = make([]float64, block)
	}
	v := r.spare[:n:n]
	r.spare = r.spare[n:]
	return v
}

// move sets dst = from + t·by.
func move(dst, from []float64, t float64, by []float64) {
	floats.AddScaledTo(dst, from[:len(dst)], t, by[:len(dst)])
}

func rescale(v []float64, c float64) { floats.Scale(c, v) }
