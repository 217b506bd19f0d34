package exact

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// MaxText is the length of the longest number that Parse reads.
const MaxText = 20000

// big.Rat alone would read "010/3" as octal and work for minutes on "1e999999999".
var decimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*\d{1,3})?$`)
})

// Parse reads a decimal such as 2.5e-3, or a fraction of two decimals.
func Parse(text string) (Number, error) {
	top, bottom, isFraction := strings.Cut(text, "/")
	if !isFraction {
		bottom = "1"
	}
	// Small fractions are nearly all that plugins send, by the thousand.
	if a, err := strconv.ParseInt(top, 10, 64); err == nil {
		if b, err := strconv.ParseInt(bottom, 10, 64); err == nil && b != 0 && len(text) <= MaxText {
			return Frac(a, b), nil
		}
	}
	if len(text) > MaxText || !decimal().MatchString(top) || !decimal().MatchString(bottom) {
		return Number{}, fmt.Errorf("%.40q is not a decimal or a fraction (with an exponent under 1000)", text)
	}
	a, _ := new(big.Rat).SetString(top)
	b, _ := new(big.Rat).SetString(bottom)
	if b.Sign() == 0 {
		return Number{}, fmt.Errorf("%.40q divides by zero", text)
	}
	return FromRat(a.Quo(a, b)), nil
}

// MarshalText writes x as String does.
func (x Number) MarshalText() ([]byte, error) { return []byte(x.String()), nil }

// UnmarshalText reads what Parse does.
func (x *Number) UnmarshalText(text []byte) (err error) {
	*x, err = Parse(string(text))
	return err
}

// Short returns x for a reader: as a short fraction or decimal if it is one,
// and otherwise as ten digits followed by an ellipsis.
func (x Number) Short() string {
	const shortest, digits = 9, 10
	fraction := x.String()
	if len(fraction) <= shortest {
		return fraction
	}
	text := x.BigFloat(64, big.ToNearestEven).Text('g', digits)
	if back, err := Parse(text); err == nil && back.Equal(x) {
		return text
	}
	if len(fraction) <= shortest+digits {
		return fraction
	}
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok {
		return mantissa + "…e" + exponent
	}
	return text + "…"
}

// Below returns the float nearest to x whose shortest decimal form, which is
// what JSON holds, is at most x.
func (x Number) Below() float64 {
	for f := min(x.Float64(), math.MaxFloat64); ; f = math.Nextafter(f, math.Inf(-1)) {
		if math.IsInf(f, -1) {
			return f
		}
		if printed, _ := Parse(strconv.FormatFloat(f, 'e', -1, 64)); printed.Cmp(x) <= 0 {
			return f
		}
	}
}

// Above is like [Number.Below], from the other side.
func (x Number) Above() float64 { return 0 - x.Neg().Below() }

// Down returns x as a decimal with at most the given number of digits, rounded down.
func (x Number) Down(digits int) string { return x.decimal(digits, Number.Floor) }

// Up is like [Number.Down], but rounds up.
func (x Number) Up(digits int) string { return x.decimal(digits, Number.Ceil) }

func (x Number) decimal(digits int, round func(Number) Number) string {
	if x.IsZero() {
		return "0"
	}
	const bitsPerDigit = 4
	exponent := int(float64(x.Log2())*math.Log10(2)) + 2
	for x.Abs().Cmp(PowerOfTen(exponent)) < 0 {
		exponent--
	}
	unit := PowerOfTen(exponent - digits + 1)
	return round(x.Div(unit)).Mul(unit).BigFloat(uint(float64Bits+bitsPerDigit*digits), big.ToNearestEven).Text('g', digits)
}

// PowerOfTen returns 10^k.
func PowerOfTen(k int) Number {
	if k < 0 {
		return PowerOfTen(-k).Inv()
	}
	return fromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(k)), nil), bigOne, 0)
}
