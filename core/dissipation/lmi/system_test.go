package lmi_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// descent is gradient descent with the step 1/L at L = 2m, and whatever more adds.
func descent(more func(b *rule.Builder, x rule.Vector)) *firstorder.Method {
	b := rule.NewBuilder()
	b.Assume(exact.Frac(1, 2), exact.Int(1))
	x := b.State("x")
	b.Next(x, x.Minus(b.Grad(x)))
	more(b, x)
	m, _ := b.Build()
	return m
}

// A certificate found by hand: V = |x|², and the sector inequality with the weight 3.
func ExampleSystem_Check() {
	ctx := context.Background()
	system, _ := lmi.Build(ctx, descent(func(*rule.Builder, rule.Vector) {}), lmi.Shape{Quadratic: true})
	values := exact.Vector{exact.Int(1), exact.Int(3), exact.Frac(301, 100)}
	for _, gap := range []exact.Number{exact.Frac(1, 2), exact.Frac(3, 4)} {
		_, err := system.Check(ctx, lmi.Certificate{Gap: gap, Values: values})
		fmt.Println(gap, err)
	}
	// Output:
	// 1/2 <nil>
	// 3/4 the mean block of step is not positive
}

func TestFactorsBracketTheExactSums(t *testing.T) {
	one, theta, r := exact.Int(1), exact.Frac(31, 30), exact.Frac(8, 7)
	sum := func(r exact.Number, n int64) (sum exact.Number) {
		for range n {
			sum = sum.Mul(r).Add(one)
		}
		return sum
	}
	for _, n := range []int64{1, 2, 7, 64, 201} {
		system, err := lmi.Build(t.Context(), descent(func(b *rule.Builder, x rule.Vector) {
			b.Epoch(n)
			b.Restart(x, b.AverageAfter(x, theta))
		}), lmi.Shape{})
		if err != nil {
			t.Fatal(err)
		}
		f, err := system.Factors(exact.Number{}, r)
		for name, pair := range map[string][2]exact.Number{
			"Ratio": {sum(r, n).Div(sum(theta, n)), f[lmi.Ratio]},
			"Start": {sum(r, n).Inv(), f[lmi.Start]},
			"End":   {f[lmi.End], r.Sub(one).Add(sum(r, n).Inv())},
		} {
			if excess := pair[1].Div(pair[0]).Sub(one); err != nil || excess.Sign() < 0 || excess.Float64() > 1e-15 {
				t.Errorf("%s at N = %d is off by %v (%v)", name, n, excess.Float64(), err)
			}
		}
	}
}

func TestHugeMethodsAreRefusedBeforeAnyWork(t *testing.T) {
	for name, more := range map[string]func(*rule.Builder, rule.Vector){
		"long coefficients": func(b *rule.Builder, x rule.Vector) {
			for k := range 60 {
				b.Next(b.State(fmt.Sprint("z", k)), x.Times(exact.Int(1).Shift(4000).Add(exact.Int(int64(2*k+1))).Inv()))
			}
		},
		"many modes": func(b *rule.Builder, x rule.Vector) {
			for range 60 {
				b.Sometimes(exact.Frac(1, 64), func() { b.Next(x, x) })
			}
		},
		"a long horizon of many variables": func(b *rule.Builder, _ rule.Vector) {
			for k := range 60 {
				b.State(fmt.Sprint("z", k))
			}
			b.Horizon(3000, func(int) {})
		},
	} {
		_, err := lmi.Build(t.Context(), descent(more), lmi.Shape{})
		if _, is := errors.AsType[*firstorder.RuleError](err); !is || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
