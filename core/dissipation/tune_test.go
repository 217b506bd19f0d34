package dissipation_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

func ExampleCertify() {
	saga, _ := plugins.Method("saga")
	d, _ := saga.Describe(sdk.Args("n=20", "m=1", "L=10")...)
	theorem, _ := dissipation.Certify(context.Background(), d.FirstOrder, dissipation.Settings{})
	fmt.Println(theorem.Gap.Down(3))
	// Output: 0.0228
}

func tune(t *testing.T, line string, start exact.Number, goal dissipation.Goal) (*dissipation.Tuned, error) {
	return dissipation.Tune(t.Context(), func(step exact.Number) (*firstorder.Method, error) {
		return describe(t, line+" alpha="+step.String()), nil
	}, start, goal)
}

func TestTuneFindsKnownOptimaFromAfar(t *testing.T) {
	for _, c := range []struct {
		line       string
		step, best float64
	}{
		{"gd m=1 L=10", 2.0 / 11, 1 - 81.0/121},
		{"gd L=1 horizon=1", 1.5, 0.125}, // where 1/(4α + 2) meets (1 − α)²/2
	} {
		for _, start := range []exact.Number{exact.Frac(1, 1e6), exact.Int(300)} {
			tuned, err := tune(t, c.line, start, dissipation.Goal{})
			if err != nil || tuned == nil {
				t.Fatalf("%s from %v: %v, %v", c.line, start, tuned, err)
			}
			if !near(tuned.Step.Float64(), c.step, 1e-3) || !near(figure(tuned.Theorem), c.best, 1e-3) {
				t.Errorf("%s from %v: %v at the step %v, want %v at %v", c.line, start, figure(tuned.Theorem), tuned.Step.Float64(), c.best, c.step)
			}
		}
	}
}

func TestTuneWithNoiseBeatsAGrid(t *testing.T) {
	const line = "sg m=1 L=10"
	if _, err := tune(t, line, exact.Frac(1, 20), dissipation.Goal{}); !errors.Is(err, dissipation.ErrNoAccuracy) {
		t.Errorf("without an accuracy the error is %v", err)
	}
	goal := dissipation.Goal{Accuracy: exact.Frac(1, 1000), Distance: exact.Int(5)}
	tuned, err := tune(t, line, exact.Frac(1, 20), goal)
	if err != nil || tuned == nil {
		t.Fatal(tuned, err)
	}
	steps, reached := goal.Steps(tuned.Theorem), 0
	for _, alpha := range []int64{700, 1000, 1200, 2000} {
		m := describe(t, fmt.Sprintf("%s alpha=1/%d", line, alpha))
		for _, tenths := range []int64{8, 10, 12, 15} {
			if theorem := certify(t, m, dissipation.Settings{Gap: exact.Frac(tenths, 10*alpha)}); theorem != nil && goal.Steps(theorem) < 2*steps {
				if reached++; goal.Steps(theorem) < steps {
					t.Errorf("the step 1/%d takes %v steps, and the tuned one %v", alpha, goal.Steps(theorem), steps)
				}
			}
		}
	}
	if reached == 0 {
		t.Errorf("no point of the grid comes near %v steps", steps)
	}
}

func TestWorkCountsGradients(t *testing.T) {
	for line, want := range map[string]dissipation.Work{
		"saga n=9 m=1 L=2": {Samples: 1}, "nesterov m=1 L=2": {Passes: 1}, "lsvrg m=1 L=4": {Samples: 2, Passes: 0.25},
		"svrg m=1 L=2 epoch=7": {Samples: 14, Passes: 1}, "sg m=1 L=2 noise=1": {Samples: 1},
	} {
		if got := dissipation.WorkOf(describe(t, line)); got != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}
