package sdp

import (
	"cmp"
	"math"
	"slices"
)

// maxPoints bounds the fallbacks of a result, since each may cost an exact check.
const maxPoints = 6

// shortlist picks the points of a result from the feasible iterates, the
// highest merit first. Of those within a relative slack of the best, it takes
// the worst, which is the deepest inside. Each fallback loses ten times more than the one before.
func shortlist(iterates []Point, merit func(Point) float64, slack float64) (points []Point) {
	slices.SortStableFunc(iterates, func(a, b Point) int { return cmp.Compare(merit(b), merit(a)) })
	var best, loss float64
	for _, p := range iterates {
		behind := best - merit(p)
		if len(points) > 0 && behind > slack*math.Abs(best) && behind <= 10*loss {
			continue
		}
		switch {
		case len(points) == 0:
			best, points = merit(p), append(points, p)
		case behind <= slack*math.Abs(best):
			points[0] = p
		default:
			loss, points = behind, append(points, p)
		}
		if len(points) == maxPoints {
			break
		}
	}
	return points
}
