package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func momentsSuite(b *Bench) {
	small, large := b.garnet("500 10 20"), b.garnet("2000 10 32")
	fmt.Println("\n`lurie moments td alpha=0.01 steps=0:1000`, the whole command, beside the peers' three tasks without their reading.")
	Header("states, branching, features", "cores", "lurie", "memory", "twolevel", "twolevel / lurie", "matrixfree", "matrixfree / lurie")
	for _, g := range []garnet{small, large} {
		for cores := 1; cores <= 2; cores++ {
			b.On(cores).againstNumPy(g)
		}
	}

	fmt.Println("\nTen times the states, on one core.")
	Header("from", "to", "time", "time ratio", "memory", "memory ratio")
	for _, pair := range [][2]garnet{{b.garnet("200 10 32"), large}, {small, b.garnet("5000 10 20")}} {
		from, to := b.On(1).curve("td", pair[0]), b.On(1).curve("td", pair[1])
		Row(pair[0].shape, pair[1].shape, Seconds(from.Seconds)+", "+Seconds(to.Seconds), AtMost(to.Seconds/from.Seconds, 15),
			Megabytes(from.Bytes)+", "+Megabytes(to.Bytes), AtMost(to.Bytes/from.Bytes, 15))
	}

	fmt.Println("\nOther cases, on one core.")
	Header("method", "problem", "changes", "time", "against td at alpha=0.01", "memory")
	b.On(1).variations(small, b.garnet("500 10 20 --window 10"))
	b.On(1).variations(large, b.garnet("2000 10 32 --window 10"))
}

// A garnet is a generated MDP file, and the arguments that made it.
type garnet struct{ shape, path string }

func (b *Bench) garnet(shape string) garnet {
	text := b.Peer("make_garnet.py", strings.Fields(shape)...).Output
	return garnet{shape, b.Save("garnet"+strings.ReplaceAll(shape, " ", "_")+".json", text)}
}

// curve times the usual command, with any of its parameters changed.
func (b *Bench) curve(method string, g garnet, changes ...string) Sample {
	args := append([]string{"moments", method, "mdp=" + g.path}, changes...)
	for _, usual := range []string{"alpha=0.01", "steps=0:1000"} {
		key, _, _ := strings.Cut(usual, "=")
		if !slices.ContainsFunc(changes, func(change string) bool { return strings.HasPrefix(change, key+"=") }) {
			args = append(args, usual)
		}
	}
	return b.Run(args...)
}

func (b *Bench) variations(g, slow garnet) {
	base := b.curve("td", g)
	for _, c := range []struct {
		method  string
		on      garnet
		changes string
	}{{"td", g, "alpha=1e-4"}, {"td", g, "alpha=1e-8"}, {"td", g, "alpha=1e-8 steps=1e9"}, {"td", g, "sampling=iid"}, {"tdc", g, ""}, {"td", slow, ""}} {
		s := b.curve(c.method, c.on, strings.Fields(c.changes)...)
		Row(c.method, c.on.shape, c.changes, Seconds(s.Seconds), Ratio(s.Seconds/base.Seconds), Megabytes(s.Bytes))
	}
}

func (b *Bench) againstNumPy(g garnet) {
	ours := b.curve("td", g)
	result := Decode[struct {
		Gap        float64 `json:"second_moment_gap"`
		Steady     struct{ MSE float64 }
		Trajectory []struct{ MSE float64 }
	}](ours)[0]
	answers := []float64{result.Trajectory[1000].MSE, result.Steady.MSE, result.Gap}

	twoLevel := Median(func() Sample { return b.numPy(g, "twolevel", answers) }).Seconds
	cells := []string{g.shape, fmt.Sprint(b.Cores), Seconds(ours.Seconds), Megabytes(ours.Bytes), Seconds(twoLevel), AtLeast(twoLevel/ours.Seconds, 2), "", ""}
	if !b.Quick || twoLevel < 2 {
		matrixFree := b.numPy(g, "matrixfree", answers).Seconds
		cells[6], cells[7] = Seconds(matrixFree), AtLeast(matrixFree/ours.Seconds, 20)
	}
	Row(cells...)
}

// numPy returns the time of a peer's three tasks, by its own clock, after checking that it has the same answers.
func (b *Bench) numPy(g garnet, method string, answers []float64) (total Sample) {
	for i, task := range Decode[struct{ Seconds, Value float64 }](b.Peer("mjls_numpy.py", g.path, "0.01", "--methods", method, "--limit", "600")) {
		if math.Abs(task.Value-answers[i]) > 1e-5*answers[i] {
			panic(fmt.Sprintf("%s on %s: task %d gives %g, and lurie %g", method, g.shape, i, task.Value, answers[i]))
		}
		total.Seconds += task.Seconds
	}
	return total
}
