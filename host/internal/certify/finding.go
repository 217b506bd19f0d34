package certify

import (
	"context"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

// A finding is what the engines know about a question, from both sides: a theorem, and instances that no theorem can beat.
type finding struct {
	dissipation.Analysis
	best    *lmi.Theorem // what Theorem was before it was made readable
	slowest *slowest.Result
	orbit   *slowest.Orbit
	// dissent is an instance that seems to beat the theorem by more than rounding, which shows a fault in lurie.
	dissent *slowest.Result
}

// investigate looks for a certificate and for instances. A theorem stands whatever the instances say.
func investigate(ctx context.Context, m *firstorder.Method, settings dissipation.Settings) (f *finding, err error) {
	f = new(finding)
	findSlowest := func() (err error) { f.slowest, err = slowest.Find(ctx, m); return err }
	ownInstance := dissipation.FindsInstance(m, settings.Shape)
	if !ownInstance {
		if err := findSlowest(); err != nil {
			return nil, err
		} else if f.slowest != nil {
			settings.Ceiling, settings.Attained = f.slowest.Gap, f.slowest.Measure
		}
	}
	if f.Analysis, err = dissipation.Analyse(ctx, m, settings); err != nil {
		return nil, err
	}
	fallsShort := ownInstance && f.worstFallsShort()
	switch {
	case fallsShort:
		err = findSlowest()
	case f.Theorem == nil && m.Schedule == firstorder.Iteration && !m.Random() && (f.slowest == nil || f.slowest.Gap > 0 && f.slowest.Gap >= settings.Gap.Float64()):
		// A linear instance that refutes the gap says more: it holds from the method's own start, and above any floor.
		f.orbit, err = slowest.Cycle(ctx, m)
	}
	if f.reconcile(); fallsShort && f.Worst != nil && f.slowest != nil && f.slowest.Measure > f.Worst.Measure {
		f.Worst = nil
	}
	return f, err
}

// worstFallsShort reports whether the search for the bound has left room for a slower instance.
func (f *finding) worstFallsShort() bool {
	if f.Worst == nil || f.Theorem == nil {
		return f.Worst == nil
	}
	bound := f.Theorem.Bound.Float64()
	return f.Worst.Measure < bound-(1-tightShare)*math.Abs(bound)
}

// reconcile sets aside an instance that contradicts the theorem, which has the exact check on its side.
func (f *finding) reconcile() {
	const rounding = 1e-6 // the share by which an instance, found in floats, may seem to beat a tight theorem
	if f.beats(rounding) {
		f.dissent = f.slowest
	}
	if f.beats(0) {
		f.slowest = nil
	}
	// Where the noise cancels, the floor is 0, and all that an instance shows is rounding.
	if w := f.slowest; w != nil && f.Theorem != nil && w.Floor > f.Theorem.Floor.Above() {
		if floor := f.Theorem.Floor.Above(); floor > rounding*w.Floor && w.Floor > floor*(1+rounding) {
			f.dissent = &slowest.Result{Instance: *w.Noisiest}
		}
		w.Floor, w.Noisiest = 0, nil
	}
}

// beats reports whether the slowest instance is slower than the theorem allows, by more than a share.
func (f *finding) beats(share float64) bool {
	switch t := f.Theorem; {
	case t == nil || f.slowest == nil:
		return false
	case t.System.Method.Schedule.HasRate():
		return f.slowest.Gap < t.Gap.Below()*(1-share)
	default:
		return f.slowest.Measure > t.Bound.Above()+share*max(math.Abs(t.Bound.Above()), share)
	}
}

// attained returns the largest value of the measure that an instance is known to reach.
func (f *finding) attained() (measure float64, known bool) {
	switch {
	case f.Worst != nil:
		return f.Worst.Measure, true
	case f.slowest != nil:
		return f.slowest.Measure, true
	}
	return 0, false
}
