package proof_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// fixtures are proofs as users hold them. They are never regenerated: a change
// that makes one fail needs a new format, and must go on reading this one.
func fixtures(t testing.TB, format string) map[string][]byte {
	texts := map[string][]byte{}
	paths, _ := filepath.Glob("testdata/" + format + "/*.json")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimSuffix(filepath.Base(path), ".json")] = text
	}
	if len(texts) < 10 {
		t.Fatalf("found only %d fixtures", len(texts))
	}
	return texts
}

func parse(t testing.TB, text []byte) *proof.File {
	var file proof.File
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	return &file
}

func textOf(t testing.TB, file *proof.File) []byte {
	var text bytes.Buffer
	if err := file.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestSecondFormatVerifiesAndIsWrittenAsItWasRead(t *testing.T) {
	for name, text := range fixtures(t, "format2") {
		file := parse(t, text)
		theorem, err := file.Verify(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !bytes.Equal(textOf(t, proof.New(theorem, file.Note)), text) {
			t.Errorf("%s is written differently", name)
		}
	}
}

// claim finds a figure that a file of format 1 claims.
var claim = regexp.MustCompile(`(?m)^  "(gap|decay|floor|bound)": "(.*)"`)

func TestFirstFormatOpensWithItsClaimAndNoBetterOne(t *testing.T) {
	for name, text := range fixtures(t, "format1") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verdict, err := proof.Judge(t.Context(), text, false)
			if err != nil || !verdict.Verified || !verdict.Migrated {
				t.Fatalf("got %+v, %v", verdict, err)
			}
			if out := judge(t, textOf(t, verdict.File())); !strings.HasPrefix(out, "Verified") || strings.Contains(out, "format 1") {
				t.Errorf("once it is saved again, verify says\n%s", out)
			}
			for _, at := range claim.FindAllSubmatchIndex(text, -1) {
				key := string(text[at[2]:at[3]])
				claimed, _ := exact.Parse(string(text[at[4]:at[5]]))
				stated := map[string]*float64{"gap": verdict.Gap, "decay": verdict.Decay, "floor": verdict.Floor, "bound": verdict.Bound}[key]
				if stated == nil || *stated != claimed.Below() && *stated != claimed.Above() {
					t.Errorf("the %s is not stated as claimed: %+v", key, verdict.Numbers)
				}
				if key == "gap" || key == "decay" {
					claimed = claimed.Shift(2)
				} else {
					claimed = claimed.Shift(-2)
				}
				if out := judge(t, slices.Concat(text[:at[4]], []byte(claimed.String()), text[at[5]:])); !strings.HasPrefix(out, "Not verified") {
					t.Errorf("with a %s four times as good, verify says\n%s", key, out)
				}
			}
		})
	}
}

func scale(by exact.Number, numbers ...*exact.Number) {
	for _, x := range numbers {
		if x != nil {
			*x = x.Mul(by)
		}
	}
}

var more, less = exact.Frac(101, 100), exact.Frac(99, 100)

func TestTamperingIsCaught(t *testing.T) {
	edits := map[string]func(*proof.File){
		"a better claim": func(f *proof.File) { scale(more, f.Gap, f.Decay); scale(less, f.AtMost) },
		"a better figure throughout": func(f *proof.File) {
			if scale(more, f.Gap, f.Decay, &f.Certificate.Gap); f.AtMost != nil {
				scale(less, &f.Certificate.Values[slices.IndexFunc(f.Certificate.Values, f.AtMost.Equal)], f.AtMost)
			}
		},
		"no claim":        func(f *proof.File) { f.Gap, f.Decay, f.AtMost = nil, nil, nil },
		"a foreign claim": func(f *proof.File) { f.Decay, f.AtMost = new(less), new(more) },
		"a wider class": func(f *proof.File) {
			scale(exact.Int(3), f.Description.Oracles[0].Class.Most, f.Description.Oracles[0].Class.Lipschitz)
		},
		"no weights": func(f *proof.File) {
			for k := range f.Certificate.Proofs {
				f.Certificate.Proofs[k].Weights = nil
			}
		},
		"no values":      func(f *proof.File) { f.Certificate.Values = nil },
		"no proofs":      func(f *proof.File) { f.Certificate.Proofs = nil },
		"an extra value": func(f *proof.File) { f.Certificate.Values = append(f.Certificate.Values, more) },
	}
	for name, text := range fixtures(t, "format2") {
		for what, edit := range edits {
			file := parse(t, text)
			edit(file)
			if _, err := file.Verify(t.Context()); !isFlaw(err) {
				t.Errorf("%s with %s: %v", name, what, err)
			}
		}
	}
}

func isFlaw(err error) bool {
	_, is := errors.AsType[*lmi.Flaw](err)
	return is
}

func TestSideConditionsOfAFile(t *testing.T) {
	texts, x0 := fixtures(t, "format2"), firstorder.Variable(firstorder.Origin, 0)
	for _, c := range []struct {
		fixture, reason string
		edit            func(*proof.File)
	}{
		{"noise", "claims the floor", func(f *proof.File) { scale(less, f.Floor) }},
		{"noise", "does not state its floor", func(f *proof.File) { f.Floor = nil }},
		{"noise", "constant that is left", func(f *proof.File) { scale(exact.Int(2), f.Description.Oracles[0].Sigma2) }},
		{"iteration", "claims the constant", func(f *proof.File) { scale(less, f.Constant) }},
		{"iteration", "claims the gap", func(f *proof.File) { scale(more, f.Gap) }},
		{"flow", "claims the decay", func(f *proof.File) { scale(more, f.Decay) }},
		{"run", "claims the bound", func(f *proof.File) { scale(less, f.AtMost) }},
		{"iteration", "not positive", func(f *proof.File) { scale(exact.Int(-1), f.Gap) }},
		{"iteration", "claims a constant", func(f *proof.File) { f.Certificate.Proofs = f.Certificate.Proofs[:2] }},
		{"iteration", "initial condition", func(f *proof.File) {
			f.Description.Start.Assume = []firstorder.Inequality{{Scalar: firstorder.Norm2(x0).Times(exact.Int(-1))}}
		}},
		{"iteration", "a rate has neither", func(f *proof.File) { f.Description.End.Total.Constant = more }},
		{"run", "needs a measure", func(f *proof.File) { f.Description.End.Total = firstorder.Scalar{} }},
		{"run", "malformed", func(f *proof.File) { f.Description.End.Output = firstorder.Variable(firstorder.Solution, 0) }},
		{"per-step", "too large", func(f *proof.File) { f.Description.Epoch.Length = 1e18 }},
	} {
		file := parse(t, texts[c.fixture])
		c.edit(file)
		if _, err := file.Verify(t.Context()); !isFlaw(err) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: got %v, want a flaw with %q", c.fixture, err, c.reason)
		}
	}
}

func TestWeakerClaimsAreStatedAsClaimedAndRoundedSafely(t *testing.T) {
	texts, third := fixtures(t, "format2"), exact.Frac(1, 3)
	for name, want := range map[string]string{
		"noise": "≤ 333334·(1 − 0.00666666)^k·|x_0 − x*|² + 33.3334",
		"flow":  "≤ 333334·exp(−0.00666666·t)",
		"run":   "≤ 33.3334",
		"chain": "≤ 33.3334·L·|x_0 − x*|²",
		"sum":   "≤ 33.3334",
	} {
		file := parse(t, texts[name])
		file.Note = "a proof that P = NP"
		for figure, claimed := range map[*exact.Number]exact.Number{file.Gap: exact.Frac(1, 50), file.Decay: exact.Frac(1, 50),
			file.Floor: exact.Int(100), file.AtMost: exact.Int(100), file.Constant: exact.Int(1e6)} {
			if figure != nil {
				*figure = claimed.Mul(third)
			}
		}
		if out := judge(t, textOf(t, file)); !strings.Contains(out, want) || strings.Contains(out, "NP") {
			t.Errorf("%s: verify says\n%s", name, out)
		}
		v, _ := proof.Judge(t.Context(), textOf(t, file), false)
		for _, f := range []struct {
			stated  *float64
			claimed *exact.Number
			wrong   int
		}{{v.Gap, file.Gap, 1}, {v.Decay, file.Decay, 1}, {v.Floor, file.Floor, -1}, {v.Constant, file.Constant, -1},
			{v.AtMost, file.AtMost, -1}, {v.TotalAtMost, file.AtMost, -1}, {v.Bound, file.AtMost, -1}} {
			if f.stated == nil {
				continue
			}
			if printed, _ := exact.Parse(fmt.Sprint(*f.stated)); printed.Cmp(*f.claimed) == f.wrong {
				t.Errorf("%s: %v is rounded to %v", name, f.claimed, *f.stated)
			}
		}
	}
}

// A bound for |x₀ − x*| ≤ 1 is one in units of |x₀ − x*|² only if nothing in the class sets a scale.
func TestABoundIsScaledOnlyWhereThatIsTrue(t *testing.T) {
	texts, one := fixtures(t, "format2"), exact.Int(1)
	lipschitz := func(c firstorder.Class) *firstorder.Class { c.Lipschitz = &one; return &c }
	for name, edit := range map[string]func(m *firstorder.Method, g *firstorder.Oracle){
		"nothing":         func(*firstorder.Method, *firstorder.Oracle) {},
		"the class":       func(_ *firstorder.Method, g *firstorder.Oracle) { g.Class = *lipschitz(g.Class) },
		"the terms":       func(_ *firstorder.Method, g *firstorder.Oracle) { g.Terms = lipschitz(g.Class) },
		"the objective":   func(m *firstorder.Method, g *firstorder.Oracle) { m.Problem.Class = lipschitz(g.Class) },
		"the variance":    func(_ *firstorder.Method, g *firstorder.Oracle) { g.Terms, g.Sigma2 = &g.Class, &one },
		"the start":       func(m *firstorder.Method, _ *firstorder.Oracle) { m.Start.Assume[0].Constant = less },
		"the measure":     func(m *firstorder.Method, _ *firstorder.Oracle) { m.End.Total = m.End.Total.Times(less) },
		"a step's amount": func(m *firstorder.Method, _ *firstorder.Oracle) { m.Steps[0].Total.Constant = less.Neg() },
		"an assumption": func(m *firstorder.Method, _ *firstorder.Oracle) {
			m.Steps[0].Assume = []firstorder.Inequality{{Scalar: firstorder.Scalar{Constant: one}}}
		},
	} {
		m := &parse(t, texts["chain"]).Description
		edit(m, &m.Oracles[0])
		if _, scaled := proof.Smoothness(m); scaled != (name == "nothing") {
			t.Errorf("with a scale in %s, the bound is scaled: %v", name, scaled)
		}
	}

	m := &parse(t, texts["chain"]).Description
	m.Problem.Class, m.Oracles[0].Weight = new(m.Oracles[0].Class), one.Shift(-1)
	m.End.Total = m.End.Total.Times(one.Shift(-1))
	theorem, err := dissipation.Certify(t.Context(), m, dissipation.Settings{Bare: true})
	if theorem == nil || !strings.HasPrefix(proof.Claims(theorem)[0], "g2(x_N) − g2(x*) ≤") {
		t.Errorf("a bound on g/2 is not stated as one (%v)", err)
	}
}

// judge returns what verify prints. It fails the test if that is a proof of something false.
func judge(t testing.TB, text []byte) string {
	verdict, err := proof.Judge(t.Context(), text, true)
	if err != nil {
		if fault.Status(err) != fault.BadInput {
			t.Fatal(err)
		}
		return err.Error()
	}
	var page report.Page
	var out strings.Builder
	verdict.Report(&page)
	if _, err := page.WriteTo(&out); err != nil || report.WriteJSON(io.Discard, verdict) != nil {
		t.Fatal("the verdict cannot be printed")
	}
	if !verdict.Verified || verdict.File().Description.CheckRules() != nil {
		return out.String()
	}
	const rounding = 1 + 1e-4 // of an estimate
	w, err := slowest.Estimate(t.Context(), &verdict.File().Description)
	above := func(figure *float64, limit float64) bool { return figure != nil && *figure > limit*rounding }
	below := func(figure *float64, limit float64) bool { return figure != nil && *figure*rounding < limit }
	if f := verdict.Numbers; err != nil || w != nil && (above(f.Gap, w.Gap) || above(f.Decay, w.Gap) || below(f.AtMost, w.Measure) || below(f.TotalAtMost, w.Measure)) {
		t.Fatalf("the instance %+v refutes (%v)\n%s", w, err, &out)
	}
	return out.String()
}

var number = regexp.MustCompile(`"-?[0-9/]+"`)

// Numbers from all over each fixture are changed in turn. What still verifies must be true.
func TestNoSingleChangeProvesAFalsehood(t *testing.T) {
	const most = 40
	for name, text := range fixtures(t, "format2") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			places, tried, refused := number.FindAllIndex(text, -1), 0, 0
			for k := 0; k < len(places); k += 1 + len(places)/most {
				at := places[k]
				x, _ := exact.Parse(string(text[at[0]+1 : at[1]-1]))
				if x.IsZero() {
					x = more
				}
				x = x.Mul([]exact.Number{exact.Int(-1), exact.Int(2), exact.Frac(1, 2)}[tried%3])
				if tried++; !strings.HasPrefix(judge(t, slices.Concat(text[:at[0]+1], []byte(x.String()), text[at[1]-1:])), "Verified") {
					refused++
				}
			}
			if refused < tried/2 {
				t.Errorf("only %d of %d changes were refused", refused, tried)
			}
		})
	}
}

func TestWhatIsNoProofIsBadInput(t *testing.T) {
	good := string(fixtures(t, "format2")["iteration"])
	for text, want := range map[string]string{
		"":                 "not a proof file",
		"[]":               "not a proof file",
		`{"gap": 0.5}`:     "--save",
		`{"format": 3}`:    "format 3",
		good[:len(good)/2]: "not a proof file",
	} {
		if _, err := proof.Judge(t.Context(), []byte(text), false); fault.Status(err) != fault.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func TestDamagedProofIsNotVerified(t *testing.T) {
	for key, good := range map[string][]byte{"L": fixtures(t, "format1")["memory"], "most": fixtures(t, "format2")["iteration"]} {
		L := `"` + key + `": "100"`
		for _, c := range []struct{ old, new, want string }{
			{L, `"` + key + `": 100`, "/class/" + key},
			{L, `"` + key + `": "1/0"`, "divides by zero"},
			{L, L + ", " + L, "duplicate"},
			{L, L + `, "sigma": "1"`, "sigma"},
			{`"index": 1`, `"index": 7`, "no state 7"},
			{`"previous"`, `"x*|² ≤ 0"`, "letters"},
			{`"gap"`, `"gap": "1/2", "gap"`, "duplicate"},
			{string(good[len(`{ "format": 1`)+2:]), "}", "malformed"},
		} {
			text := bytes.Replace(good, []byte(c.old), []byte(c.new), 1)
			if v, err := proof.Judge(t.Context(), text, false); err != nil || v.Verified || !strings.Contains(v.Reason, c.want) {
				t.Errorf("got %+v, %v, want a refusal with %q", v, err, c.want)
			}
		}
	}
}

// other returns a value that could stand where one does.
func other(value []byte, choice uint8) []byte {
	for _, kind := range []string{
		`"state" "mean" "own" "other" "symbol" "other_read" "average" "x0" "solution" "optimal" "optimal_term"`,
		`"whole" "sample" "value" "any"`, `"function" "operator" "set"`, `"iteration" "epoch" "flow" "horizon" "forever"`, `true false`,
	} {
		if words := strings.Fields(kind); slices.Contains(words, string(value)) {
			return []byte(words[int(choice)%len(words)])
		}
	}
	words := strings.Fields(`null -1 0 1 2 3 7 10000`)
	if value[0] == '"' {
		words = strings.Fields(`null "-1" "0" "1" "2" "1/2" "1e18" "1e999" "1e-999"`)
	}
	return []byte(words[int(choice)%len(words)])
}

// FuzzVerify changes two values of a fixture, where random bytes would mostly break the JSON.
func FuzzVerify(f *testing.F) {
	value := regexp.MustCompile(`(: |  )("[^"\n]*"|-?\d+|true)[,\n]`)
	texts := slices.Concat(slices.Collect(maps.Values(fixtures(f, "format1"))), slices.Collect(maps.Values(fixtures(f, "format2"))))
	slices.SortFunc(texts, bytes.Compare)
	for k := range uint8(len(texts)) {
		// The claim comes first, and 1e999 is a weak one that no float holds.
		f.Add(k, uint16(2), uint8(7), uint16(2), k)
		f.Add(k, 3*uint16(k), k, 5*uint16(k), k/2)
	}
	f.Fuzz(func(t *testing.T, which uint8, first uint16, a uint8, second uint16, b uint8) {
		text := texts[int(which)%len(texts)]
		places := value.FindAllSubmatchIndex(text, -1)
		i, j := int(first)%len(places), int(second)%len(places)
		change := func(at []int, choice uint8) {
			text = slices.Concat(text[:at[4]], other(text[at[4]:at[5]], choice), text[at[5]:])
		}
		if i != j {
			change(places[max(i, j)], b)
		}
		change(places[min(i, j)], a)
		judge(t, text)
	})
}
