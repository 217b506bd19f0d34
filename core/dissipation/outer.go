package dissipation

import (
	"cmp"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// An outerProblem is a program of one long inequality, with each matrix left as a sum of outer products.
// Its symbols are measured in their units times radius, each variable in 2^shifts, and the whole in 2^shift.
type outerProblem struct {
	*program
	sdp.Problem
	run    *part
	views  []block
	radius float64
	shift  int
	shifts []int
	places []int // of each variable among the solver's unknowns, or lmi.None
	signs  []int // the block that holds each variable's sign, or lmi.None
}

// A solved is a problem with the solver's answer.
type solved struct {
	*outerProblem
	sdp.Solution
}

// bounded reports whether the solver found a point, and not a ray or nothing.
func (s *solved) bounded() bool {
	const rough = 1e-2
	return len(s.Points) > 0 || s.X != nil && s.Error < rough
}

// newOuterProblem adds penalty·bound·I to the squares. For the instance, that is a price on its size.
// A program with null directions has that slack in its signs too.
func newOuterProblem(p *program, penalty, bound float64) *outerProblem {
	o := &outerProblem{program: p, run: p.parts[0], radius: 1, shifts: make([]int, len(p.variables))}
	o.views = p.blocks(o.run)
	dictionaries := make([]dictionary, len(o.views))
	entries := make([][]sdp.Entry, len(o.views)) // by variable, not yet by unknown
	sizes := make([]float64, len(p.variables)+1) // of each variable's squares, and last of the constant's
	for k := range o.views {
		d := &dictionaries[k]
		d.block, d.index = &o.views[k], map[key]int{}
		for _, s := range o.run.summands {
			for _, product := range s.Products {
				a, left := d.find(product.Left)
				b, right := d.find(product.Right)
				value := o.run.Weight(product, d.block.index).Float64() * left * right
				if at := (s.variable + len(sizes)) % len(sizes); value != 0 {
					sizes[at] += math.Abs(value)
					if a != b {
						value /= 2
					}
					entries[k] = append(entries[k], sdp.Entry{Unknown: s.variable, Row: a, Col: b, Value: value})
				}
			}
		}
	}
	o.chooseScales(sizes)
	o.placeVariables()
	slack := penalty * cmp.Or(math.Abs(math.Ldexp(bound, -o.shift)), 1)
	if usualBound := 1e-2; math.IsInf(bound, 1) {
		slack = penalty * usualBound
	}
	for k, d := range dictionaries {
		size := len(d.block.symbols)
		for at, e := range entries[k] {
			entries[k][at].Unknown, entries[k][at].Value = o.place(e.Unknown), o.scaled(e.Unknown, e.Value*o.radius*o.radius)
		}
		for i := 0; i < size && slack > 0; i++ {
			entries[k] = append(entries[k], sdp.Entry{Unknown: sdp.Constant, Row: len(d.vectors), Col: len(d.vectors), Value: slack})
			d.vectors = append(d.vectors, make([]float64, size))
			d.vectors[len(d.vectors)-1][i] = 1
		}
		if len(d.vectors) == 0 {
			d.vectors = [][]float64{make([]float64, size)}
		}
		o.Blocks = append(o.Blocks, sdp.Block{Size: size, A: entries[k], Vectors: d.vectors})
	}
	o.addScalars(slack)
	return o
}

// chooseScales takes the radius from the first assumption that bounds anything, and gives all else the size 1.
func (o *outerProblem) chooseScales(sizes []float64) {
	valueUnit := slices.MaxFunc(append(exact.Vector{one.Shift(-widest)}, o.units.Oracle...), exact.Number.Cmp).Float64()
	size := func(s summand) float64 {
		sum := sizes[(s.variable+len(sizes))%len(sizes)]
		for k := 0; k < len(s.Values) && sum == 0; k++ {
			sum = math.Abs(s.Values[k].Coefficient.Float64()) * valueUnit
		}
		return sum
	}
	for _, s := range o.run.summands {
		if s.variable >= len(o.System.Unknowns) && !s.Constant.IsZero() && size(s) > 0 {
			o.radius = math.Sqrt(math.Abs(s.Constant.Float64()) / size(s))
			break
		}
	}
	measure := 0.0
	for _, s := range o.run.summands {
		whole := max(size(s)*o.radius*o.radius, math.Abs(s.Constant.Float64()))
		if s.variable == lmi.None {
			measure = max(measure, whole)
		} else if whole > 0 {
			o.shifts[s.variable] = -math.Ilogb(whole)
		}
	}
	o.shift = math.Ilogb(cmp.Or(measure, 1))
	for k := range o.shifts {
		o.shifts[k] += o.shift
	}
}

// scaled returns a variable's coefficient in the solver's units.
func (o *outerProblem) scaled(variable int, coefficient float64) float64 {
	if variable == lmi.None {
		return math.Ldexp(coefficient, -o.shift)
	}
	return math.Ldexp(coefficient, o.shifts[variable]-o.shift)
}

func (o *outerProblem) place(variable int) int {
	if variable == lmi.None {
		return sdp.Constant
	}
	return o.places[variable]
}

func (o *outerProblem) placeVariables() {
	o.places = slices.Repeat([]int{lmi.None}, len(o.variables))
	for k := range o.variables {
		if _, solved := o.solved[k]; !solved {
			o.places[k] = o.Unknowns
			o.Unknowns++
		}
	}
	for k, v := range o.variables {
		if _, solved := o.solved[k]; solved && !v.zero {
			var shares []sdp.Share
			for _, c := range o.of(column{k, lmi.One}) {
				shares = append(shares, sdp.Share{Unknown: o.place(c.variable), Value: math.Ldexp(o.scaled(c.variable, c.value.Float64()), o.shift-o.shifts[k])})
			}
			o.places[k], o.Derived = o.Unknowns+len(o.Derived), append(o.Derived, shares)
		}
	}
}

func (o *outerProblem) addScalars(slack float64) {
	budget := sdp.Block{Size: 1}
	for _, c := range o.run.constant() {
		budget.A = append(budget.A, sdp.Entry{Unknown: o.place(c.variable), Value: o.scaled(c.variable, c.value.Float64())})
	}
	o.Blocks = append(o.Blocks, budget)
	o.signs = slices.Repeat([]int{lmi.None}, len(o.variables))
	for k, v := range o.variables {
		if v.Signed && !v.zero {
			o.signs[k], o.Blocks = len(o.Blocks), append(o.Blocks, sdp.Block{Size: 1, A: []sdp.Entry{{Unknown: o.places[k], Value: 1}}})
			if sign := &o.Blocks[o.signs[k]]; len(o.run.null) > 0 {
				sign.A = append(sign.A, sdp.Entry{Unknown: sdp.Constant, Value: slack})
			}
		}
	}
	for _, weights := range o.weightMatrices() {
		var b sdp.Block
		for _, k := range weights {
			i, j, share := o.variables[k].place()
			b.Size, b.A = max(b.Size, i+1), append(b.A, sdp.Entry{Unknown: o.places[k], Row: i, Col: j, Value: o.scaled(k, share.Float64())})
		}
		o.Blocks = append(o.Blocks, b)
	}
}

func (o *outerProblem) cost() []float64 {
	cost := make([]float64, o.Unknowns)
	cost[o.places[o.Bound]] = 1
	return cost
}

// weight returns a variable at a point of the solver, in the solver's units.
func (o *outerProblem) weight(variable int, x []float64) (sum float64) {
	switch at := o.places[variable]; {
	case at == lmi.None:
		return 0
	case at < len(x):
		return x[at]
	default:
		for _, share := range o.Derived[at-len(x)] {
			if share.Unknown != sdp.Constant {
				share.Value *= x[share.Unknown]
			}
			sum += share.Value
		}
		return sum
	}
}

// certificate returns the one at a point of the solver.
func (o *outerProblem) certificate(x []float64) lmi.Certificate {
	free := make(exact.Vector, len(o.variables))
	for k, at := range o.places {
		if at >= 0 && at < len(x) {
			free[k] = exact.Float(x[at]).Shift(o.shifts[k])
		}
	}
	values, proofs := o.program.certificate(free, &lmi.Factors{lmi.One: one})
	return lmi.Certificate{Values: values, Proofs: proofs}
}

// A dictionary lists the factors of a block's products, with each direction once and of length 1.
type dictionary struct {
	block   *block
	index   map[key]int
	vectors [][]float64
	lengths []float64
}

// A key is a sum of vectors, in order and divided by its first coefficient. Longer sums are not shared.
type key [4]struct {
	index       int
	coefficient float64
}

// find returns the vector of the dictionary, and the multiple of it, that a sum stands for.
func (d *dictionary) find(s lmi.Sum) (index int, multiple float64) {
	var k key
	first := slices.MinFunc(s, func(p, q lmi.Part) int { return cmp.Compare(p.Index, q.Index) }).Coefficient.Float64()
	for at := 0; at < len(s) && len(s) <= len(k); at++ {
		k[at].index, k[at].coefficient = s[at].Index+1, s[at].Coefficient.Float64()/first
	}
	slices.SortFunc(k[:], func(p, q struct {
		index       int
		coefficient float64
	}) int {
		return cmp.Compare(p.index, q.index)
	})
	if index, known := d.index[k]; known && len(s) <= len(k) {
		return index, first * d.lengths[index]
	}
	v := d.block.evaluate(make([]float64, len(d.block.symbols)), s)
	length := math.Sqrt(kernel.Dot(v, v))
	if length == 0 {
		return 0, 0
	}
	for i := range v {
		v[i] /= length
	}
	d.index[k], d.vectors, d.lengths = len(d.vectors), append(d.vectors, v), append(d.lengths, length/first)
	return len(d.vectors) - 1, length
}
