// Package simulate is the command line of core/simulate.
package simulate

import (
	"context"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// Verbs returns simulate, for first-order methods and for Markov jump systems.
func Verbs() []verb.Verb { return []verb.Verb{dataVerb(), chainVerb()} }

const summary = "Run a method on data, or by Monte Carlo, beside what the theory says"

// seeded declares --seed for a run.
func seeded(run func(context.Context, *verb.Call, uint64) (verb.Result, error)) func(*pflag.FlagSet) verb.Run {
	return func(flags *pflag.FlagSet) verb.Run {
		seed := flags.Uint64("seed", 0, "seed of the random draws; it gives the same result on any number of cores")
		return func(ctx context.Context, call *verb.Call) (verb.Result, error) { return run(ctx, call, *seed) }
	}
}

// checkOwnKeys refuses a method with a parameter that would be taken for one of the verb's.
func checkOwnKeys(call *verb.Call, keys ...string) error {
	if k := slices.IndexFunc(keys, call.Declares); k >= 0 {
		return fault.Inputf("%s has a parameter %s of its own, which simulate needs for itself: rename it", call.Method.Name, keys[k])
	}
	return nil
}

// someRows returns the few places in a list that a report shows, the first and the last among them.
func someRows(length int) (places []int) {
	const gaps = 5
	for k := range min(gaps+1, length) {
		places = append(places, k*(length-1)/max(1, min(gaps, length-1)))
	}
	return places
}

func number(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return "overflow"
	}
	return report.Number(x)
}
