package sdpa

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lurie-toolbox/lurie/core/sdp"
)

// marginNote explains a feasibility problem to the reader of the file.
const marginNote = `The inequalities are strict and homogeneous. The last unknown is their margin t, which is taken
from the diagonal of each block, and the last scalar rows keep the other unknowns in [-1, 1].
The cost is -t, so the inequalities hold exactly when the optimum is negative.`

// Write writes the problem at o.Gamma, under a comment that may have several
// lines. A nil o.Cost asks whether the homogeneous blocks can all be positive
// definite, and is written as the problem of their largest margin. The 1×1 blocks
// become one diagonal block, the last. Unknowns that occur nowhere are left out,
// because other solvers refuse them.
func Write(w io.Writer, p *sdp.Problem, o sdp.Objective, comment string) error {
	if err := p.Validate(); err != nil {
		return err
	}
	cost := o.Cost
	if cost == nil {
		p, comment = withMargin(p, o.Gamma), comment+"\n"+marginNote
		cost = append(make([]float64, p.Unknowns-1), -1)
	}
	sizes, lines := tabulate(p, o.Gamma)

	var head, body strings.Builder
	var costs []string
	previous := sdp.Constant
	for _, l := range lines {
		if l.Unknown != previous {
			previous, costs = l.Unknown, append(costs, decimal(cost[l.Unknown]))
		}
		fmt.Fprintln(&body, len(costs), l.block+1, l.Row+1, l.Col+1, decimal(l.Value))
	}
	for line := range strings.FieldsFuncSeq(comment, func(r rune) bool { return r == '\n' || r == '\r' }) {
		fmt.Fprintln(&head, "*", line)
	}
	fmt.Fprintf(&head, "%d\n%d\n%s\n%s\n", len(costs), len(sizes), strings.Join(sizes, " "), strings.Join(costs, " "))
	_, err := io.WriteString(w, head.String()+body.String())
	return err
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// withMargin takes a new unknown from every diagonal, and bounds the others.
func withMargin(p *sdp.Problem, gamma float64) *sdp.Problem {
	out := &sdp.Problem{Unknowns: p.Unknowns + 1}
	for _, block := range p.Blocks {
		entries := entriesAt(block, gamma)
		for i := range block.Size {
			entries = append(entries, sdp.Entry{Unknown: p.Unknowns, Row: i, Col: i, Value: -1})
		}
		out.Blocks = append(out.Blocks, sdp.Block{Size: block.Size, A: entries})
	}
	for i := range p.Unknowns {
		for _, sign := range []float64{1, -1} {
			out.Blocks = append(out.Blocks, sdp.Block{Size: 1, A: []sdp.Entry{{Unknown: sdp.Constant, Value: 1}, {Unknown: i, Value: sign}}})
		}
	}
	return out
}

// entriesAt lists the entries of A − γB.
func entriesAt(block sdp.Block, gamma float64) []sdp.Entry {
	entries := slices.Clone(block.A)
	for _, e := range block.B {
		e.Value *= -gamma
		entries = append(entries, e)
	}
	return entries
}

// A line is an entry of the file.
type line struct {
	sdp.Entry
	block int
}

func compareLines(a, b line) int {
	return cmp.Or(cmp.Compare(a.Unknown, b.Unknown), cmp.Compare(a.block, b.block), cmp.Compare(a.Row, b.Row), cmp.Compare(a.Col, b.Col))
}

// tabulate returns the block sizes and the entries of the file: sorted, each once, and none zero.
func tabulate(p *sdp.Problem, gamma float64) (sizes []string, lines []line) {
	for _, block := range p.Blocks {
		if block.Size > 1 {
			sizes = append(sizes, strconv.Itoa(block.Size))
		}
	}
	dense, scalars := 0, 0
	for _, block := range p.Blocks {
		k, offset := dense, 0
		if block.Size == 1 {
			k, offset = len(sizes), scalars
			scalars++
		} else {
			dense++
		}
		for _, e := range entriesAt(block, gamma) {
			e.Row, e.Col = offset+min(e.Row, e.Col), offset+max(e.Row, e.Col)
			if e.Unknown == sdp.Constant {
				e.Value = -e.Value
			}
			lines = append(lines, line{e, k})
		}
	}
	if scalars > 0 {
		sizes = append(sizes, strconv.Itoa(-scalars))
	}
	slices.SortStableFunc(lines, compareLines)
	for i := 1; i < len(lines); i++ {
		if compareLines(lines[i-1], lines[i]) == 0 {
			lines[i].Value, lines[i-1].Value = lines[i].Value+lines[i-1].Value, 0
		}
	}
	return sizes, slices.DeleteFunc(lines, func(l line) bool { return l.Value == 0 })
}
