package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// standInKey makes this program serve a plugin of the given name, with no methods.
const standInKey = "LURIE_BENCH_PLUGIN"

// pluginsSuite times what a plugin adds to a command that does almost nothing else.
func pluginsSuite(b *Bench) {
	in := func(folder string, words ...string) Sample {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = filepath.Join(b.Scratch, folder)
		return b.Time(cmd)
	}
	timed := func(words ...string) float64 {
		return Median(func() Sample { return in("", append([]string{b.Lurie}, words...)...) }).Seconds
	}
	in("", b.Lurie, "plugin", "new", "mine")
	in("mine", "go", "build")
	folder := filepath.Join(b.Scratch, "mine")
	executable := filepath.Join(folder, "lurie-plugin-mine")

	bare := timed("version")
	Header("plugin", "command", "added", "added / 10 ms")
	row := func(name string, words ...string) float64 {
		seconds := timed(slices.Concat([]string{"describe"}, words, []string{"n=20", "m=1", "L=10"})...)
		Row(name, Seconds(seconds), Seconds(seconds-bare), AtMost((seconds-bare)/0.01, 1))
		return seconds
	}
	row("bundled", "saga")
	row("`--plugin`", "mine", "--plugin", executable)
	setenv("LURIE_PLUGIN_PATH", folder)
	row("in `LURIE_PLUGIN_PATH`", "mine")
	setenv("LURIE_PLUGIN_PATH", "")
	in("", b.Lurie, "plugin", "install", executable)
	alone := row(fmt.Sprintf("installed, so its %s are hashed", Megabytes(float64(must(os.Stat(executable)).Size()))), "mine")

	others := numbered("other", 49)
	for _, name := range others {
		script := b.Save("stand-in", fmt.Appendf(nil, "#!/bin/sh\n%s=%s exec %q\n", standInKey, name, must(os.Executable())))
		in("", "chmod", "+x", script)
		in("", b.Lurie, "plugin", "install", script)
	}
	crowded := row("the same, among 50 installed", "mine")
	fmt.Printf("\nWith no plugin a command takes %s. Among 50 plugins it takes %s the time that it does alone.\n", Seconds(bare), Ratio(crowded/alone))
	for _, name := range append(others, "mine") {
		in("", b.Lurie, "plugin", "remove", name)
	}
}
