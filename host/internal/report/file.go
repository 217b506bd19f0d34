package report

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
)

// WriteFile saves what write produces, whole or not at all.
func WriteFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if err := replace(path, &content); err != nil {
		return fault.Inputf("cannot write %s: %v", path, err)
	}
	return nil
}

func replace(path string, content *bytes.Buffer) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := atomic.WriteFile(path, content); err != nil {
			return err
		}
		return os.Chmod(path, 0o644) // a temporary file is its owner's alone
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // /dev/stdout or a pipe must not be renamed over
		return os.WriteFile(path, content.Bytes(), 0o644)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return atomic.WriteFile(path, content)
}

// CheckWritable refuses a path that WriteFile would fail on, before work is spent on its content.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Inputf("cannot write %s: it is a folder", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fault.Inputf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	return nil
}
