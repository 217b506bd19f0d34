package exact

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// MaxText is the length of the longest number that Parse reads.
const MaxText = 20000

// big.Rat alone would read "010/3" as octal and work for minutes on "1e999999999".
var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*\d{1,3})?$`)

// Parse reads a decimal such as 2.5e-3, or a fraction of two decimals.
func Parse(text string) (Number, error) {
	top, bottom, isFraction := strings.Cut(text, "/")
	if !isFraction {
		bottom = "1"
	}
	if len(text) > MaxText || !decimal.MatchString(top) || !decimal.MatchString(bottom) {
		return Number{}, fmt.Errorf("%.40q is not a decimal or a fraction (with an exponent under 1000)", text)
	}
	a, _ := new(big.Rat).SetString(top)
	b, _ := new(big.Rat).SetString(bottom)
	if b.Sign() == 0 {
		return Number{}, fmt.Errorf("%.40q divides by zero", text)
	}
	return Number{a.Quo(a, b)}, nil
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
	text := new(big.Float).SetPrec(64).SetRat(x.Rat()).Text('g', digits)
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
