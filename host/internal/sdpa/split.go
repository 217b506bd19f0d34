package sdpa

import "github.com/lurie-toolbox/lurie/core/sdp"

// split returns the same problem with each block cut into the parts that no entry joins.
// Files often put several constraints in one block, and a block costs the cube of its order.
func split(p sdp.Problem) *sdp.Problem {
	parts := &sdp.Problem{Unknowns: p.Unknowns}
	for _, block := range p.Blocks {
		leader := leaders(block)
		// A leader is the first row of its part, so its block is made before the other rows come.
		part, place := make([]int, block.Size), make([]int, block.Size)
		for row, first := range leader {
			if part[row] = part[first]; first == row {
				part[row], parts.Blocks = len(parts.Blocks), append(parts.Blocks, sdp.Block{})
			}
			place[row] = parts.Blocks[part[row]].Size
			parts.Blocks[part[row]].Size++
		}
		for _, e := range block.A {
			to := &parts.Blocks[part[e.Row]]
			e.Row, e.Col = place[e.Row], place[e.Col]
			to.A = append(to.A, e)
		}
	}
	return parts
}

// leaders returns for each row of a block the first that a chain of entries joins it to.
func leaders(block sdp.Block) []int {
	leader := make([]int, block.Size)
	for row := range leader {
		leader[row] = row
	}
	find := func(row int) int {
		for leader[row] != row {
			row, leader[row] = leader[row], leader[leader[row]]
		}
		return row
	}
	for _, e := range block.A {
		a, b := find(e.Row), find(e.Col)
		leader[max(a, b)] = min(a, b)
	}
	for row := range leader {
		leader[row] = find(row)
	}
	return leader
}
