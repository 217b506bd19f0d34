package simulate

import (
	"math"
	"slices"
	"sort"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// lazyFeatures hold a lazy rule's x and d in place of their registers, while they are active.
type lazyFeatures struct {
	active     bool
	now        int          // steps since they became active
	cells      kernel.Pairs // x and d
	stamps     []int32      // the step before which each x had its value
	prediction float64      // aᵢᵀx, for the row that is being read

	// For an epoch's average, the sum of the last count values of x is summed.keep·x + summed.total·d − early.
	// What a step adds is carried back to the start, and early takes it out of the values before that step.
	count  float64
	summed power
	early  []float64
}

type feature struct{ x, push float64 }

func (f *lazyFeatures) at(j int) feature { return feature{f.cells[j][0], f.cells[j][1]} }

// wake makes the features active, and able to miss another step.
func (m *machine) wake(mode *lazyMode) {
	if m.features.now == len(m.lazy.powers)-1 {
		m.settle()
	}
	if !m.features.active {
		m.ask(mode.before)
		m.activate()
	}
}

func (m *machine) lazyStep(mode *lazyMode) {
	f := &m.features
	m.wake(mode)
	for m.slot = 0; m.slot < m.batch; m.slot++ {
		values, columns := m.entries(m.rows[m.slot])
		f.prediction = f.predict(m.lazy, values, columns)
		m.readRow(&mode.mode)
	}
	for slot, i := range m.rows {
		values, columns := m.entries(i)
		f.add(m.lazy, m.share*m.multiple(&mode.kick, slot), m.share*m.multiple(&mode.turn, slot), values, columns)
	}
	m.averageRows()
	m.commit(&mode.mode)
	m.storeRows(&mode.mode)
	f.now++
}

// entries returns a row as if it were sparse.
func (m *machine) entries(i int) (values []float64, columns []int32) {
	if values, columns = m.problem.Rows.Row(i); columns == nil {
		columns = m.lazy.everyColumn
	}
	return values, columns[:len(values)]
}

func (m *machine) activate() {
	f, width := &m.features, m.problem.Rows.Width
	f.active, f.cells, f.stamps = true, slices.Grow(f.cells[:0], width), append(f.stamps[:0], make([]int32, width)...)
	if m.lazy.averaged {
		f.early = append(f.early[:0], make([]float64, width)...)
	}
	for j, push := range m.view(&m.lazy.push) {
		f.cells = append(f.cells, [2]float64{m.value[m.lazy.moving][j], push})
	}
}

// settle brings every feature up to date, and puts it back in the registers.
func (m *machine) settle() {
	f := &m.features
	if !f.active {
		return
	}
	for j := range f.cells {
		cell := f.at(j)
		m.restore(j, m.lazy.after(cell, f.now-int(f.stamps[j])), cell.push)
	}
	if f.count > 0 {
		average, total := m.value[m.average], m.totalWeight+f.count
		for j := range f.cells {
			cell := f.at(j)
			average[j] = (m.totalWeight*average[j] + f.summed.keep*cell.x + f.summed.total*cell.push - f.early[j]) / total
		}
		m.totalWeight = total
	}
	f.active, f.now, f.count, f.summed = false, 0, 0, power{}
}

// restore puts a feature's x and d back in their registers.
func (m *machine) restore(j int, x, push float64) {
	if m.value[m.lazy.moving][j] = x; m.lazy.carried {
		t := m.lazy.push.vectors[0]
		m.value[t.at][j] = push / t.weight
	}
}

// addToAverage counts x as it is now.
func (f *lazyFeatures) addToAverage(r *lazyRule) {
	f.count++
	f.summed.keep += r.powers[f.now].keep
	f.summed.total += r.powers[f.now].total
}

// predict returns a row's product with x as it is now.
func (f *lazyFeatures) predict(r *lazyRule, values []float64, columns []int32) (product float64) {
	values = values[:len(columns)]
	if r.cut == 0 {
		x, push := f.cells.Dot(values, columns)
		return r.powers[f.now].keep*x + r.powers[f.now].total*push
	}
	cells, stamps, now := f.cells, f.stamps[:len(f.cells)], int32(f.now)
	for k, j := range columns {
		cell, missed := feature{cells[j][0], cells[j][1]}, int(now-stamps[j])
		x := r.keepingSign(cell, missed)
		if r.crosses(cell, x) {
			x = r.across(cell, missed)
		}
		cells[j][0], stamps[j] = x, now
		product += values[k] * x
	}
	return product
}

// add adds multiples of a row to x and to d, as they are now.
func (f *lazyFeatures) add(r *lazyRule, kick, turn float64, values []float64, columns []int32) {
	if r.cut == 0 {
		kick = (kick - r.powers[f.now].total*turn) * (1 / r.powers[f.now].keep) // the division need not wait for the slope
	}
	f.cells.Add(kick, turn, values, columns)
	if r.averaged {
		early := f.summed.keep*kick + f.summed.total*turn
		for k, j := range columns {
			f.early[j] += early * values[k]
		}
	}
}

// after returns a feature's x after some steps of the rule.
func (r *lazyRule) after(f feature, steps int) float64 {
	if x := r.keepingSign(f, steps); r.cut == 0 || !r.crosses(f, x) {
		return x
	}
	return r.across(f, steps)
}

// keepingSign is after, for a single step or an x that does not cross 0.
func (r *lazyRule) keepingSign(f feature, steps int) float64 {
	p := r.powers[steps]
	return shrink(p.keep*f.x+p.total*f.push, p.total*r.cut)
}

// crosses reports whether the push is stronger than the threshold, and has taken x to 0 or beyond.
// It joins the signs without a branch, as each alone is a toss of a coin.
func (r *lazyRule) crosses(f feature, end float64) bool {
	return positive(math.Abs(f.push)-r.cut)&positive(-f.x*f.push)&^positive(-end*f.push) != 0
}

func positive(x float64) (bit uint8) {
	if x > 0 {
		bit = 1
	}
	return bit
}

// across is after, for an x that crosses 0, where the threshold turns from helping the push to holding it back.
func (r *lazyRule) across(f feature, steps int) float64 {
	before := sort.Search(steps-1, func(k int) bool { return r.keepingSign(f, k+1)*f.push >= 0 })
	f.x = r.keepingSign(f, before)
	f.x = r.keepingSign(f, 1)
	return r.keepingSign(f, steps-before-1)
}

// shrink is the soft threshold, without a branch.
func shrink(x, by float64) float64 {
	const sign = 1 << 63
	excess := math.Float64bits(math.Abs(x) - by)
	return math.Float64frombits(excess&^uint64(int64(excess)>>63) | math.Float64bits(x)&sign)
}
