package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// slowPeer is the time of CSDP's from which lurie should beat it. Below that, starting the process decides.
const slowPeer = 0.05

func sdpSuite(b *Bench) {
	fmt.Println("\nWhole processes on one core. CSDP is linked to the OpenBLAS of the peers' Python. It names the two infeasibilities the other way round.")
	b = b.On(1)
	files := must(filepath.Glob(filepath.Join(cmp.Or(b.SDPLIB, filepath.Join(b.Shared, "acceptance", "sdp")), "*.dat-s")))
	files = append(files, b.Save("maxcut300.dat-s", maxCut(300)), b.Save("theta150.dat-s", lovasz(150)))
	only, libraries := regexp.MustCompile(b.Only), filepath.Join(filepath.Dir(must(exec.LookPath(b.Python))), "..", "lib")
	must(os.Stat(filepath.Join(libraries, "libopenblas.so.0")))
	Header("file", "lurie", "CSDP", "engine", "command", "CSDP's time", "CSDP / command")
	for _, path := range files {
		name := strings.TrimSuffix(filepath.Base(path), ".dat-s")
		if !only.MatchString(name) {
			continue
		}
		ours, peer := b.Run("sdp", path), b.csdp(path, libraries)
		answer := Decode[struct {
			Status    string
			Objective *float64
		}](ours)[0]
		if answer.Objective != nil {
			answer.Status = fmt.Sprintf("%.7e", *answer.Objective)
		}
		ratio := Ratio(peer.Seconds / ours.Seconds)
		if peer.Seconds > slowPeer {
			ratio = AtLeast(peer.Seconds/ours.Seconds, 1)
		}
		Row(name, answer.Status, string(peer.Output), Seconds(ours.Engine), Seconds(ours.Seconds), Seconds(peer.Seconds), ratio)
	}
}

// csdp times CSDP, whose exit status is its verdict. The Output is that verdict, or the objective.
func (b *Bench) csdp(path, libraries string) Sample {
	objective := regexp.MustCompile(`Primal objective value: (\S+)`)
	verdicts := map[int]string{0: " ", 1: "primal infeasible", 2: "dual infeasible", 3: " (reduced accuracy)"}
	return Median(func() Sample {
		cmd := exec.Command("csdp", path)
		cmd.Env = append(b.environment(cmd), "LD_LIBRARY_PATH="+libraries)
		began := time.Now()
		output, err := cmd.Output()
		if cmd.ProcessState == nil {
			panic(err)
		}
		sample := Sample{Seconds: time.Since(began).Seconds(), Status: cmd.ProcessState.ExitCode()}
		if match := objective.FindSubmatch(output); match != nil {
			sample.Output = match[1]
		}
		verdict := cmp.Or(verdicts[sample.Status], fmt.Sprintf(" (**failed** with status %d)", sample.Status))
		sample.Output = bytes.TrimSpace(append(sample.Output, verdict...))
		return sample
	})
}

// randomEdges draws a graph on the vertices 1..n with about the given mean degree.
func randomEdges(n int, degree float64) (edges [][2]int) {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	for i := 1; i <= n; i++ {
		for j := i + 1; j <= n; j++ {
			if r.Float64()*float64(n) < degree {
				edges = append(edges, [2]int{i, j})
			}
		}
	}
	return edges
}

// maxCut is the Goemans-Williamson relaxation, less its constant: one large block and few unknowns.
func maxCut(n int) []byte {
	file := fmt.Appendf(nil, "%d\n1\n%d\n%s\n", n, n, strings.Repeat("1 ", n))
	for _, e := range randomEdges(n, 5) {
		file = fmt.Appendf(file, "0 1 %d %d -0.25\n", e[0], e[1])
	}
	for i := 1; i <= n; i++ {
		file = fmt.Appendf(file, "%d 1 %d %d 1\n", i, i, i)
	}
	return file
}

// lovasz is the theta number of a graph: an unknown for each edge.
func lovasz(n int) []byte {
	edges := randomEdges(n, 15)
	file := fmt.Appendf(nil, "%d\n1\n%d\n1 %s\n", len(edges)+1, n, strings.Repeat("0 ", len(edges)))
	for i := 1; i <= n; i++ {
		file = fmt.Appendf(file, "1 1 %d %d 1\n", i, i)
		for j := i; j <= n; j++ {
			file = fmt.Appendf(file, "0 1 %d %d 1\n", i, j)
		}
	}
	for k, e := range edges {
		file = fmt.Appendf(file, "%d 1 %d %d 1\n", k+2, e[0], e[1])
	}
	return file
}
