package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Bench runs lurie and its peers under the same conditions.
type Bench struct {
	Lurie, Python   string
	Shared, Scratch string // the acceptance files; a folder for generated inputs
	SDPLIB          string // a folder of SDPA files, if there is one
	Cores           int    // given to each side
	Quick           bool
	Only            string
	Seed            uint64
}

// On returns b with each side held to a number of cores.
func (b Bench) On(cores int) *Bench {
	b.Cores = cores
	return &b
}

// A Sample is one run of a process.
type Sample struct {
	Seconds float64 // the whole process
	CPU     float64 // the processor's seconds in it, to which other programs add little
	Engine  float64 // lurie's seconds.engine
	Bytes   float64 // the peak resident size of its largest process
	Status  int
	Output  []byte
}

// environment holds cmd to the cores that each side is given, and lets OpenBLAS choose its own kernels.
func (b *Bench) environment(cmd *exec.Cmd) []string {
	cores := strconv.Itoa(b.Cores)
	return append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") }),
		"OMP_NUM_THREADS="+cores, "NUMBA_NUM_THREADS="+cores, "GOMAXPROCS="+cores)
}

// Time runs cmd once. Exit status 1, a "no", is a result; a higher one stops the benchmark.
func (b *Bench) Time(cmd *exec.Cmd) Sample {
	cmd.Env = b.environment(cmd)
	// A file, unlike a pipe, does not make the process wait for this one.
	stdout := must(os.CreateTemp(b.Scratch, "stdout"))
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	record := filepath.Join(b.Scratch, "sample.json")
	cmd.Args = append([]string{"bench", measureCommand, record, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = must(os.Executable())
	err := cmd.Run()
	sample := Decode[Sample](Sample{Output: must(os.ReadFile(record))})[0]
	sample.Output = must(os.ReadFile(stdout.Name()))
	if err != nil || sample.Status != 0 && (sample.Status != 1 || len(sample.Output) == 0) {
		panic(fmt.Sprintf("%v: status %d, %v\n%s", cmd.Args[3:], sample.Status, err, stderr.Bytes()))
	}
	return sample
}

// measureCommand makes this program run one command and record its Sample. Linux
// counts a parent's memory toward its child's peak, so the parent must be fresh.
const measureCommand = "measure"

func measure(record string, words []string) {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	sample := Sample{Seconds: time.Since(began).Seconds(), Bytes: peakBytes(cmd.ProcessState), Status: cmd.ProcessState.ExitCode()}
	sample.CPU = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if err := os.WriteFile(record, must(json.Marshal(sample)), 0o644); err != nil {
		log.Fatal(err)
	}
}

// Run times a lurie command with --json, and returns the medians.
func (b *Bench) Run(args ...string) Sample {
	return Median(func() Sample {
		sample := b.Time(exec.Command(b.Lurie, append(slices.Clone(args), "--json", "--timing")...))
		sample.Engine = Decode[struct{ Seconds struct{ Engine float64 } }](sample)[0].Seconds.Engine
		return sample
	})
}

// Peer runs a script of bench/peers once.
func (b *Bench) Peer(script string, args ...string) Sample {
	cmd := exec.Command(b.Python, append([]string{filepath.Join("bench", "peers", script)}, args...)...)
	cmd.Env = append(os.Environ(), "LURIE_SHARED="+b.Shared)
	return b.Time(cmd)
}

// Median repeats run for a second or two, at least three times, and returns the median of each figure.
func Median(run func() Sample) Sample {
	var samples []Sample
	for began := time.Now(); len(samples) < 3 || len(samples) < 31 && time.Since(began) < 2*time.Second; {
		samples = append(samples, run())
	}
	middle := func(figure func(Sample) float64) float64 {
		slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(figure(a), figure(b)) })
		return figure(samples[len(samples)/2])
	}
	median := samples[0]
	median.Seconds = middle(func(s Sample) float64 { return s.Seconds })
	median.CPU = middle(func(s Sample) float64 { return s.CPU })
	median.Engine = middle(func(s Sample) float64 { return s.Engine })
	median.Bytes = middle(func(s Sample) float64 { return s.Bytes })
	return median
}

// Decode reads the JSON documents that a process printed.
func Decode[T any](sample Sample) (documents []T) {
	for decoder := json.NewDecoder(bytes.NewReader(sample.Output)); decoder.More(); {
		var document T
		if err := decoder.Decode(&document); err != nil {
			panic(err)
		}
		documents = append(documents, document)
	}
	return documents
}

// Save writes a generated input, and returns its path.
func (b *Bench) Save(name string, content []byte) string {
	path := filepath.Join(b.Scratch, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		panic(err)
	}
	return path
}
