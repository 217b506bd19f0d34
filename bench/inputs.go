package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A maker draws inputs, each both as a value for the Go API and as a file for the command line.
type maker struct {
	*Bench
	*rand.Rand
	files int
}

func (m *maker) save(ending string, content []byte) string {
	m.files++
	return m.Save(fmt.Sprint("input", m.files, ending), content)
}

func array(entry func(k int) float64, shape ...int) input.Array {
	size := 1
	for _, length := range shape {
		size *= length
	}
	a := input.Array{Shape: shape, Data: make([]float64, size)}
	for k := range a.Data {
		a.Data[k] = entry(k)
	}
	return a
}

func (m *maker) normal(scale float64, shape ...int) input.Array {
	return array(func(int) float64 { return math.Round(1e6*scale*m.NormFloat64()) / 1e6 }, shape...)
}

// nearIdentity returns matrices diagonal·I + noise, stacked along any leading axes.
func (m *maker) nearIdentity(diagonal, noise float64, shape ...int) input.Array {
	a, n := m.normal(noise, shape...), shape[len(shape)-1]
	for row := range len(a.Data) / n {
		a.Data[row*n+row%n] += diagonal
	}
	return a
}

func nested(a input.Array) any {
	if len(a.Shape) == 0 {
		return a.Data[0]
	}
	rows, width := make([]any, a.Shape[0]), len(a.Data)/a.Shape[0]
	for i := range rows {
		rows[i] = nested(input.Array{Shape: a.Shape[1:], Data: a.Data[i*width : (i+1)*width]})
	}
	return rows
}

func (m *maker) arrays(key string, entries ...input.Entry) sdk.Arg {
	object := map[string]any{}
	for _, e := range entries {
		if object[e.Name] = e.Text; e.Text == "" {
			object[e.Name] = nested(e.Array)
		}
	}
	return sdk.Arg{Name: key, Text: m.save(".json", must(json.Marshal(object))), Arrays: &input.Arrays{Entries: entries}}
}

// table has a row for each call of row, which gives a number for each name.
func (m *maker) table(key string, names []string, rows int, row func() []float64) sdk.Arg {
	table := &input.Table{Lines: make([]int, rows), Columns: make([]input.Column, len(names))}
	var text []byte
	for j, name := range names {
		table.Columns[j].Name = name
		text = append(append(text, name...), ',')
	}
	for range rows {
		text[len(text)-1] = '\n'
		for j, x := range row() {
			table.Columns[j].Numbers = append(table.Columns[j].Numbers, x)
			text = append(strconv.AppendFloat(text, x, 'g', -1, 64), ',')
		}
	}
	return sdk.Arg{Name: key, Text: m.save(".csv", text[:len(text)-1]), Table: table}
}

func numbered(stem string, count int) (names []string) {
	for j := range count {
		names = append(names, fmt.Sprint(stem, j))
	}
	return names
}

// mdp has two actions with three successors each, and features whose sizes fall tenfold.
// The shape is that of the features: [states][d], or [states][2][d].
func (m *maker) mdp(shape ...int) sdk.Arg {
	states, features := shape[0], shape[len(shape)-1]
	uniform := array(func(int) float64 { return 0.5 }, states, 2).Data
	mdp := &input.MDP{Gamma: 0.93, States: states, Actions: 2, Terminal: make([]bool, states), Policy: uniform, Behavior: uniform,
		Start: array(func(int) float64 { return 1 / float64(states) }, states).Data, Features: m.normal(1/math.Sqrt(float64(features)), shape...)}
	for k := range mdp.Features.Data {
		mdp.Features.Data[k] *= math.Pow(0.1, float64(k%features)/float64(features))
	}
	var edges [][5]float64
	for pair := range 2 * states {
		s, a := pair/2, pair%2
		for k, p := range []float64{0.5, 0.25, 0.25} {
			e := input.Edge{State: s, Action: a, Next: (s + 1 + min(k, 1)*m.IntN(states)) % states, Probability: p, Reward: m.Float64()}
			mdp.Edges, edges = append(mdp.Edges, e), append(edges, [5]float64{float64(s), float64(a), float64(e.Next), p, e.Reward})
		}
	}
	file := must(json.Marshal(map[string]any{"gamma": mdp.Gamma, "edges": edges, "features": nested(mdp.Features)}))
	return sdk.Arg{Name: "mdp", Text: m.save(".json", file), MDP: mdp}
}

func (m *maker) modes(count int) sdk.Arg {
	chain := array(func(int) float64 { return 0 }, count, count)
	for i := range count {
		chain.Data[i*count+(i+1)%count] += 0.5
		chain.Data[i*count+m.IntN(count)] += 0.5
	}
	return m.arrays("system", input.Entry{Name: "P", Array: chain},
		input.Entry{Name: "H", Array: m.nearIdentity(0.8, 0.05, count, 6, 6)}, input.Entry{Name: "G", Array: m.normal(1, count, 6)})
}

// samples has features whose sizes fall tenfold, and labels from a noisy linear rule.
func (m *maker) samples(rows, features int) sdk.Arg {
	truth := m.normal(1, features).Data
	return m.table("data", append(numbered("x", features), "y"), rows, func() []float64 {
		row, score := make([]float64, features), m.NormFloat64()
		for j := range row {
			row[j] = m.normal(math.Pow(0.1, float64(j)/float64(features))).Data[0]
			score += truth[j] * row[j]
		}
		return append(row, math.Copysign(1, score))
	})
}

func (m *maker) choices(states int) sdk.Arg {
	return m.table("demos", []string{"state", "action"}, 20*states, func() []float64 {
		return []float64{float64(m.IntN(states)), float64(m.IntN(2))}
	})
}

// buses are replaced more often as their mileage grows.
func (m *maker) buses(states int) sdk.Arg {
	state := 0
	return m.table("data", []string{"state", "replaced", "increment"}, 100*states, func() []float64 {
		increment, replaced := m.IntN(3), 0.0
		state = min(state+increment, states-1)
		seen := state
		if m.Float64() < 8*float64(state)/float64(states*states) {
			state, replaced = 0, 1
		}
		return []float64{float64(seen), replaced, float64(increment)}
	})
}

// regulator is a stable system with two inputs, and demonstrations of a controller that damps it.
func (m *maker) regulator(n int) []sdk.Arg {
	B := m.normal(1/math.Sqrt(float64(n)), n, 2)
	system := m.arrays("system", input.Entry{Name: "A", Array: m.nearIdentity(0.8, 0.1/math.Sqrt(float64(n)), n, n)}, input.Entry{Name: "B", Array: B})
	return []sdk.Arg{system, m.table("demos", append(numbered("x", n), "u0", "u1"), 40*n, func() []float64 {
		row := slices.Concat(m.normal(1, n).Data, m.normal(0.01, 2).Data)
		for k, entry := range B.Data {
			row[n+k%2] -= 0.3 * entry * row[k/2]
		}
		return row
	})}
}

func (m *maker) steering(horizon int) sdk.Arg {
	entries := []input.Entry{{Name: "model", Text: "linear"}, {Name: "horizon", Array: input.Array{Data: []float64{float64(horizon)}}},
		{Name: "x0", Array: m.normal(1, 5)}, {Name: "A", Array: m.nearIdentity(0.95, 0.03, horizon, 5, 5)}, {Name: "B", Array: m.normal(0.3, 5, 2)},
		{Name: "Q", Array: m.nearIdentity(1, 0, 5, 5)}, {Name: "Qf", Array: m.nearIdentity(20, 0, 5, 5)}, {Name: "R", Array: m.nearIdentity(0.3, 0, 2, 2)}}
	return m.arrays("system", entries...)
}
