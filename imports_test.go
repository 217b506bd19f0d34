package lurie_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	const (
		ours       = `github\.com/lurie-toolbox/lurie/`
		engines    = ours + `core/(dissipation|sdp|slowest|moments|lagrangian|simulate|internal)`
		interfaces = `github\.com/spf13/|gonum\.org/v1/plot|progressbar`
	)
	for _, rule := range []struct{ packages, forbidden string }{
		{"./core/...", ours + `(sdk|host|plugins)|google\.golang\.org/|hashicorp|^net$|^os/exec$|` + interfaces},
		{"./sdk/...", ours + `(host|plugins)|` + engines + `|` + interfaces},
		{"./plugins", ours + `host|` + engines + `|` + interfaces},
		{"./host/...", ours + `plugins`},
	} {
		output, err := exec.Command("go", "list", "-deps", rule.packages).Output()
		if err != nil {
			t.Fatal(err)
		}
		forbidden := regexp.MustCompile(rule.forbidden)
		for imported := range strings.FieldsSeq(string(output)) {
			if forbidden.MatchString(imported) {
				t.Errorf("%s depends on %s", rule.packages, imported)
			}
		}
	}
}
