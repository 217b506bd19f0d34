package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLanesAgreeWithTheirPlainTwins(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	normals := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = source.NormFloat64()
		}
		return x
	}
	const lanes, count = 7, 5
	for _, width := range []int{4, 8, 12, 16, 20, 24, 32, 40, 48, 56} {
		for _, step := range []int{0, width} {
			rows := Rows{Table: normals((count + lanes) * width), Step: step}
			for i := range count {
				rows.Picks = append(rows.Picks, Pick{i * width, source.Float64(), source.Float64(), source.Float64()})
			}
			for range lanes {
				rows.Chosen = append(rows.Chosen, source.Int32N(count))
			}
			x, each := Lanes{normals(lanes * width), width}, normals(lanes)
			wantX, wantEach := slices.Clone(x.Data), slices.Clone(each)
			x.Dots(each, rows)
			x.Add(each, rows)
			dotRowsGo(wantEach, wantX, width, rows.Table, step, rows.Picks, rows.Chosen)
			addRowsGo(wantEach, wantX, width, rows.Table, step, rows.Picks, rows.Chosen)
			if !floats.EqualApprox(each, wantEach, 1e-13) || !floats.EqualApprox(x.Data, wantX, 1e-13) {
				t.Errorf("width %d, step %d: got %v, want %v", width, step, each, wantEach)
			}

			term := Term{Table: rows.Table, Chosen: rows.Chosen, Reads: rows.Picks, Sums: each, By: normals(lanes)}
			for i := range count {
				term.Writes = append(term.Writes, Pick{Offset: (count - i) * width, Scale: source.Float64(), Keep: 1})
			}
			if step > 0 {
				term.Moves, term.Trace, term.Gains = slices.Concat(rows.Picks[1:], rows.Picks[:1]), normals(lanes*width), normals(lanes)
				for i := range term.Writes {
					term.Writes[i].Offset = 0
				}
			}
			twin := term
			twin.Sums, twin.Trace = wantEach, slices.Clone(term.Trace)
			x.Update(&term)
			updateByPasses(Lanes{wantX, width}, &twin)
			if got, want := slices.Concat(each, x.Data, term.Trace), slices.Concat(wantEach, wantX, twin.Trace); !floats.EqualApprox(got, want, 1e-11) {
				t.Errorf("update at width %d, step %d: got %v, want %v", width, step, got, want)
			}
		}
	}
}
