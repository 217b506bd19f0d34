package read

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// expand returns the rows of a data file in full, each with its label last.
func expand(t *testing.T, content string, roles Roles) (rows [][]float64, err error) {
	t.Helper()
	samples, err := Data(save(t, content), roles)
	if err != nil {
		return nil, err
	}
	for i, label := range samples.Labels.Columns[0].Numbers {
		row := make([]float64, samples.Rows.Width)
		values, columns := samples.Rows.Row(i)
		for k, x := range values {
			if columns != nil {
				k = int(columns[k])
			}
			row[k] = x
		}
		rows = append(rows, append(row, label))
	}
	return rows, nil
}

func npy(version byte, header string, items any) string {
	file := append([]byte("\x93NUMPY"), version, 0)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(header)))[:8+min(2*int(version), 4)]
	file, _ = binary.Append(append(file, header...), binary.LittleEndian, items)
	return string(file)
}

func array(descr, shape string, items any) string {
	return npy(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape), items)
}

// archive zips names and contents, given in turn.
func archive(members ...string) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for i := 0; i < len(members); i += 2 {
		member, _ := w.Create(members[i])
		_, _ = member.Write([]byte(members[i+1]))
	}
	_ = w.Close()
	return file.String()
}

func packed(content string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return file.String()
}

func TestSamplesAsTheirWritersSaveThem(t *testing.T) {
	const rows = "0.5,0,1\n-2,1,0\n0,0,1\n"
	x, y := []float64{0.5, 0, -2, 1, 0, 0}, array("|b1", "3,", []bool{true, false, true})
	for name, content := range map[string]string{
		"header":            "a,b,y\n" + rows,
		"no header":         rows,
		"comment above":     "# written by savetxt\n" + strings.ReplaceAll(rows, ",", " "),
		"title above":       "Run 7\n\n" + rows,
		"decimal commas":    "0,5;0;1\n-2;1;0\n0;0;1\n",
		"pandas numbers":    "0,1,2\n" + rows,
		"numbers and index": ",0,1,2\n0,0.5,0,1\n1,-2,1,0\n2,0,0,1\n",
		"write.table":       "\"a\" \"b\" \"y\"\n\"1\" 0.5 0 1\n\"2\" -2 1 0\n\"7\" 0 0 1\n",
		"row names":         "a\tb\ty\nFiat\t0.5\t0\t1\nFord\t-2\t1\t0\nKia\t0\t0\t1\n",
		"commented out":     ",a,b,y\n# 0,9,9,9\n1,0.5,0,1\n#2,9,9,9\n3,-2,1,0\n4,0,0,1\n",
		"ranks":             ",a,b,y\n#1,0.5,0,1\n#2,-2,1,0\n#3,0,0,1\n",
		"booleans":          "a,b,y\n0.5,False,1\n-2,True,0\n0,False,1\n",
		"gzip":              packed(rows),
		"gzip of LIBSVM":    packed("1 1:0.5\n0 1:-2 2:1\n1\n"),
		"JSON":              `{"X": [[0.5, 0], [-2, 1], [0, 0]], "y": [true, false, true], "names": ["a", "b"]}`,
		"unused arrays":     archive("X.npy", array("<f8", "3, 2", x), "y.npy", y, "notes.npy", array("|O", "", []byte("pickle"))),
		"terse header":      archive("X.npy", npy(3, `{"shape":(3,2),"descr":"<f8","fortran_order":False}`, x), "y.npy", y),
		"half, by columns":  archive("X.npy", npy(2, "{'fortran_order' : True, 'descr': '<f2', 'shape': (3L, 2L)}", []uint16{0x3800, 0xc000, 0, 0, 0x3c00, 0}), "y.npy", y),
		"labels as text":    archive("X.npy", array("<f8", "3, 2", x), "y.npy", array("<U2", "3, 1", []rune("1\x000\x00+1"))),
		"CSR": archive("data.npy", array("<f4", "3,", []float32{0.5, 1, -2}), "indices.npy", array("<i4", "3,", []int32{0, 1, 0}),
			"indptr.npy", array("<i8", "4,", []int64{0, 1, 3, 3}), "shape.npy", array("|u1", "2,", []byte{3, 2}), "y.npy", y),
	} {
		got, err := expand(t, content, Roles{})
		if diff := cmp.Diff([][]float64{{0.5, 0, 1}, {-2, 1, 0}, {0, 0, 1}}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestZerosAndOnesStoreNoValues(t *testing.T) {
	content := "a,b,c,y\n" + strings.Repeat("1,0,0,1\n0,1,1,0\n", 50)
	if samples, err := Data(save(t, content), Roles{}); err != nil || len(samples.Rows.Values) != 2 {
		t.Fatalf("got %v, %v", samples, err)
	}
	rows, err := expand(t, content+"0,7,0,1\n", Roles{})
	if diff := cmp.Diff([][]float64{{1, 0, 0, 1}, {0, 1, 1, 0}, {0, 7, 0, 1}}, rows[98:]); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestSamplesRefusals(t *testing.T) {
	counted, body := "t,a,y\n", strings.Repeat("0.25,3\n-1,2\n", 3)
	for i := range 12 {
		counted += fmt.Sprintf("%d,0.5,%d\n", i+1, i%2)
	}
	y := array("|u1", "2,", []byte{0, 1})
	for content, want := range map[string]string{
		counted:                                                  "ignore=t, or use it with keep=t",
		"ID,a,y\n907,0.5,1\n13,1,0\n":                            "ignore=ID",
		"a,y\n" + body + "-2.25,15\n":                            "line 8 holds the total",
		"a,y\n" + body + "Total,15\n":                            "line 8",
		",a,y\n0,1,2\n1,2,3\nSumme,3,5\n":                        `line 4, column "": "Summe" marks a row of totals`,
		"a,y\n1,2\n#N/A,3\n":                                     `line 3, column "a": the value is missing`,
		"a,y\n1,2\n#DIV/0!,3\n":                                  `line 3, column "a"`,
		"M,0.4,7\nF,0.5,9\n":                                     "ignore=1, or predict it with label=1",
		"0,1\n0.5,2\n":                                           "line 1 could be data",
		"2019,2020,2021,2022\n1,5,2,3\n":                         "line 1 could be data",
		"1,2\n1,2,3\n4,5,6\n":                                    "line 1",
		"a;b;y\n1,234;2;1\n":                                     "ambiguous",
		packed("a,y\n1,2\n")[:20]:                                "cannot unpack",
		"MATLAB 5.0 MAT-file":                                    "writematrix",
		"{\"a\": 1}\n{\"a\": 2}\n":                               "JSON records",
		archive("[Content_Types].xml", ""):                       ".xlsx",
		archive("data.npy", y, "shape.npy", y, "indices.npy", y): "dump_svmlight_file",
		archive("X.npy", array("<f8", "2, 1", []float64{1, 2, 3}), "y.npy", y):                     "needs 16 bytes, and there are 24",
		archive("X.npy", array("|S1", "2, 2", []byte("1234")), "y.npy", y):                         "not of shape [2][2]",
		`{"data": [1, 2], "indices": [1, 1], "indptr": [0, 1, 2], "shape": [2, 2], "y": [0, 1]}`:   "format=X.format",
		`{"data": [1, 2], "indices": [0, 1], "indptr": [0, 1.5, 2], "shape": [2, 3], "y": [0, 1]}`: "do not describe",
		`{"data": [1, 2], "row": [0, 1], "col": [0, 1], "shape": [2, 3], "y": [0, 1]}`:             ".tocsr()",
		archive("X.npy", array("|O", "2, 1", []byte("pickle")), "y.npy", y):                        "astype(float)",
	} {
		_, err := Data(save(t, content), Roles{})
		wantError(t, err, want)
	}
	for _, roles := range []Roles{{Keep: []string{"t"}}, {Ignore: []string{"T"}}, {Label: "t"}} {
		if rows, err := expand(t, counted, roles); err != nil || len(rows[0]) != 3-len(roles.Ignore) {
			t.Errorf("%v: got %v, %v", roles, rows, err)
		}
	}
}

func FuzzData(f *testing.F) {
	f.Add("a b\n1 2 3\n# 4 5 6\n")
	f.Add("0,1,2\n0,0,1.5\n")
	f.Add(`{"data": [1], "indices": [0], "indptr": [0, 1], "shape": [1, 1], "y": [1]}`)
	f.Fuzz(func(t *testing.T, content string) {
		samples, err := Roles{}.parse("f", inMemory(content))
		if err != nil {
			return
		}
		if labels := samples.Labels.Columns[0].Numbers; len(labels) != samples.Rows.Count {
			t.Fatalf("%d labels for %d rows", len(labels), samples.Rows.Count)
		}
		samples.Rows.Row(samples.Rows.Count - 1)
	})
}
