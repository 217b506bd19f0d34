package learn

import "slices"

// join lets a term read a block and write it in one pass, which keeps the block in registers between
// the two. All reads of a stage must see the old x, so that can be done for one term in each block.
func (p *Program) join() {
	var done []slot
	for waiting := p.slots; len(waiting) > 0; {
		stage := waiting[0].stage
		take := func(wanted func(slot) bool) (taken []slot) {
			var rest []slot
			for _, s := range waiting {
				if s.stage == stage && wanted(s) {
					taken = append(taken, s)
				} else {
					rest = append(rest, s)
				}
			}
			waiting = rest
			return taken
		}
		for block := range p.system.Blocks {
			read, write, ok := pair(waiting, stage, block, len(done) == 0)
			if !ok {
				continue
			}
			take(func(s slot) bool { return s.place == read.place || s.place == write.place })
			read.then, p.passMovesTrace = &write, p.passMovesTrace || write.isTrace == 1
			done = append(append(done, take(read.follows)...), read)
		}
		done = append(done, take(func(slot) bool { return true })...)
	}
	p.slots = done
}

// follows reports whether a joined pass must come after another slot: a read of its block, or for its term.
func (s slot) follows(other slot) bool {
	return other.stage == s.stage && other.writes == 0 && other.place != s.place && (other.block == s.block || other.term == s.term)
}

// pair finds a read and a write of a block by one term. A pass that writes along the trace
// also moves it, so it has to be the first of a step to use the trace.
func pair(slots []slot, stage, block int, first bool) (read, write slot, ok bool) {
	for _, read := range slots {
		if read.stage != stage || read.block != block || read.writes == 1 || read.isTrace == 1 {
			continue
		}
		movesTrace := first && !slices.ContainsFunc(slots, func(s slot) bool { return s.isTrace == 1 && read.follows(s) })
		for _, write := range slots {
			if write.stage == stage && write.block == block && write.writes == 1 && write.term == read.term && (write.isTrace == 0 || movesTrace) {
				return read, write, true
			}
		}
	}
	return read, write, false
}
