package certify

import (
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

func TestAnInstanceThatBeatsATheoremIsSetAsideAndReported(t *testing.T) {
	for _, c := range []struct {
		schedule       firstorder.Schedule
		instance       slowest.Result
		kept, reported bool
	}{
		{firstorder.Iteration, slowest.Result{Gap: 0.5}, true, false},
		{firstorder.Iteration, slowest.Result{Gap: 0.5 - 1e-12}, false, false},
		{firstorder.Iteration, slowest.Result{Gap: 0.49}, false, true},
		{firstorder.Horizon, slowest.Result{Measure: 0.25}, true, false},
		{firstorder.Horizon, slowest.Result{Measure: 0.25 + 1e-12}, false, false},
		{firstorder.Horizon, slowest.Result{Measure: 0.26}, false, true},
	} {
		f := &finding{slowest: &c.instance}
		f.Theorem = &lmi.Theorem{System: &lmi.System{Method: &firstorder.Method{Schedule: c.schedule}}, Bound: exact.Frac(1, 4)}
		f.Theorem.Gap = exact.Frac(1, 2)
		if f.reconcile(); (f.slowest != nil) != c.kept || (f.dissent != nil) != c.reported {
			t.Errorf("%+v: got the instance %v and the dissent %v", c, f.slowest, f.dissent)
		}
	}
}

func TestAFloorAboveTheTheoremsIsNotShown(t *testing.T) {
	for _, c := range []struct {
		proved, found  float64
		kept, reported bool
	}{{1, 0.9, true, false}, {1, 1 + 1e-12, false, false}, {1e-308, 1e-16, false, false}, {1, 1.1, false, true}} {
		f := &finding{slowest: &slowest.Result{Gap: 1, Floor: c.found, Noisiest: new(slowest.Instance)}}
		f.Theorem = &lmi.Theorem{System: &lmi.System{Method: &firstorder.Method{Schedule: firstorder.Iteration}}, Floor: exact.Float(c.proved)}
		if f.reconcile(); (f.slowest.Noisiest != nil) != c.kept || (f.dissent != nil) != c.reported {
			t.Errorf("%+v: got the floor %v and the dissent %v", c, f.slowest.Floor, f.dissent)
		}
	}
}
