package sdk_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/sdk"
)

var table = []sdk.Param{
	{Name: "n", Type: sdk.Whole, Default: "2", AtLeast: "1"},
	{Name: "m", Help: "least curvature", Above: "0"},
	{Name: "L", AtLeast: "m"},
	{Name: "alpha", Default: "1/(3*L)", Above: "0"},
	{Name: "p", Optional: true, Above: "0", AtMost: "1"},
	{Name: "class", Type: sdk.Choice, Choices: []string{"convex", "smooth"}, Default: "convex"},
	{Name: "parts", Type: sdk.Choices, Choices: []string{"a", "b"}, Default: "a"},
	{Name: "steps", Type: sdk.Wholes, Default: "0", AtLeast: "0", AtMost: "1e15"},
	{Name: "mdp", Type: sdk.MDPFile, Optional: true},
}

func TestResolveIsExactInAnyOrder(t *testing.T) {
	v, err := sdk.Resolve(table, sdk.Args("m=L/n", "steps=max(5,n),0:2,10:30:10", "L=0.1", "n=1e9", "parts=b, a"))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(v.Number("m"), v.Number("alpha"), v.Int("n"), v.Ints("steps"), v.List("parts"), v.Given("n"), v.Given("alpha"), v.Has("p"))
	if want := "1/10000000000 10/3 1000000000 [1000000000 0 1 2 10 20 30] [b a] true false false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusalsNameTheParameter(t *testing.T) {
	for words, want := range map[string]string{
		"L=1":                   "m: least curvature (a number, above 0)",
		"m=10 L=1":              "L=1: L must be a number, at least m",
		"m=1 L=0":               "L=0: L must be",
		"m=1 L=2 n=2.5":         "n=2.5: n must be a whole number, at least 1",
		"m=1 L=2 n=1e19":        "at most 1e+18",
		"m=1 L=1e400":           "between 1e-300 and 1e300",
		"m=1 L=2 p=1.01":        "p must be a number, above 0 and at most 1",
		"m=1 L=2 alpha=":        "alpha=: not a number",
		"m=1 L=2 alpha=nan":     "nan is not a number",
		"m=1 L=2 alpha=1/l":     "did you mean L?",
		"m=1 L=2 alpha=p":       "p is not given",
		"m=1 L=2 alpha=class":   "class is not a number",
		"m=L L=m":               "depends on itself",
		"m=1 l=2":               `unknown parameter "l"; did you mean L?`,
		"m=1 L=2 m=1":           "m is given twice",
		"m=1 L=2 class=convx":   "class=convx: class must be one of convex, smooth; did you mean convex?",
		"m=1 L=2 parts=a,c":     "parts must be a list of a, b",
		"m=1 L=2 steps=-1":      "at least 0",
		"m=1 L=2 steps=1,,2":    "steps=1,,2",
		"m=1 L=2 steps=5:1":     "empty",
		"m=1 L=2 steps=1:5:0":   "stride",
		"m=1 L=2 steps=0:1e15":  "at most 2000000 entries",
		"m=1 L=2 mdp=some.json": "must be an MDP file",
	} {
		_, err := sdk.Resolve(table, sdk.Args(strings.Fields(words)...))
		if _, refused := errors.AsType[*sdk.InputError](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", words, err, want)
		}
	}
}

func TestMalformedTablesAreRefused(t *testing.T) {
	if err := (sdk.Info{Name: "fine-1", Kind: sdk.Markov, Params: table}).Validate(); err != nil {
		t.Fatal(err)
	}
	for _, p := range []sdk.Param{
		{Name: "m"}, {Name: "a b"}, {Name: "x", Type: 99}, {Name: "x", Type: sdk.Choice}, {Name: "x", Default: "1/"}, {Name: "x", Above: "("},
		{Name: "x", Type: sdk.Choice, Choices: []string{"a"}, Default: "b"}, {Name: "x", Type: sdk.TableFile, Default: "some.csv"},
	} {
		if (sdk.Info{Name: "fine", Kind: sdk.Markov, Params: append(slices.Clone(table), p)}).Validate() == nil {
			t.Errorf("accepted %+v", p)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("m=1 L=pow(10,3) steps=0:10,n class=smooth")
	f.Add("m=L L=alpha alpha=m n=-1e18")
	f.Fuzz(func(t *testing.T, words string) {
		v, err := sdk.Resolve(table, sdk.Args(strings.Fields(words)...))
		if err == nil && (v.Number("m").Sign() <= 0 || v.Number("L").Cmp(v.Number("m")) < 0 || v.Int("n") < 1) {
			t.Errorf("%q passed the ranges", words)
		}
	})
}
