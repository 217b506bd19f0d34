package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

// format is the version of the file. A later one must go on reading those in the script sweep_format1.txtar.
const format = 1

// A stamp ends every row, and says which sweep the row belongs to.
type stamp struct {
	shard   shard
	points  int    // of the whole sweep
	command string // a digest of the verb, the methods, the keys, the flags and the axes
	inputs  string // a digest of the files and plugins that they name
}

func (s stamp) String() string {
	return fmt.Sprintf("lurie-sweep/%d shard=%v points=%d command=%s inputs=%s", format, s.shard, s.points, s.command, s.inputs)
}

const digestBytes = 6 // enough to tell apart the sweeps of one person

var errForeign = errors.New("it was not written by lurie sweep, or was saved again in another form")

func parseStamp(text string) (s stamp, err error) {
	var version int
	var part string
	_, err = fmt.Sscanf(text, "lurie-sweep/%d shard=%s points=%d command=%s inputs=%s", &version, &part, &s.points, &s.command, &s.inputs)
	if version > format {
		return s, fmt.Errorf("it has format %d, which needs a later lurie", version)
	}
	if err == nil {
		s.shard, err = parseShard(part)
	}
	if err != nil || s.String() != text || len(s.inputs) != 2*digestBytes || s.points > maxPoints || s.shard.of > s.points {
		return s, errForeign
	}
	return s, nil
}

// sameSweep says why rows with the stamp s cannot stand beside rows with another, whatever their shards.
func (s stamp) sameSweep(other stamp) error {
	switch {
	case s.command != other.command || s.points != other.points:
		return errors.New("it holds a sweep with other methods, keys, flags or values")
	case s.inputs != other.inputs:
		return errors.New("its rows were computed from other input files or plugins, or before those changed")
	}
	return nil
}

// stamp leaves out what cannot change a row: the order of keys, and the spelling of a range.
func (p *plan) stamp(ctx context.Context, catalog *plugins.Catalog, part shard) (stamp, error) {
	command, inputs := sha256.New(), sha256.New()
	var files []string
	note := func(kind string, a *axis) {
		fmt.Fprintf(command, "%s %q %q\n", kind, a.name, a.values)
		if a.domain == texts {
			files = append(files, a.values...)
		}
	}
	fmt.Fprintf(command, "%q\n", p.Verb)
	for _, s := range p.Subjects {
		fmt.Fprintf(command, "method %q\n", s.Name)
		if file := s.Method.File; file != nil {
			fmt.Fprintf(inputs, "%q\n", file.Text)
		}
	}
	for i, args := range [][]sdk.Arg{p.Args, p.Flags} {
		for _, arg := range slices.SortedFunc(slices.Values(args), func(a, b sdk.Arg) int { return cmp.Compare(a.Name, b.Name) }) {
			fixed, _ := p.newAxis(arg.Name) // Open has refused the unknown ones
			fixed.values = []string{arg.Text}
			note([]string{"key", "flag"}[i], fixed)
		}
	}
	for _, a := range p.axes {
		note("vary", a)
	}
	for _, path := range append(files, p.executables(ctx, catalog)...) {
		if err := noteFile(inputs, path); err != nil {
			return stamp{}, fault.Input(err)
		}
	}
	short := func(h hash.Hash) string { return fmt.Sprintf("%x", h.Sum(nil)[:digestBytes]) }
	return stamp{part, p.points, short(command), short(inputs)}, nil
}

// executables returns the files of the plugins in use. A bundled one has none, so that a sweep outlives an upgrade of lurie.
func (p *plan) executables(ctx context.Context, catalog *plugins.Catalog) []string {
	paths := slices.Clone(catalog.Direct)
	for _, s := range p.Subjects {
		if s.Method.File != nil {
			continue
		}
		for _, source := range plugins.Offering(catalog.Sources(ctx), s.Method.Name) {
			if source.Origin != plugins.Bundled && source.Version == s.Method.Plugin.Version {
				paths = append(paths, source.Path)
			}
		}
	}
	return paths
}

// noteFile adds the content of a file, if a value names one.
func noteFile(digest io.Writer, path string) error {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return nil
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s can be read only once, so a sweep on it could not resume: save it as a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(digest, "%d bytes\n", info.Size())
	_, err = io.Copy(digest, file)
	return err
}
