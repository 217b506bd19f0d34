package learn

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/markov"
)

// On a ring nothing is left to chance, so however the terms are summed, joined and
// ordered, a run must end where the description, read word for word, does.
func TestRunsFollowTheDescription(t *testing.T) {
	const steps, runs = 7, 3
	for seed := range uint64(2000) {
		s := randomRing(rand.New(rand.NewPCG(seed, 1)))
		want := literally(s, steps)[:s.Width]
		measured := 0
		Compile(s, markov.Plan{}).Run(t.Context(), runs, seed, []int64{steps}, func(sample Sample) {
			for lane := range slices.Chunk(sample.Theta.Data, sample.Theta.Width) {
				if measured++; !floats.EqualApprox(lane[:s.Width], want, 1e-9) {
					t.Fatalf("seed %d: got %v, want %v", seed, lane, want)
				}
			}
		})
		if measured != runs {
			t.Fatalf("seed %d: %d runs were measured", seed, measured)
		}
	}
}

func randomRing(random *rand.Rand) *markov.System {
	const vectors = 4
	s := &markov.System{Blocks: 1 + random.IntN(3), Width: []int{3, 10, 24, 50}[random.IntN(4)], Start: make([]float64, 1+random.IntN(3))}
	s.Start[0] = 1
	for range s.Dim() {
		s.X0 = append(s.X0, random.NormFloat64())
	}
	for range vectors * s.Width {
		s.Vectors = append(s.Vectors, random.NormFloat64()/float64(s.Width))
	}
	traced, emphasis := random.IntN(2), float64(random.IntN(2))
	parts := func() (parts []markov.Part) {
		for range 1 + random.IntN(2) {
			parts = append(parts, markov.Part{Block: random.Int32N(int32(s.Blocks)), Vector: int32(random.IntN(vectors+traced) - traced), Scale: random.NormFloat64()})
		}
		return parts
	}
	for node := range s.Start {
		e, term := markov.Edge{From: node, To: (node + 1) % s.Nodes(), Probability: 1}, markov.Term{}
		for j := range 1 + random.IntN(4) {
			if j == 0 || random.IntN(3) > 0 {
				term.V, term.C = parts(), random.NormFloat64()
			}
			term.U, term.Fresh = parts(), random.IntN(5) == 0
			e.Terms = append(e.Terms, term)
		}
		if traced == 1 {
			e.Trace = &markov.TraceStep{Vector: random.Int32N(vectors), Decay: random.Float64(), Gain: random.Float64(), Emphasis: emphasis, Follow: random.Float64()}
		}
		s.Edges = append(s.Edges, e)
	}
	return s
}

func literally(s *markov.System, steps int) []float64 {
	x, z, follow := slices.Clone(s.X0), make([]float64, s.Width), 1.0
	along := func(parts []markov.Part) []float64 {
		sum := make([]float64, s.Dim())
		for _, part := range parts {
			vector := z
			if !part.IsTrace() {
				vector = s.Vector(int(part.Vector))
			}
			floats.AddScaled(sum[int(part.Block)*s.Width:][:s.Width], part.Scale, vector)
		}
		return sum
	}
	for k := range steps {
		e, old := s.Edges[k%len(s.Edges)], slices.Clone(x)
		t := e.Step()
		floats.Scale(t.Decay, z)
		floats.AddScaled(z, t.Gain+t.Emphasis*follow, s.Vector(int(t.Vector)))
		follow = 1 + t.Follow*follow
		for _, term := range e.Terms {
			if term.Fresh {
				copy(old, x)
			}
			floats.AddScaled(x, floats.Dot(along(term.V), old)+term.C, along(term.U))
		}
	}
	return x
}
