package proof

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
)

// squares writes products whose matrices are positive semidefinite as a sum of squares. What
// each draw adds to a vector has mean zero given all before it, so each has squares of its own.
func (s *gramBasis) squares(products []lmi.Product) (written sum) {
	for block, symbols := range s.Blocks(s.Mentioned(products)) {
		if len(symbols) == 0 {
			continue
		}
		parts, span := s.parts(block)
		matrix := s.Matrix(products, block, len(parts), func(factor lmi.Sum) exact.Vector {
			weights, ok := span.Express(s.inBlock(s.entries(s.Vector(factor)), block))
			s.nameless = s.nameless || !ok
			return weights
		})
		for _, square := range factorise(matrix) {
			// The pivot, whose coefficient is 1, comes first.
			weights, vectors := exact.Vector{one}, []*vector{parts[square.pivot]}
			for k, c := range square.row {
				if k != square.pivot && !c.IsZero() {
					weights, vectors = append(weights, c), append(vectors, parts[k])
				}
			}
			// The symbols of a mean over a batch are not in the units of its deviation.
			if block > 0 && !s.Kappa.Equal(one) && slices.ContainsFunc(vectors, func(v *vector) bool { return !v.perIndex }) {
				s.nameless = true
			}
			z := s.combine(weights, vectors)
			written = written.and(square.weight, product(z, z))
		}
	}
	return written
}

func (s *gramBasis) inBlock(entries exact.Vector, block int) exact.Vector {
	part := make(exact.Vector, len(entries))
	for k, x := range entries {
		if s.Symbols[k].Block == block {
			part[k] = x
		}
	}
	return part
}

// parts returns a basis of a block: the named vectors that lie in it, and then the parts that others have in it.
func (s *gramBasis) parts(block int) (parts []*vector, span *exact.Span) {
	span = new(exact.Span)
	operator := "mean"
	if block > 0 {
		if operator = "dev"; s.wholeRun() {
			operator += "_" + s.indices[block]
		}
	}
	for _, whole := range []bool{true, false} {
		for _, v := range s.basis {
			part := *v
			if part.entries = s.inBlock(v.entries, block); part.entries.Equal(v.entries) != whole {
				continue
			}
			if !whole {
				part.sum = just(operator + "(" + v.String() + ")")
			}
			if _, added := span.Include(part.entries); added {
				parts = append(parts, &part)
			}
		}
	}
	return parts, span
}

// A square is weight·(row·v)², where the row has a 1 at the pivot.
type square struct {
	weight exact.Number
	row    exact.Vector
	pivot  int
}

// factorise completes the squares of a positive semidefinite matrix, given by its lower triangle. It takes the shortest each time.
func factorise(lower exact.Matrix) (squares []square) {
	rest := make(exact.Matrix, len(lower))
	for i := range rest {
		for j := range rest {
			rest[i] = append(rest[i], lower[max(i, j)][min(i, j)])
		}
	}
	for {
		var best square
		shortest := 0
		for p, row := range rest {
			if row.At(p).Sign() <= 0 {
				continue
			}
			candidate, length := square{row[p], row.Times(row[p].Inv()), p}, len(numeral(row[p]))
			for _, c := range candidate.row {
				if !c.IsZero() {
					length += len(numeral(c.Abs()))
				}
			}
			if shortest == 0 || length < shortest {
				best, shortest = candidate, length
			}
		}
		if shortest == 0 {
			return squares
		}
		squares = append(squares, best)
		for i := range rest {
			rest[i] = rest[i].Plus(best.weight.Mul(best.row.At(i)).Neg(), best.row)
		}
	}
}
