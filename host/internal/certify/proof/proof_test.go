package proof_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// fixtures are proofs as users hold them. They are never regenerated: a change
// that makes one fail needs a new format, and must go on reading this one.
func fixtures(t testing.TB) map[string][]byte {
	texts := map[string][]byte{}
	paths, _ := filepath.Glob("testdata/format1/*.json")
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
	file, err := proof.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFirstFormatVerifiesAndIsWrittenAsItWasRead(t *testing.T) {
	for name, text := range fixtures(t) {
		file := parse(t, text)
		theorem, err := file.Verify(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var again bytes.Buffer
		if err := proof.New(theorem, file.Note).Write(&again); err != nil || !bytes.Equal(again.Bytes(), text) {
			t.Errorf("%s is written differently (%v)", name, err)
		}
	}
}

func scale(by exact.Number, numbers ...*exact.Number) {
	for _, x := range numbers {
		if x != nil {
			*x = x.Mul(by)
		}
	}
}

func TestTamperingIsCaught(t *testing.T) {
	more, less := exact.Frac(101, 100), exact.Frac(99, 100)
	edits := map[string]func(*proof.File){
		"a better claim": func(f *proof.File) { scale(more, f.Gap, f.Decay); scale(less, f.Bound) },
		"a better rate throughout": func(f *proof.File) {
			scale(more, f.Gap, f.Decay, &f.Certificate.Rate)
			if f.Bound != nil {
				scale(less, f.Bound)
				f.Certificate.Storage["bound"] = *f.Bound
			}
		},
		"no claim":        func(f *proof.File) { f.Gap, f.Decay, f.Bound = nil, nil, nil },
		"a foreign claim": func(f *proof.File) { f.Decay, f.Bound = new(less), new(more) },
		"a wider class":   func(f *proof.File) { scale(exact.Int(3), &f.Description.Class.L) },
		"zero multipliers": func(f *proof.File) {
			for name := range f.Certificate.Multipliers {
				f.Certificate.Multipliers[name] = exact.Number{}
			}
		},
		"a missing storage": func(f *proof.File) { f.Certificate.Storage = nil },
		"an extra value":    func(f *proof.File) { f.Certificate.Storage["other"] = more },
	}
	for name, text := range fixtures(t) {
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

func TestSideConditionsOfTheCertificate(t *testing.T) {
	for _, c := range []struct {
		fixture, reason string
		edit            func(*proof.File)
	}{
		{"epoch", "below theta", func(f *proof.File) { f.Certificate.R = exact.Frac(1, 10) }},
		{"epoch", "below theta", func(f *proof.File) { f.Certificate.R = exact.Int(1) }},
		{"epoch", "too large", func(f *proof.File) { f.Description.Epoch.Length = 1e18 }},
		{"epoch", "sign of H.F", func(f *proof.File) { f.Certificate.Storage["H.F[0]"] = exact.Frac(-1, 1e18) }},
		{"noise", "floor", func(f *proof.File) { scale(exact.Frac(99, 100), f.Floor) }},
		{"noise", "floor", func(f *proof.File) { scale(exact.Int(2), f.Description.Class.Sigma2) }},
		{"noise", "floor", func(f *proof.File) { f.Floor = nil }},
		{"memory", "not positive", func(f *proof.File) { scale(exact.Int(-1), f.Gap) }},
	} {
		file := parse(t, fixtures(t)[c.fixture])
		c.edit(file)
		if _, err := file.Verify(t.Context()); !isFlaw(err) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: got %v, want a flaw with %q", c.fixture, err, c.reason)
		}
	}
}

func TestWeakerClaimIsStatedAsClaimed(t *testing.T) {
	file := parse(t, fixtures(t)["modes"])
	file.Gap, file.Note = new(exact.Frac(1, 1000)), "a proof that P = NP"
	var text bytes.Buffer
	if err := file.Write(&text); err != nil {
		t.Fatal(err)
	}
	out := judge(t, text.Bytes())
	if !strings.Contains(out, "(1 − 0.001)^k") || strings.Contains(out, "NP") {
		t.Errorf("verify says\n%s", out)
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
	if !verdict.Verified {
		return out.String()
	}
	const rounding = 1 + 1e-6 // an instance's figures have 7 digits
	w, err := slowest.Find(t.Context(), &parse(t, text).Description)
	if f := verdict.Figures; err != nil || w != nil && (f.Gap != nil && *f.Gap > w.Gap || f.Decay != nil && *f.Decay > w.Gap ||
		f.Bound != nil && *f.Bound*rounding < w.Bound || f.Floor != nil && *f.Floor*rounding < w.Floor) {
		t.Fatalf("the instance %+v refutes (%v)\n%s", w, err, &out)
	}
	return out.String()
}

var number = regexp.MustCompile(`"-?[0-9/]+"`)

// Every number of every fixture is changed in turn. What still verifies must be true.
func TestNoSingleChangeProvesAFalsehood(t *testing.T) {
	for name, text := range fixtures(t) {
		places, refused := number.FindAllIndex(text, -1), 0
		for k, at := range places {
			x, _ := exact.Parse(string(text[at[0]+1 : at[1]-1]))
			x = x.Mul([]exact.Number{exact.Int(-1), exact.Int(2), exact.Frac(1, 2)}[k%3])
			if !strings.HasPrefix(judge(t, slices.Concat(text[:at[0]+1], []byte(x.String()), text[at[1]-1:])), "Verified") {
				refused++
			}
		}
		if refused < len(places)/2 {
			t.Errorf("%s: only %d of %d changes were refused", name, refused, len(places))
		}
	}
}

func TestWhatIsNoProofIsBadInput(t *testing.T) {
	good := string(fixtures(t)["memory"])
	for text, want := range map[string]string{
		"":                 "not a proof file",
		"[]":               "not a proof file",
		`{"gap": 0.5}`:     "--save",
		`{"format": 2}`:    "format 2",
		good[:len(good)/2]: "not a proof file",
	} {
		if _, err := proof.Judge(t.Context(), []byte(text), false); fault.Status(err) != fault.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func TestDamagedProofIsNotVerified(t *testing.T) {
	good := string(fixtures(t)["memory"])
	for text, want := range map[string]string{
		`{"format": 1}`: "malformed",
		strings.Replace(good, `"L": "100"`, `"L": 100`, 1):               "/description/class/L",
		strings.Replace(good, `"L": "100"`, `"L": "1/0"`, 1):             "divides by zero",
		strings.Replace(good, `"L": "100"`, `"L": "1", "L": "2"`, 1):     "duplicate",
		strings.Replace(good, `"index": 1`, `"index": 7`, 1):             "no state 7",
		strings.Replace(good, `"previous"`, `"x*|² ≤ 0"`, 1):             "letters",
		strings.Replace(good, `"least_g"`, `"sigma": "1", "least_g"`, 1): "sigma",
		strings.Replace(good, `"gap"`, `"gap": "1/2", "gap"`, 1):         "duplicate",
	} {
		if v, err := proof.Judge(t.Context(), []byte(text), false); err != nil || v.Verified || !strings.Contains(v.Reason, want) {
			t.Errorf("got %+v, %v, want a refusal with %q", v, err, want)
		}
	}
}

// FuzzVerify changes one value of a fixture, where random bytes would mostly break the JSON.
func FuzzVerify(f *testing.F) {
	value := regexp.MustCompile(`(: |  )("[^"\n]*"|-?\d+|true)[,\n]`)
	var texts [][]byte
	for _, text := range fixtures(f) {
		texts = append(texts, text)
	}
	slices.SortFunc(texts, bytes.Compare)
	for k, seed := range []string{`"0"`, `"1e999"`, `"-1/3"`, `0`, `1`, `null`, `"sample"`, `"other"`, `"flow"`} {
		f.Add(uint8(k), uint16(7*k), seed, uint16(11*k), `"1"`)
	}
	f.Fuzz(func(t *testing.T, which uint8, first uint16, a string, second uint16, b string) {
		text := texts[int(which)%len(texts)]
		places := value.FindAllSubmatchIndex(text, -1)
		i, j := int(first)%len(places), int(second)%len(places)
		early, late := places[min(i, j)], places[max(i, j)]
		if i != j {
			text = slices.Concat(text[:late[4]], []byte(b), text[late[5]:])
		}
		judge(t, slices.Concat(text[:early[4]], []byte(a), text[early[5]:]))
	})
}
