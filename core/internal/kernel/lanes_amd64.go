//go:build !purego

package kernel

func dotRows(each, x []float64, width int, table []float64, step int, picks []Pick, chosen []int32) {
	switch {
	case useAVX512 && width%8 == 0:
		dotRowsAVX512(each, x, width, table, step, &picks[0].Offset, chosen)
	case useAVX2:
		dotRowsAVX2(each, x, width, table, step, &picks[0].Offset, chosen)
	default:
		dotRowsGo(each, x, width, table, step, picks, chosen)
	}
}

func addRows(each, x []float64, width int, table []float64, step int, picks []Pick, chosen []int32) {
	switch {
	case useAVX512 && width%8 == 0:
		addRowsAVX512(each, x, width, table, step, &picks[0].Offset, chosen)
	case useAVX2:
		addRowsAVX2(each, x, width, table, step, &picks[0].Offset, chosen)
	default:
		addRowsGo(each, x, width, table, step, picks, chosen)
	}
}

func update(x Lanes, t *Term) {
	const heldVectors = 6
	wide, narrow := useAVX512 && x.Width%8 == 0 && x.Width <= 8*heldVectors, useAVX2 && x.Width <= 4*heldVectors
	reads, writes := &t.Reads[0].Offset, &t.Writes[0].Offset
	switch {
	case wide && t.Moves != nil:
		updateTracedAVX512(t.Sums, t.By, x.Data, x.Width, t.Table, reads, writes, t.Chosen, t.Gains, t.Trace, &t.Moves[0].Offset)
	case wide:
		updateAVX512(t.Sums, t.By, x.Data, x.Width, t.Table, reads, writes, t.Chosen)
	case narrow && t.Moves != nil:
		updateTracedAVX2(t.Sums, t.By, x.Data, x.Width, t.Table, reads, writes, t.Chosen, t.Gains, t.Trace, &t.Moves[0].Offset)
	case narrow:
		updateAVX2(t.Sums, t.By, x.Data, x.Width, t.Table, reads, writes, t.Chosen)
	default:
		updateByPasses(x, t)
	}
}

func walk(c Chain, at []Node, edges []int32, from uint32, random *SplitMix) Walkers {
	beyond, next := walkAMD64(&c[0].Threshold, &at[0].First, edges, from, uint64(*random))
	*random = SplitMix(next)
	return Walkers(beyond)
}
