// Command published sets published rates beside those that lurie certifies and
// those of the slowest instances that it finds, as Markdown tables.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A claim is a published figure, as a formula in the parameters of a command line.
type claim struct{ command, source, formula string }

func (c claim) cells() string {
	return fmt.Sprintf("| `%s` | %s | `%s` |", c.command, c.source, c.formula)
}

// A table compares one figure. For a floor or a bound, less is better.
type table struct {
	title     string
	certified func(*lmi.Theorem) exact.Number
	instance  func(*slowest.Result) float64
	less      bool
	claims    []claim
}

// A row is the three figures of a claim.
type row struct{ published, certified, instance float64 }

func (t table) compare(ctx context.Context, c claim) (row, error) {
	words := strings.Fields(c.command)
	method, _ := plugins.Method(words[0])
	method.Params = append(slices.Clip(method.Params), sdk.Param{Name: "gap", Optional: true}, sdk.Param{Name: "published", Default: c.formula})
	values, err := sdk.Resolve(method.Params, sdk.Args(words[1:]...))
	if err != nil {
		return row{}, err
	}
	d, err := method.Describe(sdk.Args(words[1:]...)...)
	if err != nil {
		return row{}, err
	}
	worst, err := slowest.Find(ctx, d.FirstOrder)
	if err != nil {
		return row{}, err
	}
	settings := dissipation.Settings{Ceiling: worst.Gap}
	if values.Has("gap") {
		settings.Gap = values.Number("gap")
	}
	theorem, err := dissipation.Certify(ctx, d.FirstOrder, settings)
	if theorem == nil {
		return row{}, cmp.Or(err, fmt.Errorf("%s has no certificate", c.command))
	}
	return row{values.Float("published"), t.certified(theorem).Float64(), t.instance(worst)}, nil
}

func write(ctx context.Context, w io.Writer) error {
	for _, t := range tables {
		fmt.Fprintf(w, "\n## %s\n\n| `lurie certify` | source | formula | published | certified | instance |\n|---|---|---|---|---|---|\n", t.title)
		for _, c := range t.claims {
			r, err := t.compare(ctx, c)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "%s %.4g | %.4g | %.4g |\n", c.cells(), r.published, r.certified, r.instance)
		}
	}
	return nil
}

func main() {
	if err := write(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}
