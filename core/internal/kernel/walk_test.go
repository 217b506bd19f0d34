package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWalkAgreesWithSingleDraws(t *testing.T) {
	const cells, from = 40, 25
	source := rand.New(rand.NewPCG(1, 2))
	node := func() Node { return Node{source.Uint32N(cells - 5), 1 + source.Uint32N(5)} }
	chain := make(Chain, cells)
	for i := range chain {
		chain[i] = Cell{source.Uint64(), [2]Outcome{{node(), source.Int32()}, {node(), source.Int32()}}}
	}
	for walkers := 1; walkers <= MostWalkers; walkers++ {
		at, random := make([]Node, walkers), SplitMix(source.Uint64())
		single := random
		var wantAt []Node
		var wantEdges []int32
		var wantBeyond []int
		for r := range at {
			at[r] = node()
			o := chain.Draw(at[r], &single)
			if wantAt, wantEdges = append(wantAt, o.To), append(wantEdges, o.Edge); o.To.First >= from {
				wantBeyond = append(wantBeyond, r)
			}
		}
		for name, walk := range map[string]func(Chain, []Node, []int32, uint32, *SplitMix) Walkers{"chosen": walk, "plain": walkGo} {
			at, edges, random := slices.Clone(at), make([]int32, walkers), random
			beyond := slices.Collect((walk(chain, at, edges, from, &random) << (MostWalkers - walkers)).All)
			if !slices.Equal(at, wantAt) || !slices.Equal(edges, wantEdges) || !slices.Equal(beyond, wantBeyond) || random != single {
				t.Errorf("%s, %d walkers: got %v, %v, %v, want %v, %v, %v", name, walkers, at, edges, beyond, wantAt, wantEdges, wantBeyond)
			}
		}
	}
}
