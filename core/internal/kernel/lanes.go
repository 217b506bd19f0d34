package kernel

// Lanes are many short vectors that each meet a different row of a table, as the runs of a
// simulation do. One call serves them all, so that their latencies overlap.
type Lanes struct {
	Data  []float64
	Width int // of each vector and each row: a multiple of 4
}

// A Pick names a row of a table, and says what to do with it.
type Pick struct {
	Offset                int // of the row
	Scale, Keep, Constant float64
}

// Rows give lane r the row at Picks[Chosen[r]].Offset + r × Step of Table. The kernels do not
// check these indices. A Step of 0 shares the table, and one of Width gives each lane its own row.
type Rows struct {
	Table  []float64
	Step   int
	Picks  []Pick
	Chosen []int32
}

// Dots adds Constant + Scale × (row · x_r) to each dst[r].
func (x Lanes) Dots(dst []float64, rows Rows) {
	n := len(rows.Chosen)
	dotRows(dst[:n], x.Data[:n*x.Width], x.Width, rows.Table, rows.Step, rows.Picks, rows.Chosen)
}

// Add sets each x_r to Keep × x_r + by[r] × Scale × row.
func (x Lanes) Add(by []float64, rows Rows) {
	n := len(rows.Chosen)
	addRows(by[:n], x.Data[:n*x.Width], x.Width, rows.Table, rows.Step, rows.Picks, rows.Chosen)
}

// A Term reads each lane along one row of a table, and moves it along another. Its picks are chosen as in [Rows].
type Term struct {
	Table         []float64
	Chosen        []int32
	Reads, Writes []Pick    // the Keep of a write must be 1
	Sums, By      []float64 // for each lane

	// If there are Moves, each lane moves along its own row of Trace, once that has been moved by Gains.
	Moves        []Pick
	Trace, Gains []float64
}

// Update is [Lanes.Dots] into Sums, and then [Lanes.Add] by By × Sums. It takes one pass
// over lanes that fit in registers. There must be from 1 to [MostWalkers] of them.
func (x Lanes) Update(t *Term) {
	last := len(t.Chosen) - 1
	_, _, _ = t.Sums[last], t.By[last], x.Data[(last+1)*x.Width-1]
	if t.Moves != nil {
		_, _ = t.Gains[last], t.Trace[(last+1)*x.Width-1]
	}
	update(x, t)
}

func updateByPasses(x Lanes, t *Term) {
	along := Rows{Table: t.Table, Picks: t.Writes, Chosen: t.Chosen}
	if t.Moves != nil {
		Lanes{t.Trace, x.Width}.Add(t.Gains, Rows{Table: t.Table, Picks: t.Moves, Chosen: t.Chosen})
		along.Table, along.Step = t.Trace, x.Width
	}
	x.Dots(t.Sums, Rows{Table: t.Table, Picks: t.Reads, Chosen: t.Chosen})
	var by [MostWalkers]float64
	for r := range t.Chosen {
		by[r] = t.By[r] * t.Sums[r]
	}
	x.Add(by[:], along)
}

func dotRowsGo(each, x []float64, width int, table []float64, step int, picks []Pick, chosen []int32) {
	for r, i := range chosen {
		p := &picks[i]
		each[r] += p.Constant + p.Scale*dotGo(x[r*width:][:width], table[p.Offset+r*step:][:width])
	}
}

func addRowsGo(each, x []float64, width int, table []float64, step int, picks []Pick, chosen []int32) {
	for r, i := range chosen {
		p, lane := picks[i], x[r*width:][:width]
		scale := each[r] * p.Scale
		for j, entry := range table[p.Offset+r*step:][:width] {
			lane[j] = p.Keep*lane[j] + scale*entry
		}
	}
}
