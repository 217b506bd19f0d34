package moments

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// mostRows is how many steps, or rows of a matrix, a page shows.
const mostRows = 12

func (r *result) name() string { return r.request.call.Method.Name }

const lostToRounding = "lost to rounding"

func (r *result) learns() bool { return r.request.Field.Given.Centre }

func (r *result) Report(page *report.Page) {
	r.verdict(page)

	page.Heading("Assuming")
	count, noun := r.request.Subjects()
	page.Rowf("%d reachable %s, %s", count, english.PluralWord(count, noun, ""), samplingWords(r.request.Settings.IID))
	if span, width := r.request.Field.Span, len(r.FixedPoint); span.Drifts() {
		page.Rowf("the features span %d of %d dimensions; in the others only the pull between the weight vectors moves θ", span.Rank(), width)
	} else if span.Rank() < width {
		page.Rowf("the features span %d of %d dimensions, and θ stays as it is in the others", span.Rank(), width)
	}
	r.rates(page)
	r.limits(page)
	r.smallStepRows(page)
	if r.Exact {
		r.curveRows(page)
	}
}

func (r *result) verdict(page *report.Page) {
	if r.Stable == nil {
		r.openVerdict(page)
		return
	}
	label := r.request.Label(MSE)
	// inTheLongRun is a sentence on the rate, which a large table does not have.
	inTheLongRun := func(what string) string {
		if math.IsNaN(r.SecondMomentGap) {
			return ""
		}
		steps := max(1, math.Ceil(math.Ln10/math.Abs(math.Log1p(-r.SecondMomentGap))))
		return fmt.Sprintf(" In the long run%s tenfold every %s steps.", what, report.Digits(steps, 3))
	}
	switch {
	case *r.Stable && r.Steady.Reason != "":
		page.Say("%s is stable. The noise of its steps all but cancels, so that %s settles at a value that is %s.", r.name(), label, lostToRounding)
		return
	case *r.Stable:
		if r.request.Settings.Plan.Episodes {
			label += " at the ends of episodes"
		}
		page.Say("%s is stable: %s settles at %s.%s", r.name(), label, report.Number(r.Steady.MSE), inTheLongRun(", what is left of the start falls"))
		return
	case r.SecondMomentGap == 0:
		page.Say("%s is not stable: %s.", r.name(), r.Reason)
	default:
		page.Say("%s is not stable: %s.%s", r.name(), r.Reason, inTheLongRun(" "+label+" grows"))
	}
	if r.learns() {
		page.Say("\"lurie tune %s\" finds the largest stable step size, or that there is none.", r.name())
	}
}

// openVerdict is for a system whose stability is not analysed.
func (r *result) openVerdict(page *report.Page) {
	if r.Reason != "" {
		page.Say("%s cannot be relied on here: %s.", r.name(), r.Reason)
	}
	if r.Exact {
		last := slices.MaxFunc(r.Trajectory, func(a, b point) int { return cmp.Compare(a.K, b.K) })
		why := "Stability at this step size is not known: the table is too large for that."
		if r.request.Settings.Plan.Scheduled() {
			why = "Under a schedule there is no radius or steady state to give."
		}
		page.Say("After %d %ss of %s, %s is %s. %s", last.K, r.request.Unit(), r.name(), r.request.Label(MSE), r.number(last.Errors.MSE), why)
		return
	}
	if r.Reason == "" && r.SmallSteps != nil {
		page.Say("The average update of %s is stable, and for small steps E|θ − θ*|² settles near %s × alpha.", r.name(), report.Number(r.SmallSteps.MSEPerAlpha))
	}
	if r.Reason == "" && !r.Trace.Bounded {
		page.Say("The trace is unbounded, so those figures describe only typical runs: rare ones can make the mean square diverge at any step size.")
	}
	page.Say("The trace takes too many values for exact moments, so this says nothing of stability at the given step size. \"lurie simulate %s\" gives the curve.", r.name())
}

func (r *result) rates(page *report.Page) {
	if r.Rates == nil {
		return
	}
	page.Heading("Rates")
	if large := "radius not computed for a table this large"; math.IsNaN(r.SecondMomentGap) {
		page.Row("second moment", large)
		page.Row("mean", radius(r.MeanGap, large))
	} else {
		page.Row("second moment", "radius "+nearOne(r.SecondMomentGap))
		page.Row("mean", radius(r.MeanGap, "radius not found: its eigenvalue is too ill conditioned"))
	}
	switch {
	case r.Period > 1 && r.request.Settings.Plan.Episodes:
		page.Rowf("chain\tperiod %d", r.Period)
	case r.Period > 1:
		page.Rowf("chain\tperiod %d, so the steady state is an average over that many steps", r.Period)
	case math.IsNaN(r.MixingRate):
		page.Row("chain", "mixing rate not found: too many eigenvalues lie close to it")
	case !r.request.Settings.IID:
		page.Rowf("chain\tmixing rate %s", nearOne(1-r.MixingRate))
	}
}

func samplingWords(iid bool) string {
	if iid {
		return "drawn afresh from the long-run law at each step"
	}
	return "followed along the chain"
}

func (r *result) limits(page *report.Page) {
	if r.Steady == nil || r.Steady.Reason != "" {
		if r.learns() {
			page.Heading("Errors are measured from")
			page.Row("fixed point θ*", r.vector(r.FixedPoint))
		}
		return
	}
	page.Heading("In the limit")
	if r.learns() {
		page.Row("fixed point θ*", r.vector(r.FixedPoint))
		page.Row("bias E θ − θ*", r.vector(r.Steady.Bias))
	} else {
		page.Row("mean", r.vector(r.Steady.Bias))
	}
	page.Row(r.request.Label(MSE), report.Number(r.Steady.MSE))
	if value := r.Steady.ValueError; value != nil && math.IsNaN(*value) {
		page.Row("value error", "none: under the policy an undiscounted episode may never end")
	} else if value != nil {
		page.Row("value error", report.Number(*value)+" (mean square, over the states, against the true values)")
	}
	if c := r.Steady.AverageCovariance; c != nil {
		page.Rowf("average of k values\tvariance %s / k, about the same biased mean", report.Number(traceOf(c)))
	}
}

func traceOf(matrix [][]float64) (sum float64) {
	for i, row := range matrix {
		sum += row[i]
	}
	return sum
}

func (r *result) smallStepRows(page *report.Page) {
	if s := r.SmallSteps; s != nil && s.AverageCovariance != nil {
		page.Heading("For small steps")
		if finite(s.MSEPerAlpha) {
			page.Row("steady E|θ − θ*|²", report.Number(s.MSEPerAlpha)+" × alpha")
		}
		page.Rowf("average of k steps\tvariance %s / k, under a step size that decays slowly", report.Number(traceOf(*s.AverageCovariance)))
	}
	if t := r.Trace; t != nil {
		page.Heading("Trace")
		page.Row("second moment", "radius "+report.Number(t.Radius))
		page.Row("size", map[bool]string{true: "bounded", false: "unbounded"}[t.Bounded])
	}
}

// number writes an error. Within an episode of any length it can grow without bound.
func (r *result) number(x float64) string {
	switch {
	case finite(x):
		return report.Number(x)
	case r.request.Settings.Plan.Episodes:
		return "infinite or overflow"
	}
	return "overflow"
}

func (r *result) curveRows(page *report.Page) {
	page.Heading("Learning curve")
	truth, plan, measure := r.request.Truth, r.request.Settings.Plan, r.request.Measure
	row := func(time, mse, valueError, mspbe, average, last string) {
		cells := []string{time, mse}
		if truth != nil && truth.ValueError != nil {
			cells = append(cells, valueError)
		}
		if measure == MSPBE {
			cells = append(cells, mspbe)
		}
		if plan.Averaged {
			cells = append(cells, average)
		}
		page.Row(append(cells, last)...)
	}
	row(r.request.Unit(), r.request.Label(MSE), ValueError.String(), MSPBE.String(), r.request.Label(measure)+" of the average", "mean")
	rows, whyLost := len(r.Trajectory), "the start all but misses an unstable mode"
	if r.Steady != nil {
		whyLost = "the noise of the steps all but cancels"
	}
	if rows > mostRows {
		rows = mostRows - 1 // ten equal gaps
	}
	for i := range rows {
		p := r.Trajectory[i*(len(r.Trajectory)-1)/max(1, rows-1)]
		if p.Unsure {
			row(strconv.FormatInt(p.K, 10), lostToRounding, "", "", "", whyLost)
			continue
		}
		mean, average := r.number(p.Mean[0]), "-"
		if finite(p.Mean[0]) {
			mean = r.vector(p.Mean)
		}
		if plan.Averaged && p.K >= plan.AverageFrom {
			average = r.number(*[...]*float64{&p.Averaged.MSE, p.Averaged.ValueError, p.Averaged.MSPBE}[measure])
		}
		e := p.Errors
		row(strconv.FormatInt(p.K, 10), r.number(e.MSE), r.number(*cmp.Or(e.ValueError, &e.MSE)), r.number(*cmp.Or(e.MSPBE, &e.MSE)), average, mean)
		for i, line := range p.Covariance[:min(len(p.Covariance), mostRows)] {
			row("", []string{"covariance", ""}[min(i, 1)], "", "", "", denoised(line, e.MSE))
		}
	}
	if rows < len(r.Trajectory) {
		page.Say("That is %d of the %d %ss. --json and --csv give them all, and --plot draws them.", rows, len(r.Trajectory), r.request.Unit())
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

func radius(gap float64, unknown string) string {
	if math.IsNaN(gap) {
		return unknown
	}
	return "radius " + nearOne(gap)
}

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
