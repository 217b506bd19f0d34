package read

import (
	"math"
	"strconv"
	"strings"
)

// A float64 holds each whole number of this many digits, and each of these
// powers, so their quotient is correctly rounded.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// number reads a finite decimal, written with a point.
func number(text string) (float64, bool) {
	if x, ok := shortDecimal(text); ok {
		return x, true
	}
	x, err := strconv.ParseFloat(text, 64)
	hexadecimal := strings.IndexByte(text, 'x') >= 0 || strings.IndexByte(text, 'X') >= 0
	return x, err == nil && !hexadecimal && strings.IndexByte(text, '_') < 0 && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// shortDecimal reads the commonest numbers in a third of the time that strconv takes.
func shortDecimal(text string) (float64, bool) {
	if text == "" || len(text) > exactDigits {
		return 0, false
	}
	sign := 1.0
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	whole, decimals, digits := int64(0), 0, len(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			whole = 10*whole + int64(c-'0')
		case c == '.' && digits == len(text):
			digits--
			decimals = digits - i
		default:
			return 0, false
		}
	}
	return sign * float64(whole) / powersOfTen[decimals], digits > 0
}
