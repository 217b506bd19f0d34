package figure

import "math"

const (
	// padding keeps a curve off the frame, as a share of its range.
	padding = 0.04
	// flat is the relative range below which data is rounding error around a constant.
	flat = 1e-12
	// tiny is the size below which ticks would fall among the subnormal numbers.
	tiny = 1e-290
	// huge leaves room to subtract and pad without overflow. Larger values are drawn at it.
	huge = math.MaxFloat64 / 4
)

// A scale maps the values on an axis to [0, 1]. Low and high are coordinates:
// values, or their logarithms to base 10.
type scale struct {
	Axis
	low, high  float64
	fractional bool // whether a tick between two whole numbers would mean anything
}

func newScale(a Axis) scale {
	a.Log = a.Log && a.Names == nil
	return scale{Axis: a, low: math.Inf(1), high: math.Inf(-1)}
}

// coordinate is NaN for a value that has no place on the axis.
func (s *scale) coordinate(value float64) float64 {
	switch {
	case math.IsInf(value, 0), s.Log && value <= 0:
		return math.NaN()
	case s.Log:
		return math.Log2(value) * (math.Ln2 / math.Ln10) // Log10 is wrong for subnormal numbers
	}
	return max(-huge, min(value, huge))
}

func (s *scale) shows(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !s.Log)
}

func (s *scale) include(value float64) {
	if s.shows(value) {
		at := s.coordinate(value)
		s.low, s.high = min(s.low, at), max(s.high, at)
		s.fractional = s.fractional || value != math.Trunc(value)
	}
}

func (s *scale) empty() bool { return s.low > s.high }

// settle widens the range by a share on each side, and gives a constant a range at all.
func (s *scale) settle(share float64) {
	if s.Names != nil {
		s.low, s.high = -0.5, float64(max(len(s.Names), 1))-0.5
	}
	if s.Names != nil || s.empty() {
		return
	}
	size, span := max(math.Abs(s.low), math.Abs(s.high)), s.high-s.low
	room := share * span
	switch {
	case s.Log && span <= flat*max(size, 1):
		room = 0.5
	case !s.Log && size < tiny:
		room = 1
	case span <= flat*size:
		room = size / 10
	}
	s.low, s.high = s.low-room, s.high+room
}

// place returns where a value lies, or NaN.
func (s *scale) place(value float64) float64 { return s.share(s.coordinate(value)) }

func (s *scale) share(coordinate float64) float64 { return (coordinate - s.low) / (s.high - s.low) }

// WantsLog reports whether values are all positive, and spread too widely for a linear axis.
func WantsLog(values []float64) bool {
	const spread = 30
	s := newScale(Axis{})
	for _, value := range values {
		s.include(value)
	}
	return s.low > 0 && s.high > spread*s.low
}
