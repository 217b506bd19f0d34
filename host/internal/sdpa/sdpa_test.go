package sdpa

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lurie-toolbox/lurie/core/sdp"
)

// plain is: minimise x + 4y subject to [x 1; 1 y] ⪰ 0, x ≥ 3 and y ≥ 0.
const plain = `2
2
2 -2
1 4
0 1 1 2 -1
0 2 1 1 3
1 1 1 1 1
1 2 1 1 1
2 1 2 2 1
2 2 2 2 1
`

const ornate = `"A title, {with} 3 numbers"
* and a remark

   2  =  mDIM
	2 nBLOCK
(2, -2) = bLOCKsTRUCT
{+1.0e+00,
 4.0D0}
0,1,2,1,-1.
0 2 1 1 +3 * a bound
{1, 1, 1, 1, 1},
1.0 2.0 1.0 1.0 1.0

2	1	2	2	.1e1
2 2 2 2 1`

func parse(t *testing.T, text string) *File {
	t.Helper()
	file, err := Parse("f", text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func optimum(t *testing.T, file *File) float64 {
	t.Helper()
	s, err := sdp.Minimize(t.Context(), &file.Problem, sdp.Objective{Cost: file.Cost})
	if err != nil || s.Status != sdp.Optimal {
		t.Fatal(s.Status, err)
	}
	return s.Objective
}

func written(t *testing.T, p *sdp.Problem, o sdp.Objective, comment string) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, p, o, comment); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSpellingsAgree(t *testing.T) {
	if diff := cmp.Diff(parse(t, plain), parse(t, ornate)); diff != "" {
		t.Error(diff)
	}
	if got := optimum(t, parse(t, plain)); math.Abs(got-(3+4.0/3)) > 1e-7 {
		t.Errorf("optimum %v, want 13/3", got)
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "f:1: the file ends where it should give the number of unknowns",
		"x,y\n1,2\n":                `f:1: the number of unknowns must be a whole number from 1 to 1000000, not "x"`,
		"1\n1\n0\n":                 "f:3: the size of block 1 is 0",
		"1\n1\n99999\n":             "f:3: the size of block 1 must be",
		"1\n2\n3000 3000\n":         "f:3: the blocks are past the limit",
		"2\n1\n2\n1\n":              "f:4: the file ends where it should give a cost",
		"2\n1\n2\n1\n1 1 1 1 1\n":   "f:5: the costs of the 2 unknowns should end the line",
		"1\n1\n2\n1\n":              "f:4: the file ends before its first entry",
		"1\n1\n2\n1\n{1 0}\n{0 1}":  "dense SDPA format",
		plain + "1 1 1\n":           "f:11: an entry is five numbers",
		plain + "1 1 2 2 1,5\n":     "this line has 6",
		plain + "3 1 1 1 1\n":       "the matrix must be a whole number from 0 to 2",
		plain + "1 1 1.5 1 1\n":     "the row must be",
		plain + "1 1 1 3 1\n":       "the column must be",
		plain + "1 2 1 2 1\n":       "block 2 is diagonal",
		plain + "0 1 2 1 -1\n":      "is on line 5 too",
		plain + "1 1 2 2 NaN\n":     "finite number",
		plain + "1 1 2 2 -Inf\n":    "finite number",
		plain + "1 1 2 2 1e99999\n": "finite number",
	} {
		if _, err := Parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestWriteIsReadBack(t *testing.T) {
	file := parse(t, ornate)
	if got := written(t, &file.Problem, sdp.Objective{Cost: file.Cost}, "a\r7\n"); got != "* a\n* 7\n"+plain {
		t.Errorf("got\n%s", got)
	}
}

func TestAnUnknownThatOccursNowhereIsLeftOut(t *testing.T) {
	p := &sdp.Problem{Unknowns: 2, Blocks: []sdp.Block{{Size: 1, A: []sdp.Entry{{Unknown: 1, Value: 3}}}}}
	if got := written(t, p, sdp.Objective{Cost: []float64{0, 5}}, ""); got != "1\n1\n-1\n5\n1 1 1 1 3\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestMarginIsNegativeExactlyWhenFeasible(t *testing.T) {
	// x > 0 and (1/2 − γ)x > 0, in halves that must be merged.
	quarter, one := sdp.Entry{Value: 0.25}, []sdp.Entry{{Value: 1}}
	p := &sdp.Problem{Unknowns: 1, Blocks: []sdp.Block{{Size: 1, A: one}, {Size: 1, A: []sdp.Entry{quarter, quarter}, B: one}}}
	for gamma, want := range map[float64]float64{0.25: -0.25, 0.75: 0} {
		file := parse(t, written(t, p, sdp.Objective{Gamma: gamma}, ""))
		if got := optimum(t, file); len(file.Cost) != 2 || math.Abs(got-want) > 1e-7 {
			t.Errorf("gamma %v: optimum %v with %d unknowns, want %v with 2", gamma, got, len(file.Cost), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(plain)
	f.Add(ornate)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", text)
		if err != nil {
			return
		}
		if err := file.Problem.Validate(); err != nil {
			t.Fatal(err)
		}
		if len(file.Problem.Blocks) > 20 || file.Problem.Blocks[0].Size > 20 || len(text) > 400 {
			return
		}
		s, err := sdp.Minimize(t.Context(), &file.Problem, sdp.Objective{Cost: file.Cost})
		if err == nil && s.Status == sdp.Optimal && !(math.Abs(s.Objective) <= math.MaxFloat64) {
			t.Errorf("optimal at %v", s.Objective)
		}
	})
}

func TestABlockIsSplitWhereNoEntryJoinsIt(t *testing.T) {
	// Rows 0, 3 and 4 are joined by a chain that comes in the awkward order. Row 2 has no entry at all.
	whole := sdp.Problem{Unknowns: 2, Blocks: []sdp.Block{{Size: 5, A: []sdp.Entry{
		{Unknown: 0, Row: 3, Col: 4, Value: 1}, {Unknown: 1, Row: 1, Col: 1, Value: 2}, {Unknown: sdp.Constant, Row: 4, Col: 0, Value: 3},
	}}}}
	want := &sdp.Problem{Unknowns: 2, Blocks: []sdp.Block{
		{Size: 3, A: []sdp.Entry{{Unknown: 0, Row: 1, Col: 2, Value: 1}, {Unknown: sdp.Constant, Row: 2, Col: 0, Value: 3}}},
		{Size: 1, A: []sdp.Entry{{Unknown: 1, Value: 2}}},
		{Size: 1},
	}}
	if diff := cmp.Diff(want, split(whole)); diff != "" {
		t.Error(diff)
	}
}
