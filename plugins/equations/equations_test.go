package equations_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/plugins/equations"
	"github.com/lurie-toolbox/lurie/sdk"
)

const saga = `# SAGA
param alpha = 1/(3*L)
state x
table y
let w = grad(i, x)
next x = x - alpha*(w - y[i] + mean(y))
next y[i] = w
`

func Example() {
	method, _ := equations.Compile("saga.method", saga)
	description, _ := method.Describe(sdk.Args("n=20", "m=1", "L=10")...)
	fmt.Println(description.FirstOrder.Rule()[0])
	// Output: x⁺ = x − 1/30·∇f_i(x) + 1/30·y[i] − 1/30·mean(y)
}

func describe(text string, words ...string) (*firstorder.Method, error) {
	method, err := equations.Compile("f.method", text)
	if err != nil {
		return nil, err
	}
	description, err := method.Describe(sdk.Args(append(words, "m=1", "L=10")...)...)
	return description.FirstOrder, err
}

func gap(t *testing.T, text string, words ...string) float64 {
	t.Helper()
	m, err := describe(text, words...)
	if err != nil {
		t.Fatal(err)
	}
	theorem, err := dissipation.Certify(t.Context(), m, dissipation.Settings{})
	if theorem == nil {
		t.Fatalf("no certificate (%v) for\n%s", err, text)
	}
	return theorem.Gap.Float64()
}

func TestTheSameMethodGetsTheSameRate(t *testing.T) {
	for _, family := range []struct {
		want  float64
		words []string
		texts []string
	}{
		{0.022807, []string{"n=20"}, []string{
			saga,
			"next y[i] = w\r\nnext x = x − α·(w − y[i] + sum(y)/n)\r\nlet w = grad(i,x)\r\ntable y\r\n\tstate\tx\r\nparam α=1/(3*L)",
			"state x\ntable s\nlet a = 1/(3*L)\nnext s[i] = -a*grad(i, x)\nnext x = x - a*grad(i, x) - s[i] + mean(s)",
			"state u\ntable y\nlet x = u/7\noutput x\nnext u = u - 7*(grad(i, x) - y[i] + mean(y))/(3*L)\nnext y[i] = grad(i, x)",
			"state u\ntable y\nlet x = u - mean(y)/L\noutput x\nlet d = grad(i, x) - y[i]\nnext u = u - (d + mean(y))/(3*L) + d/(n*L)\nnext y[i] = y[i] + d",
		}},
		{0.43484, nil, []string{
			"let b = (1 - sqrt(m/L))/(1 + sqrt(m/L))\nstate x, p\nlet v = x + b*(x - p)\nnext x = v - grad(v)/L\nnext p = x",
			"let b = (1 - sqrt(m/L))/(1 + sqrt(m/L))\nstate x d\nlet step = b*d - grad(x + b*d)/L\nnext x = x + step\nnext d = step",
			"let b = (1 - sqrt(m/L))/(1 + sqrt(m/L))\nstate v, x\nlet z = v - grad(v)/L\nnext x = z\nnext v = z + b*(z - x)",
		}},
	} {
		for _, text := range family.texts {
			if got := gap(t, text, family.words...); math.Abs(got-family.want) > 1e-3*family.want {
				t.Errorf("got %v, want %v for\n%s", got, family.want, text)
			}
		}
	}
}

func TestSigma2IsAssumedOnlyWhereItIsNeeded(t *testing.T) {
	for text, needed := range map[string]bool{
		"state x\nnext x = x - grad(i, x)/(2*L)":                                         true,
		"state x, z\nnext x = x - (grad(i, x) - grad(i, z) + grad(z))/(6*L)\nnext z = x": false,
	} {
		m, err := describe(text, "sigma2=3")
		if err != nil || m.CheckRules() != nil || (m.Class.Sigma2 != nil) != needed || needed && m.Class.Sigma2.Float64() != 3 {
			t.Errorf("got %+v, %v for\n%s", m, err, text)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	const head = "state x\ntable y\n"
	for body, want := range map[string]string{
		"next x = x - alhpa*grad(x)\nparam alpha = 1": ":3: unknown name alhpa; did you mean alpha?",
		"next x = x*grad(x)":                          ":3: the step is not linear",
		"next x = x/grad(x)":                          ":3: the step is not linear",
		"next x = x - grad(x) + 1":                    ":3: the step is not linear",
		"next x = sqrt(grad(x))":                      ":3: the step is not linear",
		"next x = 3":                                  ":3: the step is not linear",
		"next x = grad(y[i])":                         `:3: "grad(y[i])": a gradient cannot be taken`,
		"next x = grad(z)\nlet z = x - grad(x)":       ":3: \"grad(z)\": a gradient cannot be taken",
		"next x = z\n\nlet z = x*x":                   ":5: the step is not linear",
		"next x = grad(j, x)":                         ":3: write grad(v)",
		"next x = y":                                  ":3: y is a table",
		"next y = grad(i, x)":                         ":3: y is a table",
		"next y[j] = grad(i, x)":                      ":3: only row i",
		"next x = y[1]":                               "only row i",
		"next x = mean(y[i])":                         ":3: \"mean(y[i])\"",
		"next z = x":                                  ":3: z is not a state",
		"next x = x\nnext x = grad(x)":                `:4: line 3 already has "next x"`,
		"param x = 1":                                 `:3: line 1 already has "state x"`,
		"state L":                                     ":3: L is a parameter already",
		"let a = b\nlet b = a":                        "depends on itself",
		"let a = 1\nparam b = a":                      ":4: a default can use parameters only",
		"nextt x = x":                                 "did you mean next?",
		"next x = x - L(x)":                           ":3: unknown function",
		"next x = x - (grad(x)":                       ":3: not a number or an expression",
		"next x = x - grad(x)/(L - 10)":               ":3: division by zero",
		"next x = x - pow(10, 1e9)*grad(x)":           ":3: a number in it needs more",
		"next x = x - 1e999999*grad(x)":               ":3: ",
		"next x = x^2":                                ":3: write a power",
		"output y[i]":                                 ":3: the output",
		"next x = x":                                  "needs a step that takes a gradient",
		"next x = x - 0*grad(x)":                      "none of its gradients",

		"next x = " + strings.Repeat("(", 500) + "x" + strings.Repeat(")", 500): ":3: the expression is nested",
	} {
		_, err := describe(head+body, "n=3")
		if err == nil || !strings.HasPrefix(err.Error(), "f.method") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", body, err, want)
		}
	}
	_, err := describe("state v, x\nnext v = v/2 - grad(x)/L\nnext x = x + v")
	if err == nil || !strings.Contains(err.Error(), `"output x"`) {
		t.Errorf("got %v", err)
	}
}

// FuzzCompile holds that any text is either refused as input or gives a valid description.
func FuzzCompile(f *testing.F) {
	f.Add(saga)
	f.Add("param n = 2\nparam b\nstate x, z\nlet s = -min(m, pow(L, 2))\nnext x = x + s*(grad(i, z) - grad(x))/n + 0\noutput = z")
	f.Add("table p, y\nlet v = mean(p - y/L)\nnext p[i] = v\nnext y[i] = grad(i, v) + sum(y)")
	f.Fuzz(func(t *testing.T, text string) {
		method, err := equations.Compile("f.method", text)
		if err != nil {
			return
		}
		if err := method.Info().Validate(); err != nil {
			t.Fatal(err)
		}
		var args []sdk.Arg
		for _, p := range method.Params {
			if p.Required() {
				args = append(args, sdk.Arg{Name: p.Name, Text: "3"})
			}
		}
		description, err := method.Describe(args...)
		if _, refused := errors.AsType[*sdk.InputError](err); err != nil && !refused {
			t.Fatal(err)
		} else if err == nil {
			_ = description.FirstOrder.CheckRules() // must not panic
		}
	})
}
