package moments

import (
	"cmp"
	"slices"

	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
)

type result struct {
	Stable             bool      `json:"stable"`
	Reason             string    `json:"reason,omitzero"`
	MeanRadius         float64   `json:"mean_radius"`
	SecondMomentRadius float64   `json:"second_moment_radius"`
	MeanGap            float64   `json:"mean_gap"`
	SecondMomentGap    float64   `json:"second_moment_gap"`
	MixingRate         float64   `json:"mixing_rate"`
	Period             int       `json:"period"`
	FixedPoint         []float64 `json:"fixed_point"`
	Steady             *steady   `json:"steady,omitzero"`
	Trajectory         []point   `json:"trajectory"`

	method             string
	learns, iid        bool // the first is false for a bare jump system, which has modes and no θ*
	hasTarget          bool
	states, dimensions int
	curve              func() []point
}

type steady struct {
	MSE        float64     `json:"mse"`
	ValueError *float64    `json:"value_error,omitzero"`
	Bias       []float64   `json:"bias"`
	Covariance [][]float64 `json:"covariance"`
}

type point struct {
	K          int64       `json:"k"`
	MSE        float64     `json:"mse"`
	Mean       []float64   `json:"mean"`
	Covariance [][]float64 `json:"covariance,omitzero"`
}

func newResult(method string, system *markov.System, model *moments.Model, settings moments.Settings, s moments.Stability) *result {
	r := &result{
		Stable: s.Stable(), MeanRadius: 1 - s.MeanGap, SecondMomentRadius: 1 - s.SecondMomentGap,
		MeanGap: s.MeanGap, SecondMomentGap: s.SecondMomentGap, MixingRate: s.MixingRate,
		Period: model.Period(), FixedPoint: model.FixedPoint(),
		method: method, learns: system.Centre, iid: settings.IID, hasTarget: system.Target != nil,
	}
	r.states, r.dimensions = model.Size()
	switch {
	case r.Stable:
	case s.SecondMomentGap == 0:
		r.Reason = "the second moment's radius is 1, as far as double precision can tell"
	case s.MeanGap < 0:
		r.Reason = "even the mean diverges"
	default:
		r.Reason = "the mean does not diverge, but the variance does"
	}
	return r
}

func (r *result) setSteady(s *moments.Steady) {
	r.Steady = &steady{MSE: s.MSE, Bias: s.Bias, Covariance: s.Covariance}
	if r.hasTarget {
		r.Steady.ValueError = &s.ValueError
	}
}

func convert(points []moments.Point) []point {
	converted := make([]point, len(points))
	for i, p := range points {
		converted[i] = point(p)
	}
	return converted
}

func (r *result) Yes() bool { return r.Stable }

// Figures returns the learning curve, with the part of it that is bias and the level that it tends to.
func (r *result) Figures() []figure.Figure {
	points := slices.SortedFunc(slices.Values(r.curve()), func(a, b point) int { return cmp.Compare(a.K, b.K) })
	mse, bias := figure.Series{Name: "mean squared error"}, figure.Series{Name: "squared bias", Dashed: true, Paired: true}
	for _, p := range points {
		squared := 0.0
		for i, mean := range p.Mean {
			squared += (mean - r.FixedPoint[i]) * (mean - r.FixedPoint[i])
		}
		mse.X, mse.Y, bias.Y = append(mse.X, float64(p.K)), append(mse.Y, p.MSE), append(bias.Y, squared)
	}
	bias.X = mse.X
	series := []figure.Series{mse, bias}
	if r.Stable && r.Steady.MSE > 0 {
		series = append(series, figure.Series{Name: "steady state", X: mse.X, Y: slices.Repeat([]float64{r.Steady.MSE}, len(points)), Dashed: true})
	}
	// Steps that were asked for by powers of ten would pile up at the left of a linear axis.
	const skewed = 20
	spread := points[len(points)-1].K > skewed*points[(len(points)-1)/2].K
	return []figure.Figure{{
		Title: "Exact learning curve of " + r.method, Series: series,
		X: figure.Axis{Label: "step", Log: spread && len(points) > 2}, Y: figure.Axis{Label: r.errorName(), Log: true},
	}}
}

func (r *result) errorName() string {
	if r.learns {
		return "E|θ − θ*|²"
	}
	return "E|x|²"
}
