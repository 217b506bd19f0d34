// Command bench times lurie beside its peers in one run, and prints Markdown tables.
//
//	go run ./bench -python DIR/bin/python [SUITE ...]
//
// docs/performance.md says how to install the peers, and holds the current figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/lurie-toolbox/lurie/sdk"
)

var suites = map[string]func(*Bench){
	"breadth": breadthSuite, "certify": certifySuite, "horizons": horizonsSuite, "learners": learnersSuite, "moments": momentsSuite, "plugins": pluginsSuite, "python": pythonSuite, "rates": ratesSuite, "read": readSuite,
	"routes": routesSuite, "sdp": sdpSuite, "simulate": simulateSuite, "solve": solveSuite, "sweep": sweepSuite, "tune": tuneSuite,
}

func main() {
	if name := os.Getenv(standInKey); name != "" {
		sdk.Serve(sdk.Plugin{Name: name, Version: sdk.Version})
		return
	}
	log.SetFlags(0)
	if len(os.Args) > 3 && os.Args[1] == measureCommand {
		measure(os.Args[2], os.Args[3:])
		return
	}
	b := &Bench{Cores: runtime.NumCPU()}
	flag.StringVar(&b.Python, "python", "python3", "the Python that has the peers' packages")
	flag.StringVar(&b.Shared, "shared", "../shared", "the folder with the acceptance files, whose data may not be copied here")
	flag.StringVar(&b.SDPLIB, "sdplib", "", "the folder with SDPLIB's files, in place of the few among the acceptance files")
	flag.BoolVar(&b.Quick, "quick", false, "leave out the peers that take longer than ten seconds")
	flag.Uint64Var(&b.Seed, "seed", 1, "the seed of the inputs of the breadth suite")
	flag.StringVar(&b.Only, "only", "", "keep the rows of the breadth, horizons, sdp and simulate suites whose names match this regular expression")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(suites))
	}
	for _, name := range names {
		if suites[name] == nil {
			log.Fatalf("there is no suite %s; there are %v", name, slices.Sorted(maps.Keys(suites)))
		}
	}

	b.Scratch = must(os.MkdirTemp("", "lurie-bench"))
	defer os.RemoveAll(b.Scratch)
	b.Shared, b.Lurie = must(filepath.Abs(b.Shared)), filepath.Join(b.Scratch, "lurie")
	setenv("LURIE_HOME", b.Scratch)
	setenv("CGO_ENABLED", "0")
	b.Time(exec.Command("go", "build", "-o", b.Lurie, "./cmd/lurie"))
	for _, name := range names {
		fmt.Printf("\n## %s\n", name)
		suites[name](b)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setenv(key, value string) {
	if err := os.Setenv(key, value); err != nil {
		panic(err)
	}
}
