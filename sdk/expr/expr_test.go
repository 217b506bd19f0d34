package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk/expr"
)

func onlyL(name string) (exact.Number, error) {
	if name != "L" {
		return exact.Number{}, fmt.Errorf("unknown name %s", name)
	}
	return exact.Int(10), nil
}

func Example() {
	fmt.Println(expr.Value("1/(3*L)", onlyL))
	// Output: 1/30 <nil>
}

func TestValuesAreExact(t *testing.T) {
	for text, want := range map[string]string{
		"1e9": "1000000000", "0.1 + 0.2": "3/10", "010/3": "10/3", "1 - 1/1e12": "999999999999/1000000000000",
		"-L/4": "-5/2", "sqrt(9/4)": "3/2", "pow(2/3, -2)": "9/4", "pow(4, 1.5)": "8", "min(L, 3, 4)": "3",
		"max(1/3, 0.3)": "1/3", "ceil(L/3)": "4", "floor(-L/3)": "-4", "abs(1 - L)": "9", "log(1) + exp(0)": "1",
		"sqrt(2)": "6369051672525773/4503599627370496", "1/2/2": "1/4",
	} {
		if got, err := expr.Value(text, onlyL); err != nil || got.String() != want {
			t.Errorf("%s = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"1/0": "division by zero", "1/(L - 10)": "division by zero", "pow(0, -1)": "division by zero",
		"sqrt(-1)": "negative", "log(0)": "finite", "L^2": "pow", "2**3": "pow", "1//3": "operand", "m": "unknown name m",
		"0x10": "decimal", "1 +": "not a number", "0,5": "not a number", "": "not a number", "5 % 2": "not one of",
		"sin(1)": "unknown function sin", "pow(2)": "two", "L[0]": "not arithmetic", "min()": "argument",
		"1e99999999": "exponent", "pow(10, 1e18)": "bits", "pow(pow(pow(9, 99), 99), 99)": "bits",
		strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500): "nested",
		strings.Repeat("(", 1e6):                                  "longer",
	} {
		if _, err := expr.Value(text, onlyL); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got error %v, want one with %q", text, err, want)
		}
	}
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{"1/(3*L)", "pow(1 - sqrt(1/L), 2)", "min(1e-300, -L)", "pow(1e999, 0.5)", "func(){}()", "f(L...)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, err := expr.Value(text, onlyL)
		if err != nil || len(x.String()) > expr.MaxLength {
			return
		}
		if again, err := expr.Value(x.String(), onlyL); err != nil || !again.Equal(x) {
			t.Errorf("%q is %v, which reads back as %v, %v", text, x, again, err)
		}
	})
}
