// Command cartpole reproduces figure 2 of Bacon et al.: competitive gradient ascent
// at constant steps learns to imitate the optimal controller of a cartpole. Each
// seed draws 1000 states to train on and 500 to test on.
//
//	go run ./examples/cartpole [-seeds 40] [-iterations 20000] [-o cartpole.svg]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/lqr"
)

func main() {
	seeds := flag.Int("seeds", 40, "how many data sets to draw")
	iterations := flag.Int("iterations", 20000, "steps of each run")
	output := flag.String("o", "cartpole.svg", "the figure to write (.svg, .png or .pdf)")
	flag.Parse()
	if *seeds < 2 || *iterations < 1 {
		log.Fatal("an interval needs at least 2 seeds and 1 iteration")
	}
	runs, err := imitate(*seeds, *iterations)
	if err != nil {
		log.Fatal(err)
	}
	loss := summarise(runs, testLoss)
	for _, k := range []int{0, len(loss) / 2, len(loss) - 1} {
		fmt.Printf("iteration %5.0f  test loss %.2e  99%% interval %.2e to %.2e\n", loss[k].iteration, loss[k].mean, loss[k].low, loss[k].high)
	}
	if err := drawRuns(*output, runs); err != nil {
		log.Fatal(err)
	}
}

// imitate returns about a hundred snapshots of a run for each seed.
func imitate(seeds, iterations int) ([][]lagrangian.Snapshot, error) {
	settings := lagrangian.Settings{
		Step: 400, DualStep: 1, MaxIterations: iterations, ReportEvery: 10 * max(1, iterations/1000),
		Tolerance: 1e-300, // so that all runs are as long
	}
	runs := make([][]lagrangian.Snapshot, seeds)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := range runs {
		group.Go(func() error {
			description, err := lqr.Method.Describe(generate(uint64(seed))...)
			if err != nil {
				return err
			}
			result, err := lagrangian.Solve(context.Background(), description.Constrained, settings)
			if err != nil {
				return err
			}
			if runs[seed] = result.Snapshots; result.Status != lagrangian.IterationLimit {
				return fmt.Errorf("seed %d ended %v", seed, result.Status)
			}
			return nil
		})
	}
	return runs, group.Wait()
}
