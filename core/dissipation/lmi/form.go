package lmi

import "github.com/lurie-toolbox/lurie/core/exact"

var one, minusOne = exact.Int(1), exact.Int(-1)

// A vector depends on the index i. It is its mean over i plus a deviation with
// mean zero, each a combination of its own list of symbols.
type vector struct{ mean, dev exact.Vector }

func (v vector) plus(c exact.Number, w vector) vector {
	return vector{v.mean.Plus(c, w.mean), v.dev.Plus(c, w.dev)}
}

func (v vector) add(w vector) vector { return v.plus(one, w) }

func (v vector) minus(w vector) vector { return v.plus(minusOne, w) }

func (v vector) times(c exact.Number) vector { return vector{}.plus(c, v) }

func (v vector) equal(w vector) bool { return v.mean.Equal(w.mean) && v.dev.Equal(w.dev) }

// combine returns Σ row[k]·vectors[k].
func combine(row exact.Vector, vectors []vector) (sum vector) {
	for k, c := range row {
		if !c.IsZero() {
			sum = sum.plus(c, vectors[k])
		}
	}
	return sum
}

// apply returns each row's combination of the vectors.
func apply(rows exact.Matrix, vectors []vector) []vector {
	images := make([]vector, len(rows))
	for k, row := range rows {
		images[k] = combine(row, vectors)
	}
	return images
}

// symbols hands out the free quantities of one inequality.
type symbols struct{ means, devs, values int }

func (s *symbols) mean() vector {
	s.means++
	return vector{mean: exact.Unit(s.means - 1)}
}

func (s *symbols) dev() vector {
	s.devs++
	return vector{dev: exact.Unit(s.devs - 1)}
}

// value returns a scalar of which only the sign, ≥ 0, is known.
func (s *symbols) value() form {
	s.values++
	return form{{place{valuePart, int32(s.values - 1), 0}, one}}
}

func (s *symbols) state(size int) []vector {
	state := make([]vector, size)
	for k := range state {
		state[k] = s.mean()
	}
	return state
}

// The three parts of a form.
const (
	meanPart = iota
	devPart
	valuePart
)

// A place is an entry of the lower triangle of a part; for a value, col is 0.
type place struct{ part, row, col int32 }

func (p place) order() int64 { return int64(p.part)<<48 | int64(p.row)<<24 | int64(p.col) }

type cell struct {
	place
	value exact.Number
}

// A form is an expectation over i: a quadratic form in the mean symbols, one in
// the deviation symbols, and a multiple of each value. Its cells are in order,
// and none is 0.
type form []cell

// inner returns E⟨a, b⟩ = ⟨mean a, mean b⟩ + E⟨dev a, dev b⟩.
func inner(a, b vector) form {
	var f form
	return f.withProduct(meanPart, a.mean, b.mean).withProduct(devPart, a.dev, b.dev)
}

func (f form) withProduct(part int32, a, b exact.Vector) form {
	if len(a) == 0 || len(b) == 0 {
		return f
	}
	support := make([]int, 0, 16)
	for k := range max(len(a), len(b)) {
		if !a.At(k).IsZero() || !b.At(k).IsZero() {
			support = append(support, k)
		}
	}
	for at, i := range support {
		for _, j := range support[:at+1] {
			value := a.At(i).Mul(b.At(j))
			if i != j {
				value = value.Add(a.At(j).Mul(b.At(i))).Shift(-1)
			}
			if !value.IsZero() {
				f = append(f, cell{place{part, int32(i), int32(j)}, value})
			}
		}
	}
	return f
}

// plus returns f + c·g.
func (f form) plus(c exact.Number, g form) form {
	if c.IsZero() || len(g) == 0 {
		return f
	}
	sum := make(form, 0, len(f)+len(g))
	for _, next := range g {
		for len(f) > 0 && f[0].order() < next.order() {
			sum, f = append(sum, f[0]), f[1:]
		}
		next.value = c.Mul(next.value)
		if len(f) > 0 && f[0].place == next.place {
			next.value, f = next.value.Add(f[0].value), f[1:]
		}
		if !next.value.IsZero() {
			sum = append(sum, next)
		}
	}
	return append(sum, f...)
}

func (f form) add(g form) form { return f.plus(one, g) }

func (f form) minus(g form) form { return f.plus(minusOne, g) }

func (f form) times(c exact.Number) form { return form(nil).plus(c, f) }
