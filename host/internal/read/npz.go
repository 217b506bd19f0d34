package read

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/dustin/go-humanize"

	"github.com/lurie-toolbox/lurie/core/input"
)

func isArchive(raw string) bool {
	return strings.HasPrefix(raw, "PK\x03\x04") || strings.HasPrefix(raw, "PK\x05\x06")
}

func parseNPZ(raw string) ([]input.Entry, error) {
	archive, err := zip.NewReader(strings.NewReader(raw), int64(len(raw)))
	if err != nil {
		return nil, fmt.Errorf("not a NumPy .npz archive: %w", err)
	}
	var entries []input.Entry
	seen, room := map[string]bool{}, uint64(MaxBytes)
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		switch {
		case !isArray:
			return nil, fmt.Errorf("not a NumPy .npz archive, as it holds %q (save a spreadsheet as CSV)", file.Name)
		case seen[name]:
			return nil, fmt.Errorf("the key %q appears twice", name)
		case file.UncompressedSize64 > room:
			return nil, fmt.Errorf("unpacks to more than the limit of %s", humanize.IBytes(MaxBytes))
		case name == ignoredKey:
			continue
		}
		seen[name], room = true, room-file.UncompressedSize64
		entry, err := npyEntry(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if k := slices.IndexFunc(entry.Array.Data, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); k >= 0 {
			return nil, fmt.Errorf("%s%s must be a finite number, not %v", name, entry.Array.Place(k), entry.Array.Data[k])
		}
		entry.Name = name
		entries = append(entries, entry)
	}
	return entries, nil
}

func npyEntry(file *zip.File) (entry input.Entry, err error) {
	defer func() {
		if recover() != nil { // npyio slices a header without checking it
			err = errors.New("the array is damaged")
		}
	}()
	content, err := file.Open()
	if err != nil {
		return entry, err
	}
	defer func() { _ = content.Close() }()
	buffered := bufio.NewReader(content)
	reader, err := npy.NewReader(buffered)
	if err != nil {
		return entry, err
	}
	header := reader.Header.Descr
	kind := strings.TrimLeft(strings.Trim(header.Type, "'"), "<>|=")
	if strings.HasPrefix(kind, "U") && len(header.Shape) == 0 {
		err = reader.Read(&entry.Text)
		return entry, err
	}
	element, ok := elementOf(kind)
	if !ok {
		return entry, fmt.Errorf("the dtype %s is not read: save it with .astype(float)", header.Type)
	}
	if err := checkShape(header.Shape, element.bytes, file.UncompressedSize64); err != nil {
		return entry, err
	}
	data, err := element.read(reader)
	if err != nil {
		return entry, err
	}
	if _, err := buffered.WriteTo(io.Discard); err != nil { // the checksum is tested at the end
		return entry, err
	}
	if header.Fortran {
		data = rowMajor(header.Shape, data)
	}
	return input.Entry{Array: input.Array{Shape: header.Shape, Data: data}}, nil
}

func checkShape(shape []int, elementBytes int, stored uint64) error {
	count := 1.0
	for _, length := range shape {
		if length < 0 || length > MaxBytes {
			return errors.New("the array is damaged")
		}
		count *= float64(length)
	}
	switch {
	case len(shape) > maxRank:
		return fmt.Errorf("more than %d dimensions", maxRank)
	case count*float64(elementBytes) > float64(stored):
		return fmt.Errorf("the array is shorter than its shape %s", input.Brackets(shape))
	case 8*count > MaxBytes:
		return fmt.Errorf("the shape %s takes more than the limit of %s", input.Brackets(shape), humanize.IBytes(MaxBytes))
	}
	return nil
}

// An element is a NumPy type of real numbers.
type element struct {
	bytes int
	read  func(*npy.Reader) ([]float64, error)
}

func elementOf(kind string) (element, bool) {
	e, ok := map[string]element{
		"f8": {8, floats[float64]}, "f4": {4, floats[float32]},
		"i8": {8, floats[int64]}, "i4": {4, floats[int32]}, "i2": {2, floats[int16]}, "i1": {1, floats[int8]},
		"u8": {8, floats[uint64]}, "u4": {4, floats[uint32]}, "u2": {2, floats[uint16]}, "u1": {1, floats[uint8]},
	}[kind]
	return e, ok
}

func floats[T float64 | float32 | int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8](reader *npy.Reader) ([]float64, error) {
	var stored []T
	if err := reader.Read(&stored); err != nil {
		return nil, err
	}
	if data, ok := any(stored).([]float64); ok {
		return data, nil
	}
	data := make([]float64, len(stored))
	for i, x := range stored {
		data[i] = float64(x)
	}
	return data, nil
}

// rowMajor reorders an array that is stored with its first index fastest.
func rowMajor(shape []int, data []float64) []float64 {
	ordered := make([]float64, len(data))
	for from, x := range data {
		to := 0
		for _, length := range shape {
			to, from = to*length+from%length, from/length
		}
		ordered[to] = x
	}
	return ordered
}
