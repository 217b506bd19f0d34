package slowest

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A term adds weight·(left X rightᵀ + right X leftᵀ) to block to, where X is block from.
type term[T number[T]] struct {
	to, from    int
	weight      T
	left, right matrix[T]
}

// packed is the place of entry (a, b) of a symmetric matrix, stored by rows up to the diagonal.
func packed(a, b int) int { return max(a, b)*(max(a, b)+1)/2 + min(a, b) }

func blockStarts(sizes []int) []int {
	starts := make([]int, len(sizes)+1)
	for k, size := range sizes {
		starts[k+1] = starts[k] + packed(size, 0)
	}
	return starts
}

// assemble returns the matrix of a sum of terms, on packed blocks.
func assemble[T number[T]](sizes []int, terms []term[T]) matrix[T] {
	starts := blockStarts(sizes)
	result := newMatrix[T](starts[len(sizes)], starts[len(sizes)])
	for _, t := range terms {
		for a, left := range t.left {
			for c, l := range left {
				if l.IsZero() {
					continue
				}
				l = l.Mul(t.weight)
				for b, right := range t.right {
					row := result[starts[t.to]+packed(a, b)][starts[t.from]:]
					for d, r := range right {
						if r.IsZero() {
							continue
						}
						product := l.Mul(r)
						if a == b {
							product = product.Add(product)
						}
						row[packed(c, d)] = row[packed(c, d)].Add(product)
					}
				}
			}
		}
	}
	return result
}

// A system is a method on one instance. It writes each vector as dimension rows
// of coefficients on p.
type system[T field[T]] struct {
	*model[T]
	instance        Instance
	dimension, size int // size counts p, and the extra entries after it
	shares          []T
	hessians        []matrix[T] // of each group
	mean            matrix[T]   // the Hessian of g
	errors          []matrix[T] // of each group: a relative error is δ times this times its gradient
	pointRows       []matrix[T]
}

func (m *model[T]) at(in Instance, extra int) *system[T] {
	s := &system[T]{model: m, instance: in, dimension: in.dimension(), size: m.blocks(in)[0] + extra}
	mean := newMatrix[exact.Number](s.dimension, s.dimension)
	for k, g := range in.Groups {
		hessian, direction := in.matrices(k)
		mean.add(g.Share, hessian)
		s.shares = append(s.shares, m.number(g.Share))
		s.hessians, s.errors = append(s.hessians, convert(hessian, m.number)), append(s.errors, convert(direction, m.number))
	}
	s.mean = convert(mean, m.number)
	for _, point := range m.points {
		s.pointRows = append(s.pointRows, s.vector(point, draw[T]{}, 0))
	}
	return s
}

// matrices returns the Hessian of group k, and the map from a gradient to its error at δ = 1.
func (in Instance) matrices(k int) (hessian, direction matrix[exact.Number]) {
	if in.Plane == nil {
		curvature, sign := in.Groups[k].Curvature, in.ErrorSign
		if sign < 0 && curvature.Sign() < 0 {
			sign = 1 // the gradient itself pushes away from x*
		}
		return matrix[exact.Number]{{curvature}}, matrix[exact.Number]{{exact.Int(int64(sign))}}
	}
	cos, sin := in.Plane[0], in.Plane[1].Mul(exact.Int(int64(1-2*k)))
	along, across := in.Groups[0].Curvature, in.Groups[1].Curvature
	outer := matrix[exact.Number]{{cos}, {sin}}.times(matrix[exact.Number]{{cos, sin}})
	return diagonal(2, 0, 2, across).add(along.Sub(across), outer), matrix[exact.Number]{{cos.Neg(), sin.Neg()}, {{}, {}}}
}

// A draw is the group of the index i, and the inputs that follow from it.
type draw[T number[T]] struct {
	group  int
	inputs []matrix[T]
}

// draw returns the inputs for i in a group. With noise, p's last entry is the
// constant 1, and spread is ∇f_i(x*).
func (s *system[T]) draw(group int, spread T) draw[T] {
	d := draw[T]{group, make([]matrix[T], len(s.Inputs))}
	for k, in := range s.Inputs {
		switch in.Kind {
		case firstorder.Full:
			d.inputs[k] = s.mean.times(s.pointRows[in.Point])
		case firstorder.Component:
			d.inputs[k] = s.hessians[in.Component].times(s.pointRows[in.Point])
		case firstorder.Sample:
			d.inputs[k] = s.hessians[group].times(s.pointRows[in.Point])
			d.inputs[k][0][s.size-1] = d.inputs[k][0][s.size-1].Add(spread)
		}
	}
	for k, in := range s.Inputs {
		if in.Kind == firstorder.Error {
			d.inputs[k] = newMatrix[T](s.dimension, s.size).add(s.number(in.Relative), s.errors[group].times(d.inputs[in.Of]))
			if s.instance.Push {
				d.inputs[k][0][s.size-1] = s.number(in.Absolute)
			}
		}
	}
	return d
}

// draws returns the weight of each group that i can fall in. Explicit matrices draw only a mode.
func (s *system[T]) draws() []T {
	if s.Has(firstorder.Component) {
		return []T{s.one}
	}
	return s.shares
}

// vector writes a sum on p. Row i counts as its group's mean, and row j as that of group other.
func (s *system[T]) vector(l sum[T], d draw[T], other int) matrix[T] {
	rows := newMatrix[T](s.dimension, s.size)
	add := func(row, column int, c T) { rows[row][column] = rows[row][column].Add(c) }
	for _, t := range l {
		switch t.role {
		case firstorder.State:
			for axis := range s.dimension {
				add(axis, t.index*s.dimension+axis, t.coefficient)
			}
		case firstorder.Mean:
			for k, share := range s.shares {
				add(0, s.tableMean(k, t.index), t.coefficient.Mul(share))
			}
		case firstorder.Own:
			add(0, s.tableMean(d.group, t.index), t.coefficient)
		case firstorder.Other:
			add(0, s.tableMean(other, t.index), t.coefficient)
		case firstorder.Read:
			rows.add(t.coefficient, d.inputs[t.index])
		case firstorder.OtherRead:
			rows.add(t.coefficient.Mul(s.hessians[other][0][0]), s.pointRows[s.Inputs[t.index].Point])
		}
	}
	return rows
}

func (s *system[T]) tableMean(group, table int) int {
	return len(s.states) + group*len(s.tables) + table
}

func (s *system[T]) vectors(sums []sum[T], d draw[T], other int) (rows matrix[T]) {
	for _, l := range sums {
		rows = append(rows, s.vector(l, d, other)...)
	}
	return rows
}

// tableColumns returns the coefficients of the tables' rows i, or j, in some sums.
func (s *system[T]) tableColumns(sums []sum[T], role firstorder.Role) matrix[T] {
	columns := newMatrix[T](len(sums), len(s.tables))
	for k, l := range sums {
		for _, t := range l {
			if t.role == role {
				columns[k][t.index] = t.coefficient
			}
		}
	}
	return columns
}

// move returns M_k − I, but for the jump of row i.
func (s *system[T]) move(mode mode[T], d draw[T]) matrix[T] {
	rows := s.vectors(mode.states, d, 0)
	for other := range s.shares {
		rows = append(rows, s.vectors(mode.others, d, other)...)
	}
	return append(rows, newMatrix[T](s.size-len(rows), s.size)...)
}

// growth returns the term for X ↦ MXMᵀ − X, where M − I is move. For a flow it is the derivative.
func (s *system[T]) growth(block int, weight T, move matrix[T]) term[T] {
	right := diagonal(len(move), 0, len(move), s.one)
	if s.Schedule != firstorder.Flow {
		right.add(s.half, move)
	}
	return term[T]{block, block, weight, move, right}
}

// congruence returns the term for X ↦ weight·aXaᵀ.
func (s *system[T]) congruence(to, from int, weight T, a matrix[T]) term[T] {
	return term[T]{to, from, weight.Mul(s.half), a, a}
}

// terms returns T − I for one step without noise.
func (s *system[T]) terms(modes []mode[T]) (terms []term[T]) {
	var noSpread T
	for group, share := range s.draws() {
		d := s.draw(group, noSpread)
		if len(s.tables) > 0 {
			terms = append(terms, s.tableTerms(modes[0], d)...)
			continue
		}
		for _, mode := range modes {
			terms = append(terms, s.growth(0, share.Mul(mode.probability), s.move(mode, d)))
		}
	}
	return terms
}

// tableTerms returns the terms of the package's two formulas that belong to one group k.
func (s *system[T]) tableTerms(mode mode[T], d draw[T]) []term[T] {
	n, share, first := s.instance.N, s.shares[d.group], s.tableMean(d.group, 0)
	count := s.instance.Groups[d.group].Share.Mul(n)
	part := s.number(count.Inv())
	move, jumpOfMeans := s.move(mode, d), s.vectors(mode.jumps, d, d.group)
	move[first:].add(part, jumpOfMeans)
	if count.Equal(exact.Int(1)) {
		return []term[T]{s.growth(0, share, move)}
	}

	jump, push := s.tableColumns(mode.jumps, firstorder.Own), s.tableColumns(mode.states, firstorder.Own)
	for range s.shares {
		push = append(push, s.tableColumns(mode.others, firstorder.Own)...)
	}
	push[first:].add(part, jump)
	drift, tables := s.tableColumns(mode.others, firstorder.Other), len(s.tables)
	block, scatter := 1+d.group, s.number(count.Sub(exact.Int(1)).Div(n.Mul(count)))
	return []term[T]{
		s.growth(0, share, move),
		s.congruence(0, block, share, push),
		s.growth(block, s.one, drift),
		{block, block, s.number(n.Inv()), diagonal(tables, 0, tables, s.one).add(s.one, drift), jump},
		s.congruence(block, 0, scatter, jumpOfMeans),
		s.congruence(block, block, scatter, jump),
	}
}
