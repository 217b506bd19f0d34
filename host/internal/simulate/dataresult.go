package simulate

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/simulate"
	"github.com/lurie-toolbox/lurie/host/internal/certify/proof"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

const (
	// A run whose g − g* ends this many times higher than it began is far above its start.
	farAbove = 10
	// An objective cannot be told from the optimum within this share of it.
	resolution = 1e-15
)

type dataResult struct {
	Seed        uint64       `json:"seed"`
	AboveStart  bool         `json:"above_start"`
	Diverged    bool         `json:"diverged"`
	Final       record       `json:"final"`
	Certificate *certificate `json:"certificate"`
	Uncertified string       `json:"uncertified,omitempty"` // why there is no certificate
	TimeStep    float64      `json:"time_step,omitzero"`
	Trajectory  []record     `json:"trajectory"`

	name     string
	method   *firstorder.Method
	runs     [][]simulate.Record
	optimum  float64
	radius   float64 // |x₀ − x*|²
	wasteful bool    // whether its steps gain nothing from sparse rows
}

type record struct {
	Epoch       int     `json:"epoch"`
	Steps       int64   `json:"steps"`
	Evaluations float64 `json:"evaluations"`
	Objective   float64 `json:"objective"`
	Distance    float64 `json:"squared_distance"`
}

func newDataResult(name string, method *firstorder.Method, curves *simulate.Curves, optimum float64, seed uint64) *dataResult {
	r := &dataResult{Seed: seed, TimeStep: curves.TimeStep, name: name, method: method, runs: curves.Runs, optimum: optimum}
	for _, mean := range curves.Mean {
		r.Trajectory = append(r.Trajectory, record(mean))
	}
	r.Final = r.Trajectory[len(r.Trajectory)-1]
	return r
}

// judge compares the end of the run with its start. Noise and momentum can take a method
// far out, so one that has a certificate is not said to diverge.
func (r *dataResult) judge() {
	const rounding = 1000 * resolution // of a start that is already at the optimum
	start := r.Trajectory[0].Objective
	r.AboveStart = r.excess(r.Final.Objective) > farAbove*max(r.excess(start), rounding*start) || math.IsNaN(r.Final.Objective)
	r.Diverged = r.AboveStart && (r.Certificate == nil || len(r.Certificate.Trusted) > 0)
}

func (r *dataResult) Yes() bool { return !r.AboveStart }

// excess returns g − g*, or 0 if that is lost in rounding.
func (r *dataResult) excess(objective float64) float64 {
	if excess := objective - r.optimum; excess > resolution*r.optimum {
		return excess
	}
	return 0
}

func (r *dataResult) Report(page *report.Page) {
	final, epochs, averaged := r.Final, english.Plural(r.Final.Epoch, "epoch", ""), ""
	if len(r.runs) > 1 {
		averaged = fmt.Sprintf(", on average over %d runs", len(r.runs))
	}
	switch excess := r.excess(final.Objective); {
	case r.Diverged:
		page.Say("%s diverges on these data: after %s it is far above its start%s. "+
			"Try a smaller step; \"lurie tune\" with the same data finds the best one that is certified.", r.name, epochs, averaged)
	case r.AboveStart:
		page.Say("After %s, %s is far above its start%s, which its certificate allows. Try more epochs, or a smaller step.", epochs, r.name, averaged)
	case excess == 0:
		page.Say("After %s, %s has reached the least objective, %s, to rounding%s.", epochs, r.name, report.Digits(r.optimum, 10), averaged)
	default:
		page.Say("After %s, %s is %s above the least objective, %s%s.", epochs, r.name, number(excess), report.Digits(r.optimum, 10), averaged)
	}
	page.Heading("From x = 0, with seed %d:", r.Seed)
	page.Row("epoch", "gradients", "g − g*", "|x − x*|²")
	for _, k := range someRows(len(r.Trajectory)) {
		at := r.Trajectory[k]
		page.Row(fmt.Sprint(at.Epoch), report.Digits(at.Evaluations, 6), number(r.excess(at.Objective)), number(at.Distance))
	}
	if e := r.method.Epoch; e != nil {
		page.Say("%s restarts every %d steps, and the run took %d. Between restarts the figures are those of stopping early.", r.name, e.Length, final.Steps)
	}
	if r.TimeStep > 0 {
		page.Say("An epoch of this flow is one Runge–Kutta step of length %s.", number(r.TimeStep))
	}
	if r.wasteful {
		page.Say("These rows are sparse, but each step of %s changes every feature. prox-saga, which is SAGA with the penalty in a proximal step, "+
			"takes only the time of a row's entries.", r.name)
	}
	r.reportCertificate(page)
}

func (r *dataResult) reportCertificate(page *report.Page) {
	everywhere := "On any data with these constants,"
	if c := r.Certificate; c != nil && len(c.Trusted) > 0 {
		proof.List(page, "The certificate assumes", c.Trusted)
		everywhere = "On data with these constants for which that holds,"
	}
	switch c := r.Certificate; {
	case c == nil && !r.method.Schedule.HasRate():
		page.Say("No bound is certified: %s.", r.Uncertified)
	case c == nil:
		page.Say("No rate is certified: %s.", r.Uncertified)
	case c.onRun == firstorder.ByValue:
		page.Say("%s the expected g − g* is certified to be at most %s after %s, which here is %s.",
			everywhere, c.formula(), english.Plural(r.method.Horizon, "step", ""), report.AtMost(r.horizonBound(), 4))
	case c.onRun == firstorder.ByDistance:
		page.Say("%s E|x − x*|² is certified to be at most %s after %s, which here is %s.",
			everywhere, c.formula(), english.Plural(r.method.Horizon, "step", ""), report.AtMost(r.horizonBound(), 4))
	case !r.method.Schedule.HasRate():
		page.Say("%s the method's measure is certified to be at most %s, from a start that meets its initial condition. "+
			"That is no bound on the figures above; \"lurie certify\" with the same data states it in full.", everywhere, report.AtMost(c.AtMost+c.TotalAtMost, 4))
	default:
		perEpoch := r.digitsPerStep() * float64(r.Final.Steps) / float64(r.Final.Epoch)
		text := fmt.Sprintf("%s E|x − x*|² is certified to fall, in the long run, by a factor of 10 every %s epochs", everywhere, report.AtMost(1/perEpoch, 3))
		if c.Floor != nil && *c.Floor > 0 {
			text += fmt.Sprintf(", down to a floor of %s.", report.AtMost(*c.Floor, 4))
		} else if observed := r.observedEpochsPerDigit(); observed > 0 {
			text += fmt.Sprintf(". Here that took %s.", report.Digits(observed, 3))
		} else {
			text += "."
		}
		page.Say("%s", text)
	}
}

func (r *dataResult) horizonBound() float64 {
	return r.Certificate.AtMost * r.radius
}

// digitsPerStep returns the certified fall of log₁₀ E|x − x*|² in one step.
func (r *dataResult) digitsPerStep() float64 {
	fall := r.Certificate.Decay*r.TimeStep - math.Log1p(-r.Certificate.Gap)
	if r.method.Epoch != nil {
		fall /= float64(r.method.Epoch.Length)
	}
	return fall / math.Ln10
}

// observedEpochsPerDigit measures the run up to where rounding starts to show. It is not
// positive if the run has gained nothing.
func (r *dataResult) observedEpochsPerDigit() float64 {
	const cleanDigits = 1e-20
	first, last := r.Trajectory[0], r.Final
	if k := slices.IndexFunc(r.Trajectory, func(at record) bool { return at.Distance < cleanDigits*first.Distance }); k >= 0 {
		last = r.Trajectory[k]
	}
	if last.Distance >= first.Distance {
		return 0
	}
	return float64(last.Epoch) / math.Log10(first.Distance/last.Distance)
}

func (r *dataResult) Figures() []figure.Figure {
	x := figure.Axis{Label: "gradient evaluations"}
	distance := figure.Figure{Title: "Distance to the minimiser", X: x, Y: figure.Axis{Label: "|x − x*|²", Log: true},
		Series: []figure.Series{r.series(func(at record) float64 { return at.Distance })}}
	objective := figure.Figure{Title: "Objective", X: x, Y: figure.Axis{Label: "g − g*", Log: true},
		Series: []figure.Series{r.series(func(at record) float64 { return r.excess(at.Objective) })}}
	runs := distance.Series[0]
	bound := func() figure.Series {
		return figure.Series{Name: "certified bound at the horizon" + r.onTrust(), Dashed: true, X: runs.X, Y: slices.Repeat([]float64{r.horizonBound()}, len(runs.X))}
	}
	switch c := r.Certificate; {
	case c == nil:
	case c.onRun == firstorder.ByValue:
		objective.Series = append(objective.Series, bound())
	case c.onRun == firstorder.ByDistance:
		distance.Series = append(distance.Series, bound())
	case r.method.Schedule.HasRate():
		distance.Series = append(distance.Series, r.certifiedSeries(runs))
	}
	return []figure.Figure{distance, objective}
}

// series returns the mean of the runs, in a band from the least to the greatest.
func (r *dataResult) series(value func(record) float64) figure.Series {
	s := figure.Series{Name: r.name}
	if len(r.runs) > 1 {
		s.Name += fmt.Sprintf(": mean and range of %d runs", len(r.runs))
	}
	for k, at := range r.Trajectory {
		s.X, s.Y = append(s.X, at.Evaluations), append(s.Y, value(at))
		if len(r.runs) == 1 {
			continue
		}
		low, high := math.Inf(1), 0.0
		for _, run := range r.runs {
			low, high = min(low, value(record(run[k]))), max(high, value(record(run[k])))
		}
		s.Low, s.High = append(s.Low, low), append(s.High, high)
	}
	return s
}

// certifiedSeries draws the certified rate from the run's start. It shows a slope, and is
// not a bound: the theorem has a constant in front.
func (r *dataResult) certifiedSeries(runs figure.Series) figure.Series {
	const underRounding = 1e-24 // of the start; near there rounding stops a run, which would seem to fall behind
	s := figure.Series{Name: "certified rate in the long run", Dashed: true}
	for k, at := range r.Trajectory {
		y := runs.Y[0]
		if at.Steps > 0 {
			y *= math.Pow(10, -r.digitsPerStep()*float64(at.Steps))
		}
		if floor := r.Certificate.Floor; floor != nil {
			s.Name, y = "certified rate in the long run, and floor", y+*floor
		}
		if y < underRounding*runs.Y[0] {
			y = math.NaN()
		}
		s.X, s.Y = append(s.X, runs.X[k]), append(s.Y, y)
	}
	s.Name += r.onTrust()
	return s
}

// onTrust marks the name of a curve that rests on the method's own supply rates.
func (r *dataResult) onTrust() string {
	if len(r.Certificate.Trusted) > 0 {
		return " (on trust)"
	}
	return ""
}
