// Package mjls describes any Markov jump linear system, from a file of its matrices.
package mjls

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/jump"
)

// Plugin serves mjls.
var Plugin = sdk.Plugin{Name: "mjls", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "mjls",
	Summary: "Any Markov jump linear system, from a file of matrices",
	Source:  "Costa, Fragoso and Marques 2005",
	Rule:    "x⁺ = H[i]·x + G[i], and then i moves by row i of P",
	Params:  []sdk.Param{{Name: "system", Type: sdk.ArraysFile, Help: "P [N][N] and H [N][n][n]; optionally G [N][n], start [N] and x0 [n]"}},
	Markov:  describe,
}}}

func describe(b *jump.Builder, v sdk.Values) error {
	file := v.Arrays("system")
	count, n, err := sizes(file)
	if err != nil {
		return err
	}
	p, errP := get(file, "P", 0, count, count)
	h, errH := get(file, "H", 0, count, n, n)
	g, errG := get(file, "G", 0, count, n)
	start, errStart := get(file, "start", 1/float64(count), count)
	x0, errX0 := get(file, "x0", 0, n)
	if err := errors.Join(errP, errH, errG, errStart, errX0); err != nil {
		return err
	}
	if err := input.Normalise(start); err != nil {
		return fmt.Errorf("%s: start%w", file.File, err)
	}
	modes := make([]jump.Mode, count)
	for i := range modes {
		mode := jump.Mode{Delta: h[i*n*n:][:n*n], G: g[i*n:][:n], Next: p[i*count:][:count]}
		if err := input.Normalise(mode.Next); err != nil {
			return fmt.Errorf("%s: P[%d]%w", file.File, i, err)
		}
		for k := range n {
			mode.Delta[k*n+k]--
		}
		modes[i] = mode
	}
	b.Switch(x0, start, modes)
	return nil
}

// sizes returns the number of modes and the length of x.
func sizes(file *input.Arrays) (count, n int, err error) {
	if err := file.Only("P", "H", "G", "start", "x0"); err != nil {
		return 0, 0, err
	}
	p, err := file.Get("P", input.Any, input.Any)
	if err != nil {
		return 0, 0, err
	}
	h, err := file.Get("H", input.Any, input.Any, input.Any)
	if err != nil {
		return 0, 0, err
	}
	count = p.Shape[0]
	for _, key := range []string{"H", "G"} {
		if entry, _ := file.Find(key); len(entry.Array.Shape) > 0 && entry.Array.Shape[0] != count {
			return 0, 0, fmt.Errorf("%s: P has %d modes, but %s has entries for %d", file.File, count, key, entry.Array.Shape[0])
		}
	}
	return count, h.Shape[1], nil
}

// get returns a copy of the array under key, or one full of fallback if the key is absent.
func get(file *input.Arrays, key string, fallback float64, shape ...int) ([]float64, error) {
	if file.Has(key) {
		array, err := file.Get(key, shape...)
		return slices.Clone(array.Data), err
	}
	size := 1
	for _, length := range shape {
		size *= length
	}
	return slices.Repeat([]float64{fallback}, size), nil
}
