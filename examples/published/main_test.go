package main

import (
	"os"
	"strings"
	"testing"
)

// A tight published figure can be met only to the tolerance of the search.
const tolerance = 1e-3

func TestCertificatesLieBetweenThePapersAndTheInstances(t *testing.T) {
	for _, table := range tables {
		for _, c := range table.claims {
			r, err := table.compare(t.Context(), c)
			if table.less {
				r = row{1 / r.published, 1 / r.certified, 1 / r.instance}
			}
			if err != nil || r.certified < r.published*(1-tolerance) || r.certified > r.instance {
				t.Errorf("%s: %+v, %v", c.command, r, err)
			}
		}
	}
}

func TestThePageIsCurrent(t *testing.T) {
	var tables strings.Builder
	page, err := os.ReadFile("../../docs/published.md")
	if err != nil || write(t.Context(), &tables) != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(tables.String()) {
		if !strings.Contains(string(page), line) {
			t.Errorf("docs/published.md lacks %q; go run ./examples/published prints its tables", line)
		}
	}
}
