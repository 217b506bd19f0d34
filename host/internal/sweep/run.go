package sweep

import (
	"context"
	"fmt"
	"sync"

	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/study"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// A run fills in the rows that a table lacks.
type run struct {
	plan  *plan
	store *store // nil if the rows are not saved

	mu    sync.Mutex
	table *table
	// sound says that some point could be analysed. Until then nothing is saved: a
	// file of one mistyped key, refused at every point, would only block the corrected command.
	sound      bool
	first      int // the lowest point that ended in an error
	firstError error
}

// startRun takes over the rows in the file at path, if that is not empty. Points
// with no answer are tried again: there may be more memory now, or better luck.
func startRun(ctx context.Context, p *plan, catalog *plugins.Catalog, part shard, path string) (*run, error) {
	s, err := p.stamp(ctx, catalog, part)
	r := &run{plan: p, table: newTable(s, p.leadingColumns())}
	if err != nil || path == "" {
		return r, err
	}
	var earlier *table
	if r.store, earlier, err = openStore(path, r.table); earlier == nil {
		return r, err
	}
	for point := range earlier.rows {
		if answer := earlier.answer(point); answer == study.Yes || answer == study.No {
			r.table.add(point, earlier.cells(point))
			r.sound = true
		}
	}
	return r, nil
}

func (r *run) close() {
	if r.store != nil {
		r.store.close()
	}
}

func (r *run) finish(ctx context.Context, jobs int) error {
	var missing []int
	for point := range r.plan.points {
		if r.table.stamp.shard.owns(point) && r.table.rows[point] == nil {
			missing = append(missing, point)
		}
	}
	err := study.Batch{
		Count: len(missing), Jobs: jobs, Noun: "points",
		Analyse: func(ctx context.Context, i int) (*verb.Outcome, error) {
			return r.plan.analyse(ctx, missing[i])
		},
		Keep: func(i int, f study.Finding) error { return r.keep(missing[i], f) },
	}.Run(ctx)
	switch {
	case err != nil:
		return err
	case !r.sound && r.table.stamp.shard == whole: // one shard cannot tell: the others may be sound
		return fmt.Errorf("no point could be analysed. The first: %w", r.firstError)
	case r.store == nil:
		return nil
	}
	return r.store.replace(r.table)
}

func (r *run) keep(point int, f study.Finding) error {
	cells := r.plan.row(point, f)
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.Err != nil && (r.firstError == nil || point < r.first) {
		r.first, r.firstError = point, f.Err
	}
	widened := r.table.add(point, cells)
	if r.sound = r.sound || f.Err == nil; !r.sound || r.store == nil {
		return nil
	}
	return r.store.keep(r.table, point, widened)
}
