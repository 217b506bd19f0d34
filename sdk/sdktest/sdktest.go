// Package sdktest runs the checks of "lurie plugin check" in a Go test:
//
//	func TestPlugin(t *testing.T) { sdktest.Run(t, Plugin) }
package sdktest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/check"
	"github.com/lurie-toolbox/lurie/sdk/client"
)

// servedKey holds the name of the plugin that a child of the test is to serve.
const servedKey = "LURIE_SDKTEST_PLUGIN"

// Run serves a plugin from a child process and checks all its methods. Each gets
// those of args that it declares; other required numbers and MDPs are made up.
//
// The child runs the calling test again up to this call, so the test must print
// nothing before it.
func Run(t *testing.T, plugin sdk.Plugin, args ...sdk.Arg) {
	t.Helper()
	if served, child := os.LookupEnv(servedKey); child {
		if served == plugin.Name {
			sdk.Serve(plugin)
			os.Exit(0)
		}
		return // a later call in this test serves the plugin that is wanted
	}
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	thisTest := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	options := client.Options{Name: plugin.Name, Command: []string{executable, "-test.run", thisTest}, Env: []string{servedKey + "=" + plugin.Name}}
	examples := func(params []sdk.Param) ([]sdk.Arg, error) { return sdk.Declared(params, args), nil }
	for _, finding := range check.Plugin(t.Context(), options, examples) {
		if finding.Err != nil {
			t.Errorf("%s: %s: %v", finding.Method, finding.Check, finding.Err)
		}
	}
}
