package read

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

func (s source) isArchive() bool {
	magic := s.magic()
	return strings.HasPrefix(magic, "PK\x03\x04") || strings.HasPrefix(magic, "PK\x05\x06")
}

func openArchive(s source) ([]*zip.File, error) {
	archive, err := zip.NewReader(s, s.size)
	if err != nil {
		return nil, fmt.Errorf("not a NumPy .npz archive: %w", err)
	}
	members := slices.DeleteFunc(archive.File, func(member *zip.File) bool { return member.FileInfo().IsDir() })
	for _, member := range members {
		if !strings.HasSuffix(member.Name, ".npy") {
			return nil, foreignMember(member.Name)
		}
	}
	return members, nil
}

func parseNPZ(s source, wanted func(key string) bool) (entries []input.Entry, words map[string][]string, err error) {
	members, err := openArchive(s)
	if err != nil {
		return nil, nil, err
	}
	words, held := map[string][]string{}, 0.0
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, ".npy")
		if _, seen := words[name]; seen {
			return nil, nil, fmt.Errorf("the key %q appears twice", name)
		}
		if !wanted(name) {
			continue
		}
		entry := input.Entry{Name: name}
		if words[name], err = readMember(&entry, member, &held); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		entries = append(entries, entry)
	}
	return entries, words, nil
}

// readMember fills in an entry, or returns an array of words. It adds their memory to held.
func readMember(entry *input.Entry, member *zip.File, held *float64) (words []string, err error) {
	if member.UncompressedSize64 > MaxBytes {
		return nil, tooLarge(MaxBytes)
	}
	content, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	header, err := readHeader(content, int64(member.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	*held += header.memory()
	if err := reserve(*held); err != nil {
		return nil, err
	}
	if !header.isText() {
		entry.Array, err = header.numbers(content)
		entry.Boolean = header.kind == 'b'
	} else if words, err = header.words(content); err == nil && len(header.shape) == 0 {
		entry.Text, words = words[0], nil
	} else if err == nil && !slices.Contains(header.shape, header.count) {
		err = fmt.Errorf("an array of words must be a vector, not of shape %s: save numbers with .astype(float)", input.Brackets(header.shape))
	}
	if err == nil {
		_, err = io.Copy(io.Discard, content) // the checksum is tested at the end
	}
	return words, err
}
