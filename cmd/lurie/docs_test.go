//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocs runs the commands in the console blocks of each page, in order and in
// one folder, and compares what they print. "..." stands for anything. A block
// fenced with file=NAME is saved under that name.
func TestDocs(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	examples, _ := filepath.Glob(filepath.Join(root, "examples", "*.md"))
	for _, page := range append(append(pages, examples...), filepath.Join(root, "README.md")) {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			runPage(t, page, root)
		})
	}
}

func runPage(t *testing.T, page, root string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.Symlink(filepath.Join(root, "examples"), filepath.Join(folder, "examples")); err != nil {
		t.Fatal(err)
	}
	for _, link := range regexp.MustCompile(`\]\(([\w./-]+\.\w+)(#[\w-]*)?\)`).FindAllStringSubmatch(string(text), -1) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
			t.Errorf("broken link: %v", err)
		}
	}
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+))?\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		language, file, body := block[1], block[2], block[3]
		if file != "" {
			if err := os.WriteFile(filepath.Join(folder, file), []byte(body), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if language == "console" {
			for _, exchange := range strings.Split("\n"+strings.ReplaceAll(body, "\\\n", ""), "\n$ ")[1:] {
				command, want, _ := strings.Cut(exchange, "\n")
				runExchange(t, folder, command, strings.TrimSpace(want))
			}
		}
	}
}

func runExchange(t *testing.T, folder, command, want string) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "./lurie ", "lurie ", 1))
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "LURIE_HOME="+filepath.Join(folder, ".lurie"), "LURIE_PLUGIN_PATH=")
	output, err := cmd.CombinedOutput()
	if want == "" {
		if err != nil {
			t.Errorf("$ %s\n%v\n%s", command, err, output)
		}
		return
	}
	pattern := ""
	for line := range strings.Lines(want + "\n") {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`)
		}
	}
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.TrimSpace(string(output)) + "\n") {
		t.Errorf("$ %s\nprinted\n%s\nbut the page has\n%s", command, output, want)
	}
}
