package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

const (
	registryFormat = 1
	registryFile   = "registry.json"
)

// The registry records the installed plugins. It lies beside their executables.
type registry struct {
	Format  int      `json:"format"`
	Plugins []record `json:"plugins"`
}

type record struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Summary
}

func (r record) path(folder string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(folder, Prefix+r.Name+".exe")
	}
	return filepath.Join(folder, Prefix+r.Name)
}

// lurieFolder returns LURIE_HOME, or else lurie's part of one of the user's folders.
func lurieFolder(users func() (string, error)) (string, error) {
	if home := os.Getenv("LURIE_HOME"); home != "" {
		return filepath.Abs(home)
	}
	folder, err := users()
	return filepath.Join(folder, "lurie"), err
}

func userFolder() (string, error) {
	folder, err := lurieFolder(os.UserConfigDir)
	return filepath.Join(folder, "plugins"), err
}

func readRegistry(folder string) (registry, error) {
	var r registry
	path := filepath.Join(folder, registryFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return registry{Format: registryFormat}, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err == nil && r.Format != registryFormat {
		err = fmt.Errorf("its format is %d, and this lurie reads format %d", r.Format, registryFormat)
	}
	if err != nil {
		return registry{}, fault.Inputf("the plugin registry %s cannot be read: %v", path, err)
	}
	return r, nil
}

// editRegistry lets one process at a time change the registry and the executables beside it.
func editRegistry(edit func(folder string, r *registry) error) error {
	folder, err := userFolder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return fault.Inputf("there is no folder to install plugins in (set LURIE_HOME): %v", err)
	}
	lock := flock.New(filepath.Join(folder, "registry.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	r, err := readRegistry(folder)
	if err != nil {
		return err
	}
	if err := edit(folder, &r); err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(folder, registryFile), func(w io.Writer) error { return report.WriteJSON(w, r) })
}

// CheckName refuses a name that cannot be part of a file's name and of PLUGIN:METHOD.
func CheckName(name string) error {
	if ok, _ := regexp.MatchString(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`, name); !ok || name == string(Bundled) {
		return fault.Inputf("%q cannot be the name of a plugin: use a letter, and then letters, digits, hyphens and underscores", name)
	}
	return nil
}

// Install copies an executable into the user's folder, in place of an earlier
// plugin of the same name, and records its digest and its methods.
func (c *Catalog) Install(ctx context.Context, path string) (*Source, error) {
	source, err := c.direct(path)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(source.Path)
	if err != nil {
		return nil, fault.Input(err)
	}
	listing, err := c.ask(ctx, source, c.Timeout)
	if err != nil {
		return nil, err
	}
	if err := CheckName(listing.Name); err != nil {
		return nil, err
	}
	entry := record{Name: listing.Name, SHA256: digest(content), Summary: summarise(listing)}
	installed := &Source{Name: entry.Name, Origin: Installed, SHA256: entry.SHA256, Summary: entry.Summary}
	return installed, editRegistry(func(folder string, r *registry) error {
		installed.Path = entry.path(folder)
		if err := report.WriteFile(installed.Path, func(w io.Writer) error { _, err := w.Write(content); return err }); err != nil {
			return err
		}
		r.Plugins = append(slices.DeleteFunc(r.Plugins, func(old record) bool { return old.Name == entry.Name }), entry)
		return os.Chmod(installed.Path, 0o700)
	})
}

// Remove deletes an installed plugin.
func Remove(name string) error {
	return editRegistry(func(folder string, r *registry) error {
		var names []string
		for _, entry := range r.Plugins {
			names = append(names, entry.Name)
		}
		i := slices.Index(names, name)
		if i < 0 {
			return fault.Inputf("no plugin called %s is installed%s", name, spell.Hint(name, names))
		}
		if err := os.Remove(r.Plugins[i].path(folder)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		r.Plugins = slices.Delete(r.Plugins, i, i+1)
		return nil
	})
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// checkDigest says what is wrong with an installed executable, if anything.
func checkDigest(s *Source) string {
	switch content, err := os.ReadFile(s.Path); {
	case err != nil:
		return "cannot be read: " + err.Error()
	case digest(content) != s.SHA256:
		return "has changed since it was installed"
	}
	return ""
}
