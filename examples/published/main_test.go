package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

const (
	searchTolerance = 1e-3 // a tight published figure can be met only to this
	pageTolerance   = 1e-3 // the page has four digits
)

func TestCertificatesLieBetweenThePapersAndTheInstances(t *testing.T) {
	page, err := os.ReadFile("../../docs/published.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		for _, c := range table.claims {
			r, err := table.compare(t.Context(), c)
			if err != nil {
				t.Fatal(err)
			}
			if !shows(string(page), c, r) {
				t.Errorf("docs/published.md lacks %+v for %s; go run ./examples/published prints its tables", r, c.command)
			}
			if table.less {
				r = row{1 / r.published, 1 / r.certified, 1 / r.instance}
			}
			if r.certified < r.published*(1-searchTolerance) || r.certified > r.instance {
				t.Errorf("%s: %+v", c.command, r)
			}
		}
	}
}

func shows(page string, c claim, r row) bool {
	var shown row
	_, rest, _ := strings.Cut(page, c.cells())
	_, err := fmt.Sscanf(rest, " %g | %g | %g |", &shown.published, &shown.certified, &shown.instance)
	near := func(a, b float64) bool { return math.Abs(a-b) <= pageTolerance*b }
	return err == nil && near(shown.published, r.published) && near(shown.certified, r.certified) && near(shown.instance, r.instance)
}
