// Package read turns the files that users name into typed values. Every error
// it returns is about the file, and names it.
package read

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lurie-toolbox/lurie/host/internal/machine"
)

// MaxBytes is the size of the largest file that is read, and of what an archive may unpack to.
const MaxBytes = 2 << 30

// copies is about how many times its size a file takes in memory while it is read.
const copies = 6

// Text returns a file as UTF-8 with "\n" for each line end. A byte-order mark
// selects UTF-16.
func Text(path string) (string, error) {
	raw, err := load(path)
	if err != nil {
		return "", err
	}
	return decode(path, raw)
}

func decode(path, raw string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if strings.IndexByte(text, 0) >= 0 {
		return "", fmt.Errorf("%s is not a text file: save it as UTF-8 text (a spreadsheet as CSV), or unpack it if it is compressed", path)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// load returns the bytes of a file, which may be a pipe.
func load(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", unreadable(path, err)
	}
	if info.Mode()&fs.ModeDevice != 0 {
		return "", fmt.Errorf("%s is a device, not a file", path)
	}
	var content strings.Builder
	size, limit := info.Size(), int64(min(MaxBytes, machine.Memory()/copies))
	if size <= limit {
		content.Grow(int(size))
		if size, err = io.Copy(&content, io.LimitReader(file, limit+1)); err != nil {
			return "", unreadable(path, err)
		}
	}
	if size > limit {
		return "", fmt.Errorf("%s is over the limit of %s for a file", path, humanize.IBytes(uint64(limit)))
	}
	return content.String(), nil
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}
