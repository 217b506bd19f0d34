package read

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file as UTF-8 with "\n" for each line end. A byte-order mark
// selects UTF-16.
func Text(path string) (string, error) {
	return parseFile(path, func(_ string, s source) (string, error) {
		var text strings.Builder
		err := s.copyText(&text)
		return text.String(), err
	})
}

type growingWriter interface {
	io.Writer
	Grow(n int)
}

// copyText holds the whole text in memory, if there is room to parse it too.
func (s source) copyText(dst growingWriter) error {
	const parsed = 3 // times the size of the text
	if err := reserve(parsed * float64(s.size)); err != nil {
		return err
	}
	dst.Grow(int(s.size) + bytes.MinRead)
	_, err := io.Copy(dst, s.text())
	return err
}

// head returns the first lines, from which a format and a layout are told. Of JSON, which may be one line, it returns the start.
func (s source) head() (string, error) {
	const enough = 1 << 24 // bytes: a few rows of the widest tables
	var head strings.Builder
	lines := 0
	err := s.eachBlock(func(block []byte) bool {
		head.Write(block)
		lines += bytes.Count(block, []byte{'\n'})
		return !isJSON(head.String()) && lines <= 2*sampleRecords && (head.Len() < enough || lines < 4)
	})
	if text := head.String(); lines > 2*sampleRecords || head.Len() >= enough && lines >= 4 {
		return text[:strings.LastIndexByte(text, '\n')+1], err
	}
	return head.String(), err
}

// eachBlock passes the text to visit, piece by piece, until that returns false.
func (s source) eachBlock(visit func(block []byte) bool) error {
	text, block := s.text(), make([]byte, 1<<14)
	for {
		n, err := text.Read(block)
		if !visit(block[:n]) || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s source) text() io.Reader {
	return &textReader{decoded: transform.NewReader(s.reader(), unicode.BOMOverride(unicode.UTF8.NewDecoder()))}
}

// A textReader ends every line with "\n".
type textReader struct {
	decoded     io.Reader
	afterReturn bool
	uncollected int
}

// collectEvery bounds the lines that a parser has done with. The collector would
// otherwise let them grow as large as the numbers read, and it has little to scan.
const collectEvery = 1 << 24

var errBinary = errors.New("this is not a text file: save it as UTF-8 text (a spreadsheet as CSV)")

func (t *textReader) Read(dst []byte) (int, error) {
	n, err := t.decoded.Read(dst)
	if bytes.IndexByte(dst[:n], 0) >= 0 {
		return 0, errBinary
	}
	if t.uncollected += n; t.uncollected > collectEvery {
		t.uncollected = 0
		runtime.GC()
	}
	if !t.afterReturn && bytes.IndexByte(dst[:n], '\r') < 0 {
		return n, err
	}
	kept := dst[:0]
	for _, c := range dst[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !t.afterReturn {
			kept = append(kept, c)
		}
		t.afterReturn = c == '\r'
	}
	return len(kept), err
}
