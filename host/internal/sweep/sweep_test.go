package sweep

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/study"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A product is the result of a verb that needs no plugin. Its fields come and go with the point.
type product struct {
	Value  float64   `json:"value"`
	Half   float64   `json:"half"`
	Answer string    `json:"answer,omitzero"`
	Powers []float64 `json:"powers,omitzero"`
}

func (p product) Yes() bool                { return p.Value != 20 }
func (p product) Report(page *report.Page) { page.Say(`It is "%v", sadly.`, p.Value) }

// productPlan sweeps x·y, after a call of visit at each point.
func productPlan(t testing.TB, visit func(x float64) error, varied ...string) *plan {
	t.Helper()
	run := func(_ context.Context, call *verb.Call) (verb.Result, error) {
		x := call.Values.Float("x")
		p := product{Value: x * call.Values.Float("y")}
		if p.Half = p.Value / 2; x > 1 {
			p.Answer, p.Powers = "=big", []float64{x, x * x}
		}
		return p, visit(x)
	}
	params := []sdk.Param{{Name: "x", Above: "0"}, {Name: "y", Default: "10"}}
	p, err := newPlan(&study.Study{Subjects: []*study.Subject{{
		Name: "product", Label: "product", Params: params, Method: &plugins.Method{Info: sdk.Info{Params: params}},
		Verb: verb.Verb{Bind: func(*pflag.FlagSet) verb.Run { return run }, Measures: func() []verb.Measure {
			p := new(product)
			path := report.Paths(p)
			return []verb.Measure{{Field: "absent"}, {Field: path(&p.Value), Label: "the product", Beside: path(&p.Half), BesideLabel: "half"}}
		}},
	}}}, varied)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sweepInto(t testing.TB, path string, p *plan) *table {
	t.Helper()
	r, err := startRun(t.Context(), p, new(plugins.Catalog), whole, path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	if err := r.finish(t.Context(), 3); err != nil {
		t.Fatal(err)
	}
	return r.table
}

func content(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func noFault(float64) error { return nil }

func TestAFileCutAnywhereLosesOnlyItsTornRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	sweepInto(t, path, productPlan(t, noFault, "x=1:3"))
	want := content(t, path)
	for cut := strings.Index(want, "\n") + 1; cut <= len(want); cut++ {
		got, err := parseTable([]byte(want[:cut]))
		rows := strings.Count(want[:min(cut+1, len(want))], "\n") - 1
		if err != nil || (got == nil) != (rows == 0) || got != nil && len(got.rows) != rows {
			t.Fatalf("cut at %d: want %d rows, got %v, %v", cut, rows, got, err)
		}
		if cut%40 != 0 {
			continue
		}
		if err := os.WriteFile(path, []byte(want[:cut]), 0o644); err != nil {
			t.Fatal(err)
		}
		var visits atomic.Int64
		sweepInto(t, path, productPlan(t, func(float64) error { visits.Add(1); return nil }, "x=1:3"))
		if diff := cmp.Diff(want, content(t, path)); diff != "" || int(visits.Load()) != 3-rows {
			t.Fatalf("cut at %d: %d points were analysed again\n%s", cut, visits.Load(), diff)
		}
	}
}

func TestAFailureIsARowAndIsTriedAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	var unlucky atomic.Bool
	got := sweepInto(t, path, productPlan(t, func(x float64) error {
		if x == 3 {
			panic("out of\nluck")
		} else if x == 1 && !unlucky.Swap(true) {
			return errors.New("the plugin died in another call")
		}
		return nil
	}, "x=0:3"))
	for point, want := range []study.Answer{study.Refused, study.Yes, study.No, study.Failed} {
		if got.answer(point) != want {
			t.Errorf("point %d is %s, want %s", point, got.answer(point), want)
		}
	}
	if reason := got.cell(3, reasonColumn); !strings.HasSuffix(reason, "out of luck") || got.cell(2, "result.answer") != "'=big" {
		t.Errorf("the file is\n%s", content(t, path))
	}
	if got = sweepInto(t, path, productPlan(t, noFault, "x=0:3")); got.cell(3, "powers.1") != "9" {
		t.Errorf("the file is\n%s", content(t, path))
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	sweepInto(t, path, productPlan(t, noFault, "x=1:3"))
	good := content(t, path)
	lines := strings.SplitAfter(good, "\n")
	for want, text := range map[string]string{
		"line 5 repeats point 0":  good + lines[1],
		"line 4 has the point":    strings.Replace(good, "\n2,", "\n7,", 1),
		"line 3 belongs":          lines[0] + lines[1] + strings.Replace(lines[2], "points=3", "points=4", 1),
		"wrong number of fields":  lines[0] + "1,product\n" + lines[1],
		"needs a later lurie":     strings.ReplaceAll(good, "sweep/2", "sweep/3"),
		"not written by lurie sw": strings.ReplaceAll(good, ",", ";"),
	} {
		if _, err := parseTable([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	resaved := "\ufeff" + strings.ReplaceAll(lines[0]+lines[3]+lines[1], "\n", "\r\n")
	if got, err := parseTable([]byte(resaved)); err != nil || !slices.Equal(got.points(), []int{0, 2}) {
		t.Errorf("a file sorted and saved by a spreadsheet gave %v, %v", got, err)
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		domain     domain
		list, want string
	}{
		{numbers, "0:0.3:4", "0 0.1 0.2 0.3"},
		{numbers, "1:1e-3:4:log", "1 0.1 0.01 0.001"},
		{numbers, "1e-300:1e300:3:log", "1e-300 1 1e+300"},
		{numbers, "1/3, 0.5, 1/2, max(1,L), -1:1", "1/3 0.5 max(1,L) -1 0 1"},
		{numbers, "0:1/L:2", "(0)+((1/L)-(0))*0/1 (0)+((1/L)-(0))*1/1"},
		{wholes, "1:10:12:log", "1 2 3 4 5 7 8 10"},
		{wholes, "1e3:1e18:4:log", "1000 100000000 10000000000000 1000000000000000000"},
		{wholes, "3:1", "3 2 1"},
		{texts, "builtin:garnet:seed=2,b.json", "builtin:garnet:seed=2 b.json"},
	} {
		a := axis{domain: c.domain}
		if err := a.read(c.list); err != nil || strings.Join(a.values, " ") != c.want {
			t.Errorf("%s gave %v, %v", c.list, a.values, err)
		}
	}
	for _, list := range []string{"", "1,,2", "0.1:1", "0:1:5:log", "0:1:1", "0:1:2.5", "0:1:5:lin", "1:1e30", "0:1:1e30", "1/0", "1e999:1:3", "0:L"} {
		if a := (axis{domain: numbers}); a.read(list) == nil {
			t.Errorf("%q gave %v", list, a.values)
		}
	}
}

type named []report.Member

func (n named) Members() []report.Member { return n }

func TestFlatten(t *testing.T) {
	type step struct {
		K int `json:"k"`
	}
	type inner struct {
		B float64  `json:"b"`
		C *float64 `json:"c"`
	}
	got := flatten("", &struct {
		*step
		*inner
		A       inner             `json:"a"`
		M       [][]float64       `json:"m"`
		Prose   []string          `json:"prose"`
		Bulk    [][]int           `json:"bulk"`
		Steps   []step            `json:"steps"`
		Zero    int               `json:"zero,omitzero"`
		Pointed *int              `json:"pointed,omitzero"`
		Hidden  int               `json:"-"`
		Words   map[string]string `json:"words"`
		Named   named             `json:"named"`
	}{
		step: &step{7}, A: inner{B: -1e-7}, M: [][]float64{{1e20, math.NaN()}, {math.Inf(1), 4}}, Prose: []string{"x"},
		Bulk: slices.Repeat([][]int{{1, 2}}, mostEntries), Steps: []step{{0}, {5}}, Pointed: new(0), Hidden: 1,
		Words: map[string]string{"b": "c", "=x": "+y"}, Named: named{{Name: "z", Value: true}, {Name: "none"}, {Name: "y", Value: []any{[]float64{2}}}},
	})
	want := []cell{{"k", "7"}, {"a.b", "-1e-7"}, {"m.0.0", "100000000000000000000"}, {"m.1.1", "4"}, {"steps.last.k", "5"}, {"pointed", "0"},
		{"words.'=x", "'+y"}, {"words.b", "c"}, {"named.z", "true"}, {"named.y.0.0", "2"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestFiguresPutEachValueAtItsPoint(t *testing.T) {
	nan := math.NaN()
	p := productPlan(t, noFault, "x=3,1,2", "y=1,10")
	rows := sweepInto(t, "", p)
	x := figure.Axis{Label: "x"}
	for c, want := range map[*chart]figure.Figure{
		{}: {Title: "product", X: x, Y: figure.Axis{Label: "y"}, Grid: &figure.Grid{
			Z: figure.Axis{Label: "the product"}, X: []float64{3, 1, 2}, Y: []float64{1, 10}, Values: [][]float64{{3, 1, 2}, {30, 10, nan}},
			Why: [][]string{{"", "", ""}, {"", "", ""}},
		}},
		{curves: true}: {Title: "product", X: x, Y: figure.Axis{Label: "the product"}, Series: []figure.Series{
			{Name: "y = 1", X: []float64{1, 2, 3}, Y: []float64{1, 2, 3}},
			{Name: "half", X: []float64{1, 2, 3}, Y: []float64{0.5, 1, 1.5}, Dashed: true, Paired: true},
			{Name: "y = 10", X: []float64{1, 2, 3}, Y: []float64{10, nan, 30}},
			{Name: "half", X: []float64{1, 2, 3}, Y: []float64{5, 10, 15}, Dashed: true, Paired: true},
		}},
	} {
		got, err := c.figures(p, rows)
		if diff := cmp.Diff([]figure.Figure{want}, got, cmpopts.EquateNaNs()); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestOneValueOfTheFirstAxis(t *testing.T) {
	p := productPlan(t, noFault, "x=3", "y=1,10")
	got, err := chart{}.figures(p, sweepInto(t, "", p))
	if err != nil || got[0].Y.Names != nil || !slices.Equal(got[0].Grid.Y, []float64{1, 10}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzParseTable(f *testing.F) {
	path := filepath.Join(f.TempDir(), "rows.csv")
	sweepInto(f, path, productPlan(f, noFault, "x=0:2"))
	f.Add(content(f, path))
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parseTable([]byte(text))
		if first == nil || err != nil {
			return
		}
		var written strings.Builder
		_ = first.WriteCSV(&written)
		if second, err := parseTable([]byte(written.String())); err != nil || !slices.Equal(first.points(), second.points()) {
			t.Errorf("what was read cannot be written and read again: %v", err)
		}
	})
}
