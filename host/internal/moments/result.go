package moments

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/meanfield"
	"github.com/lurie-toolbox/lurie/core/moments"
)

type result struct {
	Stable *bool  `json:"stable"`
	Reason string `json:"reason,omitzero"`
	Exact  bool   `json:"exact"`
	*Rates
	Period     int         `json:"period"`
	FixedPoint []float64   `json:"fixed_point"`
	Steady     *steady     `json:"steady,omitzero"`
	SmallSteps *smallSteps `json:"small_steps,omitzero"`
	Trace      *trace      `json:"trace,omitzero"`
	Final      *Errors     `json:"final,omitzero"`
	CurveMean  *Errors     `json:"curve_mean,omitzero"`
	Trajectory []point     `json:"trajectory,omitzero"`
	Subjects
	Routes map[string]string `json:"routes,omitzero"`

	request     *Request
	curve       func() []moments.Point
	drawWeights bool
}

// Rates are the fields that say how fast a system forgets its start.
type Rates struct {
	MeanRadius         float64 `json:"mean_radius"`
	SecondMomentRadius float64 `json:"second_moment_radius"`
	MeanGap            float64 `json:"mean_gap"`
	SecondMomentGap    float64 `json:"second_moment_gap"`
	MixingRate         float64 `json:"mixing_rate"`
}

// Errors are the fields of the measures. A system that estimates no values has only the first.
type Errors struct {
	MSE        float64  `json:"mse"`
	ValueError *float64 `json:"value_error,omitzero"`
	MSPBE      *float64 `json:"mspbe,omitzero"`
}

// Errors returns the fields for some errors.
func (r *Request) Errors(e moments.Errors) Errors {
	if r.Truth == nil {
		return Errors{MSE: e.MSE}
	}
	return Errors{e.MSE, &e.ValueError, &e.MSPBE}
}

// Mean returns the mean of each measure over a curve.
func (r *Request) Mean(curve []moments.Errors) *Errors {
	var mean moments.Errors
	n := float64(len(curve))
	for _, e := range curve {
		mean = moments.Errors{MSE: mean.MSE + e.MSE/n, ValueError: mean.ValueError + e.ValueError/n, MSPBE: mean.MSPBE + e.MSPBE/n}
	}
	return new(r.Errors(mean))
}

// Averaged are the same fields for the average of θ. They are null before it begins.
type Averaged struct {
	MSE        float64  `json:"average_mse"`
	ValueError *float64 `json:"average_value_error,omitzero"`
	MSPBE      *float64 `json:"average_mspbe,omitzero"`
}

// Unknown are errors that print as null.
var Unknown = moments.Errors{MSE: math.NaN(), ValueError: math.NaN(), MSPBE: math.NaN()}

type steady struct {
	Errors
	Bias              []float64   `json:"bias"`
	Covariance        [][]float64 `json:"covariance"`
	AverageCovariance [][]float64 `json:"average_covariance,omitzero"`
	Reason            string      `json:"reason,omitzero"` // why there are no figures

	errors moments.Errors
}

type smallSteps struct {
	Stable            bool         `json:"stable"`
	MSEPerAlpha       float64      `json:"mse_per_alpha"`
	AverageCovariance *[][]float64 `json:"average_covariance"`
}

type trace struct {
	Radius  float64 `json:"radius"`
	Bounded bool    `json:"bounded"`
}

type point struct {
	K int64 `json:"k"`
	Errors
	Unsure     bool        `json:"lost_to_rounding,omitzero"`
	Mean       []float64   `json:"mean"`
	Covariance [][]float64 `json:"covariance,omitzero"`
	*Averaged
	AverageMean **[]float64 `json:"average_mean,omitzero"` // absent, null or a list
}

// Subjects are the fields about the states, or the pairs of a state and an action, whose values are learned.
type Subjects struct {
	States        []int     `json:"states,omitzero"`
	Actions       []int     `json:"actions,omitzero"`
	Law           []float64 `json:"long_run_law,omitzero"`
	TrueValues    []float64 `json:"true_values,omitzero"`
	WeightStates  []*int    `json:"weight_states,omitzero"`
	WeightActions []*int    `json:"weight_actions,omitzero"`
}

func newResult(request *Request) *result {
	r := &result{request: request, FixedPoint: request.Field.FixedPoint(), Period: request.Field.Chain.Period}
	if request.Truth == nil {
		return r
	}
	system := request.Field.Given
	if r.Law, r.TrueValues = request.Truth.Law, request.Truth.Values; len(system.Target.States) == 0 {
		return r
	}
	r.States = system.Target.States
	if r.WeightStates = make([]*int, system.Width); len(system.Target.Actions) > 0 {
		r.Actions, r.WeightActions = system.Target.Actions, make([]*int, system.Width)
	}
	// A weight belongs to a subject if no other has that feature.
	users := make([]int, system.Width)
	owner := slices.Clone(users)
	for i := range r.States {
		for j, entry := range system.Vector(i) {
			if entry != 0 {
				users[j], owner[j] = users[j]+1, i
			}
		}
	}
	for j, i := range owner {
		if users[j] != 1 {
			continue
		}
		if r.WeightStates[j] = &r.States[i]; r.Actions != nil {
			r.WeightActions[j] = &r.Actions[i]
		}
	}
	return r
}

func (r *result) setStability(s moments.Stability) {
	r.Stable, r.Rates = new(s.Stable()), &Rates{1 - s.MeanGap, 1 - s.SecondMomentGap, s.MeanGap, s.SecondMomentGap, s.MixingRate}
	switch {
	case s.Stable():
	case s.SecondMomentGap == 0:
		r.Reason = "the second moment's radius is 1, as far as double precision can tell"
	case s.MeanGap < 0:
		r.Reason = "even the mean diverges"
	case s.MeanGap >= 0:
		r.Reason = "the mean does not diverge, but the variance does"
	default:
		r.Reason = "the second moment diverges"
	}
}

func (r *result) setSteady(s *moments.Steady) {
	r.Steady = &steady{r.request.Errors(s.Errors), s.Bias, s.Covariance, s.AverageCovariance, "", s.Errors}
	if s.Unsure {
		r.Steady.Reason = lostToRounding
	}
}

func (r *result) setTrajectory(points []moments.Point) {
	curve, last := make([]moments.Errors, len(points)), 0
	for i, p := range points {
		at := point{K: p.K, Errors: r.request.Errors(p.Errors), Unsure: p.Unsure, Mean: p.Mean, Covariance: p.Covariance}
		if p.Average != nil {
			at.Averaged, at.AverageMean = new(Averaged(r.request.Errors(p.Average.Errors))), new(&p.Average.Mean)
		} else if r.request.Settings.Plan.Averaged {
			at.Averaged, at.AverageMean = new(Averaged(r.request.Errors(Unknown))), new(*[]float64)
		}
		if r.Trajectory, curve[i] = append(r.Trajectory, at), p.Errors; p.K > points[last].K {
			last = i
		}
	}
	r.Final, r.CurveMean = &r.Trajectory[last].Errors, r.request.Mean(curve)
}

// conclude gives the reason for a no, where stability itself is not known.
func (r *result) conclude(t *meanfield.Trace) {
	if t != nil {
		r.Trace = new(trace(*t))
	}
	switch {
	case r.Stable != nil:
	case r.SmallSteps != nil && !r.SmallSteps.Stable:
		r.Reason = "the average update is unstable, so no small step size converges"
	case t != nil && t.Radius >= 1:
		r.Reason = InfiniteVariance(t)
	}
}

func (r *result) Yes() bool { return r.Reason == "" }
