package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

func solveSuite(b *Bench) {
	solveBesidePeers(b)
	solveAtScale(b)
}

// An inversePeer is one line of inverse_peers.py.
type inversePeer struct {
	Method    string
	Cold      float64 `json:"seconds_cold"`
	Warm      float64 `json:"seconds_warm"`
	Objective float64
	OK        bool
}

type solved struct {
	Converged  bool
	Objective  float64
	Iterations int
}

// solve times a problem that must converge.
func (b *Bench) solve(args ...string) (Sample, solved) {
	sample := b.Run(append([]string{"solve"}, args...)...)
	result := Decode[solved](sample)[0]
	if !result.Converged {
		panic(fmt.Sprint(args, " did not converge"))
	}
	return sample, result
}

// gridworld writes the peers' slippery grid, and returns the arguments that solve it.
func (b *Bench) gridworld(side int) []string {
	folder := filepath.Join(b.Scratch, fmt.Sprint("grid", side))
	b.Peer("inverse_peers.py", "--write", folder, "--side", fmt.Sprint(side))
	return []string{"sep", "mdp=" + filepath.Join(folder, "grid.json"), "demos=" + filepath.Join(folder, "grid_demos.csv")}
}

func solveBesidePeers(b *Bench) {
	b = b.On(1) // neither side gains from a second core, and IPOPT loses
	file := func(key, name string) string { return key + "=" + filepath.Join(b.Shared, "acceptance", "solve", name) }
	Header("workload", "iterations", "engine", "best warm peer", "speed-up", "whole command", "fastest cold JAX", "speed-up")
	for _, args := range [][]string{
		{"omd", file("mdp", "dadashi.json"), "temperature=0.01"},
		{"lqr", file("system", "cartpole.json"), file("demos", "cartpole_train.csv")},
		{"bus", file("data", "bus_group4.csv")},
		b.gridworld(20),
	} {
		sample, result := b.solve(args...)
		warm, cold := inversePeer{Warm: math.Inf(1)}, math.Inf(1)
		for _, peer := range Decode[inversePeer](b.Peer("inverse_peers.py", "--workload", args[0])) {
			if !peer.OK {
				continue
			}
			if math.Abs(peer.Objective-result.Objective) > 1e-6*max(1, math.Abs(result.Objective)) {
				panic(fmt.Sprintf("%s: %s reaches %v, and lurie %v", args[0], peer.Method, peer.Objective, result.Objective))
			}
			if peer.Warm < warm.Warm {
				warm = peer
			}
			if strings.HasPrefix(peer.Method, "jax") {
				cold = min(cold, peer.Cold)
			}
		}
		Row(args[0], fmt.Sprint(result.Iterations), Seconds(sample.Engine), Seconds(warm.Warm)+" "+warm.Method, AtLeast(warm.Warm/sample.Engine, 2),
			Seconds(sample.Seconds), Seconds(cold), AtLeast(cold/sample.Seconds, 20))
	}
}

func solveAtScale(b *Bench) {
	Header("problem", "iterations", "engine", "whole command", "memory")
	row := func(name string, args ...string) Sample {
		sample, result := b.solve(args...)
		Row(name, fmt.Sprint(result.Iterations), Seconds(sample.Engine), Seconds(sample.Seconds), Megabytes(sample.Bytes))
		return sample
	}
	grid := row("sep, grid of 10,000 states", b.gridworld(100)...)
	random := row("sep, random MDP of 10,000 states", "sep", "mdp=builtin:garnet:states=10000:actions=3", "demos="+b.Save("choices.csv", randomChoices(10000, 3)))
	row("omd, 100 states and 4 actions", "omd", "mdp=builtin:garnet:states=100:actions=4")
	pendulum := "system=" + filepath.Join(b.Shared, "acceptance", "solve", "pendulum.json")
	var times []float64
	for _, horizon := range []string{"100", "1000", "10000"} {
		times = append(times, row("ocp, pendulum over "+horizon+" steps", "ocp", pendulum, "horizon="+horizon).Engine)
	}
	Header("target", "measured")
	Row("sep on 10,000 states: memory over 500 MB", AtMost(max(grid.Bytes, random.Bytes)/500e6, 1))
	Row("ocp: time a step at 10,000 steps over that at 1,000", AtMost(times[2]/times[1]/10, 1.5))
}

func randomChoices(states, actions int) []byte {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("state,action\n")
	for range 5 * states {
		text = fmt.Appendf(text, "%d,%d\n", random.IntN(states), random.IntN(actions))
	}
	return text
}
