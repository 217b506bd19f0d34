// Package scaffold writes the Go module of a new plugin.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/lurie-toolbox/lurie"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

const (
	module  = "github.com/lurie-toolbox/lurie"
	sdkCopy = "lurie-sdk"
)

//go:embed templates
var templates embed.FS

// A Module is a plugin to write in the folder of its name.
type Module struct {
	Name string
	Kind sdk.Kind
	SDK  string // a checkout to build against; if empty, the module gets a copy of the SDK
}

// Executable is the name of what "go build" makes.
func (m Module) Executable() string { return plugins.Prefix + m.Name }

// Try is a command that analyses the new method.
func (m Module) Try() string {
	words := map[sdk.Kind]string{sdk.FirstOrder: "certify %s n=20 m=1 L=10", sdk.Markov: "moments %s mdp=builtin:boyan", sdk.Constrained: "solve %s"}
	return "lurie " + fmt.Sprintf(words[m.Kind], m.Name) + " --plugin ./" + m.Executable()
}

// Write makes the folder, whole or not at all. It never touches one that exists.
func (m Module) Write() error {
	if err := plugins.CheckName(m.Name); err != nil {
		return err
	}
	files, err := m.files()
	if err != nil {
		return err
	}
	if err := os.Mkdir(m.Name, 0o755); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("./%s exists already", m.Name)
	} else if err != nil {
		return err
	}
	for name, content := range files {
		name = filepath.Join(m.Name, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content, 0o644)); err != nil {
			return errors.Join(err, os.RemoveAll(m.Name))
		}
	}
	return nil
}

// files returns the content of each file, by its path in the module.
func (m Module) files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, from := range map[string]string{"main.go": string(m.Kind), "main_test.go": "test", "README.md": "readme"} {
		text, err := template.ParseFS(templates, "templates/"+from+".tmpl")
		if err != nil {
			return nil, fmt.Errorf("--kind %s: it must be first-order, markov or constrained", m.Kind)
		}
		var content bytes.Buffer
		if err := text.Execute(&content, m); err != nil {
			return nil, err
		}
		files[name] = content.Bytes()
	}
	if m.SDK == "" {
		return files, errors.Join(m.require(files, lurie.SDK, "./"+sdkCopy), copySDK(files))
	}
	checkout, err := filepath.Abs(m.SDK)
	if err != nil {
		return nil, err
	}
	return files, m.require(files, os.DirFS(checkout), filepath.ToSlash(checkout))
}

// require writes go.mod and go.sum. They take over the SDK's own requirements, so
// that the first build needs no "go mod tidy".
func (m Module) require(files map[string][]byte, source fs.FS, location string) (err error) {
	theirs, _ := fs.ReadFile(source, "go.mod")
	requirements, found := strings.CutPrefix(string(theirs), "module "+module)
	if !found {
		return fmt.Errorf("--sdk %s: it is not a checkout of lurie", m.SDK)
	}
	files["go.mod"] = fmt.Appendf(nil, "module %s%s\nrequire %s v0.0.0\n\nreplace %[3]s => %q\n", m.Executable(), requirements, module, location)
	files["go.sum"], err = fs.ReadFile(source, "go.sum")
	return err
}

func copySDK(files map[string][]byte) error {
	return fs.WalkDir(lurie.SDK, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
			files[path.Join(sdkCopy, name)], err = fs.ReadFile(lurie.SDK, name)
		}
		return err
	})
}
