package kernel

// A Descent is a vector x with a push d, which take steps along dense rows:
//
//	d ← d + turn·a,  and then  x ← shrink(Keep·(x + kick·a) + d, Cut).
type Descent struct {
	X, D      []float64
	Keep, Cut float64
}

// NewDescent pads x and d to whole vectors, as a store that is cut short holds up the next load.
func NewDescent(width int, keep, cut float64) *Descent {
	padded := (width + 7) &^ 7
	return &Descent{make([]float64, width, padded), make([]float64, width, padded), keep, cut}
}

// Step takes a step along a row, and returns the product of the new x with the next row.
func (s *Descent) Step(kick, turn float64, row, next []float64) float64 {
	padded := (len(s.X) + 7) &^ 7
	return descend(s.X[:padded], s.D[:padded], row[:len(s.X)], next[:len(s.X)], s.Keep, s.Cut, kick, turn)
}

func descendGo(x, d, row, next []float64, keep, cut, kick, turn float64) float64 {
	x, d = x[:len(row)], d[:len(row)]
	for j, a := range row {
		d[j] += turn * a
		x[j] = keep*(x[j]+kick*a) + d[j]
	}
	if cut != 0 {
		shrinkGo(cut, x)
	}
	return dotGo(x, next)
}
