package host_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/lurie-toolbox/lurie/host"
	"github.com/lurie-toolbox/lurie/plugins/saga"
)

// TestMain lets the test's own executable be started again to serve a plugin.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == saga.Plugin.Name {
		os.Exit(host.Main(saga.Plugin))
	}
	m.Run()
}

// A program of your own is lurie, with the plugins of your choice built in. Here it refuses m > L.
func ExampleMain() {
	os.Args = []string{"lurie", "describe", "saga", "n=20", "m=10", "L=1"}
	fmt.Println("exit status", host.Main(saga.Plugin))
	// Output: exit status 2
}
