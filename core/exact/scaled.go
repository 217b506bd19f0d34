package exact

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// A Scaled is an immutable vector whose entries share one odd denominator. The coefficients
// of a long run grow to thousands of bits, and this spares each of them its own greatest
// common divisor. The zero value is the zero vector.
type Scaled struct {
	entries Vector // none has an odd denominator, and the last is not 0
	unit    Number // 1/denominator
}

// Axis returns the vector whose only entry, a 1, is at k.
func Axis(k int) Scaled { return Scaled{Unit(k), Int(1)} }

// Len returns the place of the last entry that is not 0, plus 1.
func (v Scaled) Len() int { return len(v.entries) }

// IsZero reports whether every entry is 0.
func (v Scaled) IsZero() bool { return len(v.entries) == 0 }

// Has reports whether entry k is not 0.
func (v Scaled) Has(k int) bool { return !v.entries.At(k).IsZero() }

// At returns entry k.
func (v Scaled) At(k int) Number { return v.entries.At(k).Mul(v.unit) }

// Bits returns the length of the longest number that v holds.
func (v Scaled) Bits() int {
	longest := v.unit.Bits()
	for _, x := range v.entries {
		longest = max(longest, x.Bits())
	}
	return longest
}

// Dot returns the inner product of v and w.
func (v Scaled) Dot(w Vector) Number { return v.entries.Dot(w).Mul(v.unit) }

// Sum returns Σ weights[k]·vectors[k].
func Sum(weights Vector, vectors []Scaled) Scaled {
	var common Scale
	var buffer [8]Number
	multiples, size, terms, last := buffer[:0], 0, 0, 0
	for k, weight := range weights {
		if multiples = append(multiples, weight.Mul(vectors[k].unit)); !multiples[k].IsZero() {
			common.Include(multiples[k])
			size, terms, last = max(size, vectors[k].Len()), terms+1, k
		}
	}
	switch {
	case terms == 0:
		return Scaled{}
	case terms == 1 && weights[last].Equal(Int(1)):
		return vectors[last]
	}
	denominator, sum := fromBig(common.den, bigOne, 0), make(Vector, size)
	for k, multiple := range multiples {
		if multiple = multiple.Mul(denominator); multiple.IsZero() {
			continue
		}
		for at, x := range vectors[k].entries {
			if !x.IsZero() {
				sum[at] = sum[at].Add(multiple.Mul(x))
			}
		}
	}
	return trimmed(sum, denominator.Inv())
}

func trimmed(entries Vector, unit Number) Scaled {
	for len(entries) > 0 && entries[len(entries)-1].IsZero() {
		entries = entries[:len(entries)-1]
	}
	if len(entries) == 0 {
		return Scaled{}
	}
	return Scaled{entries, unit}
}

// Plus returns v + c·w.
func (v Scaled) Plus(c Number, w Scaled) Scaled { return Sum(Vector{Int(1), c}, []Scaled{v, w}) }

// Minus returns v − w.
func (v Scaled) Minus(w Scaled) Scaled { return v.Plus(Int(-1), w) }

// Times returns c·v.
func (v Scaled) Times(c Number) Scaled { return Scaled{}.Plus(c, v) }

// Equal reports whether v and w have the same entries.
func (v Scaled) Equal(w Scaled) bool {
	if v.Len() != w.Len() || v.IsZero() {
		return v.Len() == w.Len()
	}
	if v.unit.Equal(w.unit) {
		return v.entries.Equal(w.entries)
	}
	for k, x := range slices.Backward(v.entries) {
		if !x.Mul(w.unit.Inv()).Equal(w.entries[k].Mul(v.unit.Inv())) {
			return false
		}
	}
	return true
}

// Only returns v with 0 at each place that keep does not accept.
func (v Scaled) Only(keep func(k int) bool) Scaled {
	entries := slices.Clone(v.entries)
	for k := range entries {
		if !keep(k) {
			entries[k] = Number{}
		}
	}
	return trimmed(entries, v.unit)
}

// Approximate returns entry k with a relative error below 2⁻⁵⁰, unless it overflows or underflows.
func (v Scaled) Approximate(k int) float64 {
	if !v.Has(k) {
		return 0
	}
	top, high := v.entries[k].leading()
	bottom, low := v.unit.Inv().leading()
	return math.Ldexp(top/bottom, high-low)
}

// leading returns f and e such that f·2^e is x, which has no odd denominator, to within 2⁻⁵².
func (x Number) leading() (f float64, e int) {
	if x.wide == nil {
		return float64(x.num), x.exp
	}
	words := x.wide.num.Bits()
	kept := min(len(words), 128/bits.UintSize)
	f, _ = new(big.Int).SetBits(words[len(words)-kept:]).Float64()
	return f * float64(x.Sign()), x.exp + (len(words)-kept)*bits.UintSize
}
