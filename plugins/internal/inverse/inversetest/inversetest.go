// Package inversetest helps to test the bundled constrained problems.
package inversetest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Solve returns the result of a run that must converge.
func Solve(t *testing.T, method sdk.Method, settings lagrangian.Settings, args ...sdk.Arg) *lagrangian.Result {
	t.Helper()
	description, err := method.Describe(args...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := lagrangian.Solve(t.Context(), description.Constrained, settings)
	if err != nil {
		t.Fatal(err)
	}
	if result.Status != lagrangian.Converged {
		t.Fatalf("%s ended %v: %+v", result.Settings.Solver, result.Status, result.Iterate)
	}
	return result
}

// Refused checks that the method refuses args with a message that holds want.
func Refused(t *testing.T, method sdk.Method, want string, args ...sdk.Arg) {
	t.Helper()
	if _, err := method.Describe(args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// Near checks each entry to an absolute or relative tolerance.
func Near(t *testing.T, what string, got []float64, tolerance float64, want ...float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// Table returns a CSV file as a parameter. The header has commas, and rows are end to end.
func Table(name, header string, rows []float64) sdk.Arg {
	table, names := &input.Table{File: name + ".csv"}, strings.Split(header, ",")
	for _, name := range names {
		table.Columns = append(table.Columns, input.Column{Name: name})
	}
	for row := range slices.Chunk(rows, len(names)) {
		table.Lines = append(table.Lines, len(table.Lines)+2)
		for j, cell := range row {
			table.Columns[j].Numbers = append(table.Columns[j].Numbers, cell)
		}
	}
	return sdk.Arg{Name: name, Text: table.File, Table: table}
}

// System returns a file of arrays as the parameter system.
func System(entries ...input.Entry) sdk.Arg {
	return sdk.Arg{Name: "system", Text: "system.json", Arrays: &input.Arrays{File: "system.json", Entries: entries}}
}

// Entry returns an array of the given shape.
func Entry(name string, data []float64, shape ...int) input.Entry {
	return input.Entry{Name: name, Array: input.Array{Shape: shape, Data: data}}
}

// Matrix returns a matrix as an array.
func Matrix(name string, m mat.Matrix) input.Entry {
	raw := mat.DenseCopyOf(m).RawMatrix()
	return Entry(name, raw.Data, raw.Rows, raw.Cols)
}

// MDP returns an MDP as the parameter mdp.
func MDP(m *input.MDP) sdk.Arg { return sdk.Arg{Name: "mdp", Text: "mdp.json", MDP: m} }

// RandomMDP has two successors for each state and action, and a uniform start.
func RandomMDP(random *rand.Rand, states, actions int, gamma float64) *input.MDP {
	m := &input.MDP{
		File: "mdp.json", Gamma: gamma, States: states, Actions: actions,
		Start: slices.Repeat([]float64{1 / float64(states)}, states), Terminal: make([]bool, states),
	}
	for pair := range states * actions {
		chance, next := 0.2+0.6*random.Float64(), random.Perm(states)
		for k, p := range []float64{chance, 1 - chance} {
			m.Edges = append(m.Edges, input.Edge{State: pair / actions, Action: pair % actions, Next: next[k], Probability: p, Reward: random.NormFloat64()})
		}
	}
	return m
}

// Gaussian returns a matrix of normal entries with the given deviation.
func Gaussian(random *rand.Rand, rows, columns int, deviation float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return deviation * random.NormFloat64() }, m)
	return m
}

// Riccati takes one step back in time: from the cost to go P it returns the gain
// and the cost to go a step earlier.
func Riccati(A, B, Q, R, P mat.Matrix) (gain, earlier *mat.Dense) {
	var left, right, closed mat.Dense
	gain, earlier = new(mat.Dense), new(mat.Dense)
	left.Product(B.T(), P, B)
	left.Add(&left, R)
	right.Product(B.T(), P, A)
	if err := gain.Solve(&left, &right); err != nil {
		panic(err)
	}
	closed.Mul(B, gain)
	closed.Sub(A, &closed)
	var effort mat.Dense
	earlier.Product(closed.T(), P, &closed)
	effort.Product(gain.T(), R, gain)
	earlier.Add(earlier, &effort)
	earlier.Add(earlier, Q)
	return gain, earlier
}

// Identity returns I.
func Identity(n int) mat.Matrix { return mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)) }
