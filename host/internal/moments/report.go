package moments

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// mostRows is how many steps, or rows of a matrix, a page shows.
const mostRows = 12

func (r *result) Report(page *report.Page) {
	r.verdict(page)

	page.Heading("Assuming")
	page.Row(r.assumptions())
	if width := len(r.FixedPoint); r.dimensions < width {
		page.Rowf("the features span %d of %d dimensions, and θ stays as it is in the others", r.dimensions, width)
	}

	page.Heading("Rates")
	page.Row("second moment", radius(r.SecondMomentGap))
	page.Row("mean", radius(r.MeanGap))
	switch {
	case r.Period > 1:
		page.Rowf("chain\tperiod %d, so the steady state is an average over that many steps", r.Period)
	case math.IsNaN(r.MixingRate):
		page.Row("chain", "mixing rate not found: too many eigenvalues lie close to it")
	case !r.iid:
		page.Rowf("chain\tmixing rate %s", nearOne(1-r.MixingRate))
	}

	r.limits(page)
	r.curveRows(page)
}

func (r *result) verdict(page *report.Page) {
	tenfold := report.Digits(max(1, math.Ceil(math.Ln10/math.Abs(math.Log1p(-r.SecondMomentGap)))), 3)
	switch {
	case r.Stable:
		page.Say("%s is stable: %s settles at %s. In the long run, what is left of the start falls tenfold every %s steps.",
			r.method, r.errorName(), report.Number(r.Steady.MSE), tenfold)
		return
	case r.SecondMomentGap == 0:
		page.Say("%s is not stable: %s.", r.method, r.Reason)
	default:
		page.Say("%s is not stable: %s. In the long run %s grows tenfold every %s steps.", r.method, r.Reason, r.errorName(), tenfold)
	}
	if r.learns {
		page.Say("\"lurie tune %s\" finds the largest stable step size, or that there is none.", r.method)
	}
}

func (r *result) assumptions() string {
	noun := "mode"
	if r.learns {
		noun = "state"
	}
	if r.states != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d reachable %s, %s", r.states, noun, samplingWords(r.iid))
}

func samplingWords(iid bool) string {
	if iid {
		return "drawn afresh from the long-run law at each step"
	}
	return "followed along the chain"
}

func (r *result) limits(page *report.Page) {
	if !r.Stable {
		if r.learns {
			page.Heading("Errors are measured from")
			page.Row("fixed point θ*", r.vector(r.FixedPoint))
		}
		return
	}
	page.Heading("In the limit")
	if r.learns {
		page.Row("fixed point θ*", r.vector(r.FixedPoint))
		page.Row("bias E θ − θ*", r.vector(r.Steady.Bias))
	} else {
		page.Row("mean", r.vector(r.Steady.Bias))
	}
	page.Row(r.errorName(), report.Number(r.Steady.MSE))
	if value := r.Steady.ValueError; value != nil && math.IsNaN(*value) {
		page.Row("value error", "none: under the policy an undiscounted episode may never end")
	} else if value != nil {
		page.Row("value error", report.Number(*value)+" (mean square, over the states, against the true values)")
	}
}

func (r *result) curveRows(page *report.Page) {
	page.Heading("Learning curve")
	page.Row("step", r.errorName(), "mean")
	rows := len(r.Trajectory)
	if rows > mostRows {
		rows = mostRows - 1 // ten equal gaps
	}
	for row := range rows {
		p := r.Trajectory[row*(len(r.Trajectory)-1)/max(1, rows-1)]
		mse, mean := "overflow", "overflow"
		if finite(p.MSE) {
			mse = report.Number(p.MSE)
		}
		if finite(p.Mean[0]) {
			mean = r.vector(p.Mean)
		}
		page.Row(strconv.FormatInt(p.K, 10), mse, mean)
		for i, line := range p.Covariance[:min(len(p.Covariance), mostRows)] {
			page.Row("", []string{"covariance", ""}[min(i, 1)], denoised(line, p.MSE))
		}
	}
	if rows < len(r.Trajectory) {
		page.Say("That is %d of the %d steps. --json and --csv give them all, and --plot draws them.", rows, len(r.Trajectory))
	}
}

// vector writes weights, which are known to rounding of the size of the fixed point.
func (r *result) vector(x []float64) string { return denoised(x, floats.Norm(r.FixedPoint, 2)) }

// denoised writes x with 0 for entries that are only rounding, beside the others or beside scale.
func denoised(x []float64, scale float64) string {
	const ofOthers, ofScale = 1e-11, 1e-14
	x, noise := slices.Clone(x), max(ofOthers*floats.Norm(x, math.Inf(1)), ofScale*scale)
	for i := range x {
		if math.Abs(x[i]) <= noise && finite(noise) {
			x[i] = 0
		}
	}
	return report.Vector(x)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func radius(gap float64) string { return "radius " + nearOne(gap) }

// nearOne writes 1 − gap so that the gap can be read.
func nearOne(gap float64) string {
	const plainFrom = 0.01
	switch {
	case gap > 0 && gap < plainFrom:
		return "1 − " + report.Number(gap)
	case gap < 0 && gap > -plainFrom:
		return "1 + " + report.Number(-gap)
	}
	return report.Number(1 - gap)
}
