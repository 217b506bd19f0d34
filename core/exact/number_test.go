package exact_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// randomRat favours the lengths at which words overflow, and shared factors.
func randomRat(random *rand.Rand) *big.Rat {
	part := func() *big.Int {
		n := big.NewInt(1)
		for range random.IntN(4) {
			factors := []int64{2, 3, 5, 1 << 30, 1<<31 - 1, 1<<62 - 1, math.MaxInt64, 1 + random.Int64N(1<<random.IntN(63))}
			n.Mul(n, big.NewInt(factors[random.IntN(len(factors))]))
		}
		return n
	}
	r := new(big.Rat).SetFrac(part(), part())
	return r.Mul(r, big.NewRat([]int64{-1, -1, 0, 1, 1}[random.IntN(5)], 1))
}

func TestArithmeticAgreesWithBigRat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, b := randomRat(random), randomRat(random)
		x, y := exact.FromRat(a), exact.FromRat(b)
		same := func(op string, got exact.Number, want *big.Rat) {
			if got.String() != want.RatString() || !got.Equal(exact.FromRat(want)) {
				t.Fatalf("%v %s %v = %v, want %v", a, op, b, got, want)
			}
		}
		same("+", x.Add(y), new(big.Rat).Add(a, b))
		same("-", x.Sub(y), new(big.Rat).Sub(a, b))
		same("*", x.Mul(y), new(big.Rat).Mul(a, b))
		same("+-", x.Add(y).Sub(y), a)
		same("cancels", x.Sub(exact.FromRat(a)), new(big.Rat))
		if b.Sign() != 0 {
			same("/", x.Div(y), new(big.Rat).Quo(a, b))
		}
		same("is unchanged by", x, a)
		nearest, _ := a.Float64()
		same("float", exact.Float(nearest), new(big.Rat).SetFloat64(nearest))
		if x.Float64() != nearest || x.Cmp(y) != a.Cmp(b) || x.IsInt() != a.IsInt() || x.Bits() != max(a.Num().BitLen(), a.Denom().BitLen()) {
			t.Fatalf("Float64, Cmp, IsInt or Bits is wrong at %v, %v", a, b)
		}
	}
}

func TestRoundingGoesTheWayAsked(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		x := exact.FromRat(randomRat(random))
		for _, pair := range [][2]string{{x.Down(4), x.Up(4)}, {fmt.Sprint(x.Below()), fmt.Sprint(x.Above())}} {
			low, _ := exact.Parse(pair[0])
			high, _ := exact.Parse(pair[1])
			if low.Cmp(x) > 0 || high.Cmp(x) < 0 || high.Sub(low).Cmp(x.Abs().Div(exact.Int(1000))) > 0 {
				t.Fatalf("%v is not tightly between %v", x, pair)
			}
		}
	}
}

func TestParseRefusesWhatIsNotANumber(t *testing.T) {
	for _, text := range []string{"", "1/0", "0x10", "1e99999999", "NaN", "1/2/3", "1_000", strings.Repeat("1", exact.MaxText+1)} {
		if x, err := exact.Parse(text); err == nil {
			t.Errorf("Parse(%.20q) = %v", text, x)
		}
	}
}

// LDLᵀ with a unit triangular L is positive definite exactly when D is.
func TestPositiveDefiniteSeesTinyPivots(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		n, sign := 1+random.IntN(5), random.IntN(3)-1
		l, d := make(exact.Matrix, n), make(exact.Vector, n)
		for i := range n {
			l[i], d[i] = exact.Unit(i), exact.Frac(1+random.Int64N(9), 7)
			for j := range i {
				l[i][j] = exact.FromRat(randomRat(random))
			}
		}
		d[random.IntN(n)] = exact.Int(int64(sign)).Shift(-500)
		a := make(exact.Matrix, n)
		for i := range n {
			for k := range i + 1 {
				a[i] = a[i].Plus(l[i][k].Mul(d[k]), l.Column(k))
			}
		}
		if got, _ := exact.PositiveDefinite(t.Context(), a); got != (sign > 0) {
			t.Fatalf("got %v for the pivots %v", got, d)
		}
	}
}

func ExampleSolve() {
	a := exact.Matrix{{exact.Int(1), exact.Int(2)}, {exact.Int(3), exact.Int(0)}}
	x, ok := exact.Solve(a, exact.Vector{exact.Int(1), exact.Int(1)}, 2)
	fmt.Println(x, ok, x[0].Down(3), x[0].Up(3))
	// Output: [1/3 1/3] true 0.333 0.334
}
