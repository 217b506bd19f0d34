package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func sweepSuite(b *Bench) {
	fmt.Printf("\nA sweep of %d step sizes on two cores, whole process, beside the engine times of single commands.\n", sweepPoints)
	Header("certify", "one engine time", "sweep", "sweep / engine times", "resuming a finished file")
	for _, c := range []struct {
		method    string
		low, high float64
	}{
		{"saga n=1000 m=1 L=100", 1e-5, 5e-3},
		{"finito n=1e6 m=1 L=10", 1e-8, 1e-6},
		{"heavy-ball m=1 L=10 beta=0.3", 1e-3, 0.1},
		{"svrg m=1 L=10 epoch=1000", 1e-3, 3e-2},
	} {
		b.On(2).sweep(strings.Fields(c.method), c.low, c.high)
	}
}

const (
	sweepPoints = 1000
	// singlePoints, spread evenly over the range, give the mean engine time.
	singlePoints = 40
)

func (b *Bench) sweep(method []string, low, high float64) {
	engine := 0.0
	for k := range singlePoints {
		alpha := low * math.Pow(high/low, (float64(k)+0.5)/singlePoints)
		args := slices.Concat([]string{"certify"}, method, []string{"alpha=" + strconv.FormatFloat(alpha, 'g', 12, 64), "--json", "--timing"})
		single := b.Time(exec.Command(b.Lurie, args...))
		engine += Decode[struct{ Seconds struct{ Engine float64 } }](single)[0].Seconds.Engine / singlePoints
	}
	out := filepath.Join(b.Scratch, "sweep.csv")
	args := slices.Concat([]string{"sweep", "certify"}, method, []string{"--out", out, fmt.Sprintf("--vary=alpha=%g:%g:%d:log", low, high, sweepPoints)})
	resume := func() Sample { return b.Time(exec.Command(b.Lurie, args...)) }
	fresh := Median(func() Sample {
		os.Remove(out)
		return resume()
	})
	Row("`"+strings.Join(method, " ")+"`", Seconds(engine), Seconds(fresh.Seconds),
		AtMost(fresh.Seconds/(sweepPoints*engine), 0.6), Seconds(Median(resume).Seconds))
}
