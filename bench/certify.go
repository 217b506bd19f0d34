package main

import (
	"fmt"
	"strings"
)

func certifySuite(b *Bench) {
	script := certifyBesideCVXPY(b)
	certifySchedules(b, script)
	certifyScaling(b)
	certifyHardCases(b)
}

// A certified is what certify, tune and lmi_cvxpy.py print.
type certified struct {
	Gap, Bound, Floor, Decay float64
}

// figure returns the main number of an answer.
func (c certified) figure() string {
	for _, f := range []struct {
		name  string
		value float64
	}{{"floor", c.Floor}, {"gap", c.Gap}, {"bound", c.Bound}, {"decay", c.Decay}} {
		if f.value != 0 {
			return fmt.Sprintf("%s %.4g", f.name, f.value)
		}
	}
	return "none"
}

func figureOf(s Sample) string { return Decode[certified](s)[0].figure() }

func (b *Bench) runLine(line string) Sample { return b.Run(strings.Fields(line)...) }

// cvxpy times lmi_cvxpy.py. Its Engine is the script's own time without the imports.
func cvxpy(b *Bench, line string) Sample {
	return Median(func() Sample {
		sample := b.Peer("lmi_cvxpy.py", strings.Fields(line)...)
		sample.Engine = Decode[struct{ Seconds float64 }](sample)[0].Seconds
		return sample
	})
}

const certifyMegabytes = 60

func certifyPeak(s Sample) string {
	if s.Bytes > certifyMegabytes*1e6 {
		return fmt.Sprintf("%s (**misses** %d)", Megabytes(s.Bytes), certifyMegabytes)
	}
	return Megabytes(s.Bytes)
}

// certifyBesideCVXPY returns the time of the hand-reduced script as a process.
func certifyBesideCVXPY(b *Bench) (script float64) {
	fmt.Println("\nlurie's engine includes the slowest instance and the exact check. CVXPY solves a weaker LMI, reduced by hand, and checks nothing.")
	Header("certify", "lurie", "CVXPY", "engine", "CVXPY in process", "engine / CVXPY", "command", "script", "script / command", "peak")
	for _, c := range [][2]string{
		{"saga n=20 m=1 L=10", "saga-reduced --n 20"},
		{"saga n=1e6 m=1 L=10", "saga-reduced --n 1000000"},
		{"saga n=1e9 m=1 L=10", "saga-reduced --n 1000000000"},
		{"saga n=1e9 m=1 L=1e6", "saga-reduced --n 1000000000 --L 1e6"},
		{"nesterov m=1 L=10", "nesterov"},
		{"nesterov m=1 L=1000", "nesterov --L 1000"},
	} {
		ours, peer := b.runLine("certify "+c[0]), cvxpy(b, c[1])
		Row(c[0], figureOf(ours), figureOf(peer), Seconds(ours.Engine), Seconds(peer.Engine), AtMost(ours.Engine/peer.Engine, 0.5),
			Seconds(ours.Seconds), Seconds(peer.Seconds), AtLeast(peer.Seconds/ours.Seconds, 25), certifyPeak(ours))
		if script == 0 {
			script = peer.Seconds
		}
	}
	if !b.Quick {
		// Clarabel, the default, runs out of memory on this one.
		ours, peer := b.runLine("certify saga n=100 m=1 L=10"), cvxpy(b, "saga-full --n 100 --solver SCS")
		Header("certify", "lurie", "CVXPY with SCS, full LMI", "command", "script", "script / command")
		Row("saga n=100 m=1 L=10", figureOf(ours), figureOf(peer), Seconds(ours.Seconds), Seconds(peer.Seconds), AtLeast(peer.Seconds/ours.Seconds, 200))
	}
	return script
}

func certifySchedules(b *Bench, script float64) {
	fmt.Printf("\nOther schedules, beside the %s that the hand-reduced script takes as a process.\n", Seconds(script))
	Header("certify", "result", "command", "command / script", "peak")
	for _, c := range []struct {
		line   string
		target float64
	}{
		{"sg m=1 L=10", 0.1},
		{"svrg m=1 L=10", 0.1},
		{"svrg m=1 L=10 option=1 alpha=1/400 epoch=1000", 0.1},
		{"lsvrg m=1 L=100", 0.1},
		{"katyusha m=1 L=100", 1},
		{"katyusha m=1 L=100 epoch=20", 1},
		{"nesterov m=0 L=1 horizon=100", 1},
	} {
		ours := b.runLine("certify " + c.line)
		Row(c.line, figureOf(ours), Seconds(ours.Seconds), AtMost(ours.Seconds/script, c.target), certifyPeak(ours))
	}
}

func certifyScaling(b *Bench) {
	fmt.Println("\nThe cost should not depend on the length of an epoch, and be linear in the horizon.")
	Header("certify", "result", "engine")
	for _, length := range []string{"1e2", "1e4", "1e6", "1e9"} {
		line := "svrg m=1 L=10 option=1 alpha=1/100 epoch=" + length
		ours := b.runLine("certify " + line)
		Row(line, figureOf(ours), Seconds(ours.Engine))
	}
	Header("certify", "result", "engine", "for each step", "peak")
	for _, method := range []string{"gd", "nesterov"} {
		for _, steps := range []int{10, 100, 1000} {
			line := fmt.Sprintf("%s m=0 L=1 horizon=%d", method, steps)
			ours := b.runLine("certify " + line)
			Row(line, figureOf(ours), Seconds(ours.Engine), Seconds(ours.Engine/float64(steps)), Megabytes(ours.Bytes))
		}
	}
}

func certifyHardCases(b *Bench) {
	fmt.Println("\nExtreme scales, refusals and tuning.")
	Header("lurie", "result", "engine", "command", "peak")
	for _, line := range []string{
		"certify saga n=1e12 m=1 L=1e8",
		"certify sag n=1e12 m=1 L=1",
		"certify triple-momentum m=1 L=1e8",
		"certify heavy-ball m=1 L=25",
		"certify katyusha m=1 L=1e6",
		"certify svrg m=1 L=100 option=1",
		"tune saga n=20 m=1 L=10",
		"tune saga n=1e9 m=1 L=1e6",
		"tune svrg n=1000 m=1 L=10",
		"tune katyusha n=1000 m=1 L=100",
	} {
		ours := b.runLine(line)
		Row(line, figureOf(ours), Seconds(ours.Engine), Seconds(ours.Seconds), Megabytes(ours.Bytes))
	}
}
