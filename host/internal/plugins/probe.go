package plugins

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/sdk/client"
)

const (
	// firstLook is how long a new executable may hold up a command that might not need it.
	firstLook  = time.Second
	mostProbes = 8 // at a time
)

// Sources lists the plugins with what each offers. One in a folder is asked the
// first time that it is seen, and its answer is cached until it changes.
func (c *Catalog) Sources(ctx context.Context) []*Source {
	isKnown := func(s *Source) bool { return s.known }
	unknown := slices.DeleteFunc(slices.Clone(c.discover()), isKnown)
	if len(unknown) == 0 {
		return c.sources
	}
	cache := readCache()
	for _, s := range unknown {
		if entry := cache[s.Path]; entry.Stamp == s.stamp {
			s.Summary, s.known = entry.Summary, true
		}
	}
	unknown = slices.DeleteFunc(unknown, isKnown)
	c.probe(ctx, unknown, min(firstLook, c.Timeout), "")
	for _, s := range unknown {
		if s.Broken != "" {
			c.Logger.Warn(`a plugin did not list its methods; see "lurie plugin list"`, "path", s.Path)
		}
	}
	return c.sources
}

// Refresh is Sources, but asks every plugin in a folder again, with the full
// timeout, and also lists those that the user named.
func (c *Catalog) Refresh(ctx context.Context) ([]*Source, error) {
	c.probe(ctx, slices.DeleteFunc(slices.Clone(c.discover()), (*Source).pinned), c.Timeout, "")
	for _, s := range c.sources {
		if s.Origin == Installed {
			s.Broken = checkDigest(s)
		}
	}
	return c.WithNamed(ctx, c.sources)
}

// WithNamed puts the plugins that the user named before sources.
func (c *Catalog) WithNamed(ctx context.Context, sources []*Source) ([]*Source, error) {
	var named []*Source
	for _, path := range c.Direct {
		source, err := c.direct(path)
		if err != nil {
			return nil, err
		}
		listing, err := c.process(ctx, source).list(ctx, nil)
		if err != nil {
			return nil, err
		}
		source.Summary = summarise(listing)
		named = append(named, source)
	}
	return append(named, sources...), ctx.Err()
}

// probe asks each source for its methods. It stops waiting once one offers wanted.
func (c *Catalog) probe(ctx context.Context, sources []*Source, timeout time.Duration, wanted string) {
	if len(sources) == 0 {
		return
	}
	ctx, found := context.WithCancel(ctx)
	defer found()
	var group errgroup.Group
	group.SetLimit(mostProbes)
	for _, s := range sources {
		group.Go(func() error {
			listing, err := c.ask(ctx, s, timeout)
			if broken, ok := errors.AsType[*client.Fault](err); ok {
				s.Summary, s.known = Summary{Broken: broken.Cause}, true
			} else if err == nil {
				s.Summary, s.known = summarise(listing), true
			}
			if _, offered := listing.Method(wanted); offered {
				found()
			}
			return nil
		})
	}
	_ = group.Wait()
	c.writeCache()
}

// ask starts a plugin only to list its methods.
func (c *Catalog) ask(ctx context.Context, source *Source, timeout time.Duration) (client.Listing, error) {
	options, err := c.options(source)
	if err != nil {
		return client.Listing{}, err
	}
	options.Timeout = timeout
	plugin, err := client.Start(ctx, options)
	if err != nil {
		return client.Listing{}, err
	}
	defer plugin.Close()
	return plugin.List(ctx, nil)
}

// The cache only saves time, so a failure to read or write it is not an error.
type cacheEntry struct {
	Stamp   string  `json:"stamp"`
	Summary Summary `json:"summary"`
}

func cachePath() (string, error) {
	folder, err := lurieFolder(os.UserCacheDir)
	return filepath.Join(folder, "plugin-cache.json"), err
}

func readCache() map[string]cacheEntry {
	cache := map[string]cacheEntry{}
	if path, err := cachePath(); err == nil {
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &cache) != nil || cache == nil {
			return map[string]cacheEntry{}
		}
	}
	return cache
}

func (c *Catalog) writeCache() {
	cache := readCache()
	for path := range cache {
		if _, err := os.Stat(path); err != nil {
			delete(cache, path)
		}
	}
	for _, s := range c.sources {
		if s.known && !s.pinned() {
			cache[s.Path] = cacheEntry{s.stamp, s.Summary}
		}
	}
	if path, err := cachePath(); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = report.WriteFile(path, func(w io.Writer) error { return json.MarshalWrite(w, cache) })
	}
}
