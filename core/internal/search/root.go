package search

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Root narrows a bracket, at whose ends f is positive and not positive, to within
// tolerance in x, and returns its positive end. It is Chandrupatla's method: inverse
// quadratic interpolation where the last three samples allow it, and otherwise bisection.
func Root(f Function, positive, other Sample, tolerance float64) (Sample, error) {
	return narrow(f, positive, other, tolerance, 0)
}

// narrow is [Root] with each sample aimed a distance past the estimate of the root, while the bracket has room for that.
func narrow(f Function, positive, other Sample, tolerance, past float64) (Sample, error) {
	var dropped Sample
	newest, across := other, positive
	for share := 0.5; math.Abs(across.X-newest.X) > tolerance; share = interpolate(newest, across, dropped) {
		width := math.Abs(across.X - newest.X)
		if (1-share)*width > 2*past {
			share += past / width
		}
		least := tolerance / 2 / width
		x := newest.X + min(max(share, least), 1-least)*(across.X-newest.X)
		value, err := f(x)
		if err != nil {
			return Sample{}, err
		}
		if dropped = newest; (value > 0) != (newest.Value > 0) {
			dropped, across = across, newest
		}
		newest = Sample{x, value}
	}
	if newest.Value > 0 {
		return newest, nil
	}
	return across, nil
}

// interpolate returns where the root should lie, as a share of the way from a to b.
func interpolate(a, b, c Sample) float64 {
	place, height := (a.X-b.X)/(c.X-b.X), (a.Value-b.Value)/(c.Value-b.Value)
	if !(height*height < place && (1-height)*(1-height) < 1-place) {
		return 0.5
	}
	return inverseParabola(a, b, c)
}

func inverseParabola(a, b, c Sample) float64 {
	return a.Value/(b.Value-a.Value)*c.Value/(b.Value-c.Value) +
		(c.X-a.X)/(b.X-a.X)*a.Value/(c.Value-a.Value)*b.Value/(c.Value-b.Value)
}

// SmoothRoot is like [Root] for an f that is smooth near its root, known to three digits, and that may fail very
// close to it. It interpolates the root as soon as a line and a parabola through three samples around it agree.
func SmoothRoot(f Function, positive, other Sample, tolerance float64) (float64, error) {
	const near, around = 1e3, 1e5 // in tolerances, from the nearest sample to the root and to one of the other sign
	const past = 30               // in tolerances, so that a good estimate does not put a sample on the root itself
	samples, root := []Sample{positive, other}, math.NaN()
	found := errors.New("found")
	end, err := narrow(func(x float64) (float64, error) {
		value, err := f(x)
		if err != nil {
			return 0, err
		}
		samples = append(samples, Sample{x, value})
		slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(math.Abs(a.X-x), math.Abs(b.X-x)) })
		a, b, c := samples[0], samples[1], samples[2]
		if (a.Value > 0) == (b.Value > 0) {
			b, c = c, b
		}
		line, parabola := a.Value/(a.Value-b.Value)*(b.X-a.X), inverseParabola(a, b, c)*(b.X-a.X)
		if (a.Value > 0) != (b.Value > 0) && math.Abs(b.X-a.X) < around*tolerance && math.Abs(parabola) < near*tolerance && math.Abs(line-parabola) < tolerance {
			root = a.X + parabola
			return value, found
		}
		return value, nil
	}, positive, other, tolerance, past*tolerance)
	if errors.Is(err, found) {
		return root, nil
	}
	return end.X, err
}
