package lmi

import (
	"context"
	"errors"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// checkSquares makes sure that the matrix of the products is positive semidefinite in each block.
// It vanishes on the null directions, so it is enough that it be definite on the symbols at which none of them begins.
func (q *Inequality) checkSquares(ctx context.Context, products []Product, null exact.Matrix) error {
	tested := q.Mentioned(products)
	leads := map[int]bool{}
	for _, d := range null {
		lead := d.Lead()
		if lead < 0 || len(d) > len(q.Symbols) || leads[lead] || !q.inOneBlock(d) {
			return flaw("%s: a null direction is malformed", q.Name)
		}
		if leads[lead], tested[lead] = true, false; !q.image(products, d).IsZero() {
			return flaw("%s: the squares do not vanish in a null direction", q.Name)
		}
	}
	for block, symbols := range q.Blocks(tested) {
		if len(symbols) == 0 {
			continue
		}
		positive, err := q.definite(ctx, products, block, symbols)
		if err != nil {
			return err
		} else if !positive {
			return flaw("%s: what is left is not a sum of squares", q.Name)
		}
	}
	return nil
}

// Mentioned reports for each symbol whether some vector of the products has a part in it.
func (b *Basis) Mentioned(products []Product) []bool {
	seen, mentioned := make([]bool, len(b.Vectors)), make([]bool, len(b.Symbols))
	for _, p := range products {
		for _, factor := range [...]Sum{p.Left, p.Right} {
			for _, part := range factor {
				for k, v := 0, b.Vectors[part.Index]; k < v.Len() && !seen[part.Index]; k++ {
					mentioned[k] = mentioned[k] || v.Has(k)
				}
				seen[part.Index] = true
			}
		}
	}
	return mentioned
}

// Blocks sorts the marked symbols by block.
func (b *Basis) Blocks(marked []bool) (blocks [][]int) {
	for k, s := range b.Symbols {
		for len(blocks) <= s.Block {
			blocks = append(blocks, nil)
		}
		if marked[k] {
			blocks[s.Block] = append(blocks[s.Block], k)
		}
	}
	return blocks
}

func (b *Basis) inOneBlock(d exact.Vector) bool {
	for k, x := range d {
		if !x.IsZero() && b.Symbols[k].Block != b.Symbols[d.Lead()].Block {
			return false
		}
	}
	return true
}

// image returns twice the products' matrix times a direction that lies in one block.
func (b *Basis) image(products []Product, d exact.Vector) exact.Scaled {
	block := b.Symbols[d.Lead()].Block
	along := map[int]exact.Number{}
	length := func(s Sum) (sum exact.Number) {
		for _, p := range s {
			if _, known := along[p.Index]; !known {
				along[p.Index] = b.Vectors[p.Index].Dot(d)
			}
			sum = sum.Add(p.Coefficient.Mul(along[p.Index]))
		}
		return sum
	}
	weights := make(exact.Vector, len(b.Vectors))
	add := func(c exact.Number, s Sum) {
		for k := 0; k < len(s) && !c.IsZero(); k++ {
			weights[s[k].Index] = weights[s[k].Index].Add(c.Mul(s[k].Coefficient))
		}
	}
	for _, p := range products {
		add(b.Weight(p, block).Mul(length(p.Left)), p.Right)
		add(b.Weight(p, block).Mul(length(p.Right)), p.Left)
	}
	return exact.Sum(weights, b.Vectors).Only(func(k int) bool { return b.Symbols[k].Block == block })
}

// definite reports whether the products' matrix is positive definite on some symbols of one block.
func (b *Basis) definite(ctx context.Context, products []Product, block int, symbols []int) (bool, error) {
	if b.surelyDefinite(products, block, symbols) {
		return true, nil
	}
	bits := 0
	for _, v := range b.Vectors {
		bits = max(bits, v.Bits())
	}
	if len(symbols) > maxEliminated || exact.EliminationWork(len(symbols), 2*bits) > maxWork {
		return false, nil
	}
	entries := make([]exact.Vector, len(b.Vectors))
	matrix := b.Matrix(products, block, len(symbols), func(s Sum) (sum exact.Vector) {
		for _, p := range s {
			for k := len(entries[p.Index]); k < len(symbols); k++ {
				entries[p.Index] = append(entries[p.Index], b.Vectors[p.Index].At(symbols[k]))
			}
			sum = sum.Plus(p.Coefficient, entries[p.Index])
		}
		return sum
	})
	positive, err := exact.PositiveDefinite(ctx, matrix)
	if errors.Is(err, exact.ErrTooLong) {
		return false, flaw("%s", err)
	}
	return positive, err
}

// Where the error bounds do not decide, a matrix is written out in rationals if it has at most so many rows,
// and its vectors are short enough for that and the elimination to take about a second.
const maxEliminated, maxWork = 100, 1e14
