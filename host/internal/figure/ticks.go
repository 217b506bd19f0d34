package figure

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

const (
	// Steps are rounded up by as much as 2.5, so asking for five gives at least two.
	fewestTicks, mostTicks = 5, 9
	// slack admits a tick that rounding has put just outside the axis.
	slack = 1e-9
)

// ticks returns as many marks, at round values, as have room for their labels.
func (s *scale) ticks(room vg.Length, horizontal bool) (ticks []plot.Tick) {
	if s.empty() {
		return nil
	}
	if s.Names != nil {
		return s.namedTicks(room, horizontal)
	}
	for most := float64(mostTicks); most >= fewestTicks; most-- {
		if ticks = s.numberTicks(most); !horizontal || labelWidths(ticks) <= room {
			break
		}
	}
	return ticks
}

func labelWidths(ticks []plot.Tick) (total vg.Length) {
	for _, t := range ticks {
		if !t.IsMinor() {
			total += width(t.Label, tickSize) + 2*tickSize
		}
	}
	return total
}

func (s *scale) numberTicks(most float64) (ticks []plot.Tick) {
	add := func(coordinate float64, label string) {
		if at := s.share(coordinate); -slack <= at && at <= 1+slack {
			ticks = append(ticks, plot.Tick{Value: max(0, min(at, 1)), Label: label})
		}
	}
	if s.Log && s.high-s.low >= 1 {
		decadeTicks(s.low, s.high, most, add)
		return ticks
	}
	low, high := s.low, s.high
	if s.Log {
		low, high = math.Pow(10, low), min(math.Pow(10, high), huge)
	}
	least := max((high-low)/most, tiny*flat)
	if !s.fractional && high-low > 1 {
		least = max(least, 1)
	}
	for _, value := range roundValues(low, least) {
		if math.Abs(value) <= huge {
			add(s.coordinate(value), numberLabel(value, max(math.Abs(low), math.Abs(high))))
		}
	}
	return ticks
}

// roundStep returns the smallest of 1, 2 and 5 times a power of ten that reaches least.
func roundStep(least float64) (digit, exponent int) {
	exponent = int(math.Floor(math.Log10(least)))
	for _, digit := range []int{1, 2, 5} {
		if decimal(digit, exponent) >= least {
			return digit, exponent
		}
	}
	return 1, exponent + 1
}

// decimal returns the float nearest to digits × 10^exponent, which prints as such.
func decimal(digits, exponent int) float64 {
	x, _ := strconv.ParseFloat(strconv.Itoa(digits)+"e"+strconv.Itoa(exponent), 64)
	return x
}

// roundValues returns the multiples of a round step from just below low, as many as an axis can take.
func roundValues(low, least float64) (values []float64) {
	digit, exponent := roundStep(least)
	step := decimal(digit, exponent)
	first := int(math.Floor(low / step))
	for k := range mostTicks + 2 {
		values = append(values, decimal((first+k)*digit, exponent))
	}
	return values
}

// decadeTicks labels powers of ten, and 2 and 5 times them on a short axis.
func decadeTicks(low, high, most float64, add func(coordinate float64, label string)) {
	digit, exponent := roundStep(max((high-low)/most, 1))
	stride, short := int(decimal(digit, exponent)), high-low < 2
	for power := int(math.Floor(low)); float64(power) <= high+slack; power++ {
		switch {
		case short:
			add(float64(power), numberLabel(decimal(1, power), decimal(1, int(high))))
		case power%stride == 0:
			add(float64(power), "10"+raised+minus(strconv.Itoa(power)))
		case stride <= 5:
			add(float64(power), "")
		}
		for k := 2; k <= 9 && stride == 1; k++ {
			label := ""
			if short && (k == 2 || k == 5) {
				label = numberLabel(decimal(k, power), decimal(1, int(high)))
			}
			add(float64(power)+math.Log10(float64(k)), label)
		}
	}
}

// numberLabel writes x in the form that suits the size of its axis.
func numberLabel(x, size float64) string {
	if x == 0 || 1e-3 <= size && size < 1e6 {
		return minus(strconv.FormatFloat(x, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	return minus(digits + "×10" + raised + strconv.Itoa(power))
}

func minus(number string) string { return strings.ReplaceAll(number, "-", "−") }

// namedTicks labels every category, or every few if they are many.
func (s *scale) namedTicks(room vg.Length, horizontal bool) (ticks []plot.Tick) {
	most, each := int(room/(1.5*tickSize)), 1.3*vg.Inch
	if horizontal {
		most = mostTicks
		each = room/vg.Length(max(1, min(len(s.Names), most))) - tickSize/2
	}
	for i := 0; i < len(s.Names); i += (len(s.Names) + most - 1) / most {
		ticks = append(ticks, plot.Tick{Value: s.place(float64(i)), Label: fit(s.Names[i], tickSize, each)})
	}
	return ticks
}
