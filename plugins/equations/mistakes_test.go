package equations_test

import (
	"fmt"
	"strings"
	"testing"
)

func refuses(t *testing.T, head string, cases [][2]string, words ...string) {
	t.Helper()
	for _, c := range cases {
		_, err := describe(head+c[0], words...)
		if err == nil || !strings.HasPrefix(err.Error(), "f.method") || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestMistakesAboutGNameTheLine(t *testing.T) {
	refuses(t, "state x\ntable y\n", [][2]string{
		{"next x = x - alhpa*grad(x)\nparam alpha = 1", ":3: unknown name alhpa; did you mean alpha?"},
		{"next x = x*grad(x)", ":3: the step is not linear"},
		{"next x = x/grad(x)", ":3: the step is not linear"},
		{"next x = x - grad(x) + 1", ":3: the step is not linear"},
		{"next x = sqrt(grad(x))", ":3: the step is not linear"},
		{"next x = 3", ":3: the step is not linear"},
		{"next x = z\n\nlet z = x*x", ":5: the step is not linear"},
		{"next x = grad(j, x)", ":3: a rule cannot read row j"},
		{"next x = grad(x, x, x)", ":3: write grad(v)"},
		{"next x = y", ":3: y is a table"},
		{"next y = grad(i, x)", ":3: y is a table"},
		{"next y[l] = grad(i, x)", ":3: only row i"},
		{"next x = y[1]", "only row i"},
		{"next x = mean(y[i])", `:3: "mean(y[i])"`},
		{"next x = mean(grad(y))", ":3: y is a table"},
		{"next z = x", ":3: z is not a state"},
		{"next x = x\nnext x = grad(x)", `:4: line 3 already has "next x"`},
		{"param x = 1", `:3: line 1 already has "state x"`},
		{"param a = 1: role(step)", ":3: write role(NAME), where NAME is one of alpha epoch"},
		{"param a = 1: role(alpha)\nparam b = 1: role(alpha)", ":4: a has the role alpha already"},
		{"param mu = 1: role(m)", ":3: m has that role in a file about g"},
		{"param L = 1: role(none)", ":3: L describes g"},
		{"state L", ":3: L is a parameter already"},
		{"let a = b\nlet b = a", "depends on itself"},
		{"let a = 1\nparam b = a", ":4: a default can use parameters only"},
		{"param alpha = 1\nparam b = alhpa", ":4: unknown name alhpa; did you mean alpha?"},
		{"nextt x = x", "did you mean next?"},
		{"next x = x - L(x)", ":3: unknown function"},
		{"next x = x - (grad(x)", ":3: not a number or an expression"},
		{"next x = x - grad(x)/(L - 10)", ":3: division by zero"},
		{"next x = x - pow(10, 1e9)*grad(x)", ":3: a number in it needs more"},
		{"next x = x - 1e999999*grad(x)", ":3: "},
		{"next x = x^2", ":3: write a power"},
		{"output y[i]", ":3: the output cannot depend on i"},
		{"output x", "needs a step that takes a gradient"},
		{"next x = x - 0*grad(x)", "none of its gradients"},
		{"next x = " + strings.Repeat("(", 500) + "x" + strings.Repeat(")", 500), ":3: the expression is nested"},
		{"function f: convex\nnext x = x - grad(x)", ":3: f is declared, but nothing reads it"},
	}, "n=3")
	refuses(t, "", [][2]string{{"state v, x\nnext v = v/2 - grad(x)/L\nnext x = x + v", `"output x"`}})
}

func TestMistakesAboutOraclesNameTheLine(t *testing.T) {
	const step = "\nnext x = x - grad(f, x)"
	var doubling string
	for k := range 30 {
		doubling += fmt.Sprintf("let f%d(v) = f%d(v) + f%[2]d(v)\n", k+1, k)
	}
	refuses(t, "function f: convex, smooth(1)\nstate x\n", [][2]string{
		{"function h: smoth(1)", `:3: unknown property "smoth"; did you mean smooth?`},
		{"operator A: convex", `:3: unknown property "convex" (there are monotone,`},
		{"function h: smooth", ":3: write smooth(L)"},
		{"function h: smooth(k)", ":3: the argument of smooth cannot depend on the step k"},
		{"function h: smooth(-1)\nnext x = prox(h + f, 1, x)", ":3: the parameter of smooth is -1"},
		{"next x = x - grad(f, x)/L", `:3: unknown name L: a file with its own functions declares it`},
		{"next x = xstar - grad(f, x)", ":3: a rule cannot read xstar"},
		{"next x = x - f(x)", ":3: the step is not linear"},
		{"next x = prox(f, x, 1)", `:3: "x" is a vector: write prox(f, alpha, z)`},
		{"next x = prox(f, -1, x)", ":3: the step size of a prox is -1"},
		{"next x = proxx(f, 1, x)", "did you mean prox?"},
		{"next x = project(f, x)", ":3: only a set"},
		{"operator A\nminimise A" + step, ":4: the objective must be a function"},
		{"minimise f\nzero f", `:4: line 3 already has "minimise"`},
		{"initial norm2(x) < 1" + step, ":3: an initial condition compares two scalars with <="},
		{"initial x <= 1" + step, `:3: an initial condition must be a scalar, but "x" is a vector`},
		{"assume total(f(x)) <= 1" + step, ":3: an assumption cannot hold total"},
		{"every p of f: f(p) <= f(x)" + step, ":3: a condition at every point cannot read a state"},
		{"every p of f: f(2*p) <= 0" + step, ":3: a condition on f can read only"},
		{"any e\nmeasure norm2(e)" + step, ":4: outside total and least, the measure cannot read an arbitrary vector"},
		{"measure -least(f(x))" + step, ":3: a measure can hold least or best once"},
		{"measure least(f(x)) + best(f(x))" + step, ":3: a measure can hold least or best once"},
		{"measure f(x) - f(x)" + step, ":3: the measure is 0"},
		{"param h[] = 1\nnext x = x - h*grad(f, x)", ":4: h is a list: write h[k]"},
		{"param h[] = 1, 2\nnext x = x - h[k]*grad(f, x)", ":4: h has 2 entries, but h[2] is read"},
		{"param h[] = 1, 2, 3, 4\nnext x = x - h[k]*grad(f, x)", ":3: h has 4 entries, but only 3 are read"},
		{"param h[] = 1\nnext x = x - h[k/2]*grad(f, x)", ":4: \"h[k / 2]\": the index is 1/2"},
		{"next x = x - grad(f, x)/(k - 2)", ":3: division by zero, at k = 2"},
		{"number t = 1\nnext t = t[k + 1]\nnext x = x - t*grad(f, x)", ":4: t[1] depends on itself"},
		{"number t = 1\nnext x = x - t[k + 2]*grad(f, x)", ":4: t[4] is read, but the last is t[horizon]"},
		{"number t = 1\nnext t = f(x)" + step, ":4: the next value of a number must be a number"},
		{"next x = when(k, x, x)", ":3: write when(a < b, x, y)"},
		{"next x = when(f(x) < 1, x, x)", "a choice compares two numbers"},
		{"with 2: next x = x" + step, ":3: the probability is 2, but must be from 0 to 1"},
		{"with 2/3: next x = x\nor 1/2: next x = x" + step, ":4: the probability is 1/2, but must be from 0 to 1/3"},
		{"with 1/2: next x = x\nwith 1/2: next x = x", `:4: this draw and that of line 3 may both set x: write "or"`},
		{"or 1/2: next x = x", `:3: an "or" follows a "with"`},
		{"epoch 1/2" + step, ":3: the length of an epoch is 1/2"},
		{"epoch 2\nnext x = x - k*grad(f, x)", ":3: a method cannot have both"},
		{"next x = average(x)", ":3: a rule cannot hold average"},
		{"derivative x = x" + step, ":4: a method has either next values or derivatives"},
		{"let T(v) = T(v)\nnext x = T(x)", ":3: T depends on itself"},
		{"let T(v) = v\nnext x = T(x, x)", ":4: write T(v), as on line 3"},
		{doubling + "let f0(v) = grad(f, v)\nnext x = f30(x)", "more than 100000 operations"},
	}, "horizon=3")
}
