package lmi

import (
	"cmp"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A summand is an unknown times a factor and a coefficient.
type summand struct {
	unknown     int
	factor      Factor
	coefficient exact.Number
}

// requirePositive asks that a sum of unknowns be positive.
func (s *System) requirePositive(name string, sum ...summand) {
	block := Block{Name: "the sign of " + name, Size: 1, Stage: s.stage}
	for _, t := range sum {
		block.Entries = append(block.Entries, Entry{Unknown: int32(t.unknown), Factor: t.factor, Value: t.coefficient})
	}
	s.Blocks = append(s.Blocks, block)
}

func (s *System) requireSign(unknown int) {
	s.requirePositive(s.Unknowns[unknown].Name, summand{unknown, One, one})
}

// A term is a form times an unknown and a factor.
type term struct {
	unknown int
	factor  Factor
	form    form
}

// An inequality asks that the sum of its terms be positive.
type inequality struct {
	name  string
	terms []term
}

func (q *inequality) add(unknown int, factor Factor, c exact.Number, f form) {
	if !c.Equal(one) {
		f = f.times(c)
	}
	q.terms = append(q.terms, term{unknown, factor, f})
}

// merged returns the terms with each unknown and factor once. So V − V⁺ cancels
// here, and not in the solver's floats.
func (q *inequality) merged() (terms []term) {
	slices.SortStableFunc(q.terms, func(a, b term) int {
		return cmp.Or(cmp.Compare(a.unknown, b.unknown), cmp.Compare(a.factor, b.factor))
	})
	for _, t := range q.terms {
		if last := len(terms) - 1; last >= 0 && terms[last].unknown == t.unknown && terms[last].factor == t.factor {
			terms[last].form = terms[last].form.add(t.form)
		} else {
			terms = append(terms, t)
		}
	}
	return terms
}

// require adds the blocks of q. Symbols that occur in no term are left out.
// It returns the row of each mean symbol in the first block added, or −1.
func (s *System) require(q *inequality) (meanRows []int) {
	terms := q.merged()
	var rows [valuePart + 1][]int
	var cells [valuePart + 1]int
	for _, t := range terms {
		for _, c := range t.form {
			for len(rows[c.part]) <= int(c.row) {
				rows[c.part] = append(rows[c.part], -1)
			}
			cells[c.part]++
			rows[c.part][c.row] = 0
			if c.part != valuePart {
				rows[c.part][c.col] = 0
			}
		}
	}
	var first [valuePart + 1]int
	for part, what := range [...]string{"the mean block of ", "the deviation block of ", "a function value in "} {
		size := number(rows[part])
		first[part] = len(s.Blocks)
		block := Block{Name: what + q.name, Size: 1, Stage: s.stage}
		if part == valuePart {
			s.Blocks = append(s.Blocks, slices.Repeat([]Block{block}, size)...)
		} else if size > 0 {
			block.Size, block.Entries = size, make([]Entry, 0, cells[part])
			s.Blocks = append(s.Blocks, block)
		}
	}
	for _, t := range terms {
		for _, c := range t.form {
			entry, at := Entry{Unknown: int32(t.unknown), Factor: t.factor, Value: c.value}, first[c.part]
			if c.part == valuePart {
				at += rows[valuePart][c.row]
			} else {
				entry.Row, entry.Col = int16(rows[c.part][c.row]), int16(rows[c.part][c.col])
			}
			s.Blocks[at].Entries = append(s.Blocks[at].Entries, entry)
		}
	}
	return rows[meanPart]
}

// number replaces the entries that are not −1 by 0, 1, ..., and counts them.
func number(rows []int) (count int) {
	for k, row := range rows {
		if row >= 0 {
			rows[k] = count
			count++
		}
	}
	return count
}

// requireBounding adds an inequality V − Σ λ·h > 0 whose mean block will bound
// the output. V has a free quadratic part, so the output's symbols occur in it.
func (s *System) requireBounding(q *inequality, output vector) {
	s.positive = len(s.Blocks)
	for symbol, row := range s.require(q) {
		if row >= 0 {
			s.output = append(s.output, output.mean.At(symbol))
		}
	}
}
