package dissipation_test

import (
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
	"github.com/lurie-toolbox/lurie/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

// describe reads a command line such as "gd m=1 L=10".
func describe(t testing.TB, line string) *firstorder.Method {
	t.Helper()
	words := strings.Fields(line)
	method, _ := plugins.Method(words[0])
	d, err := method.Describe(sdk.Args(words[1:]...)...)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return d.FirstOrder
}

func certify(t testing.TB, m *firstorder.Method, settings dissipation.Settings) *lmi.Theorem {
	t.Helper()
	theorem, err := dissipation.Certify(t.Context(), m, settings)
	if err != nil {
		t.Fatal(err)
	}
	return theorem
}

func slowestOf(t testing.TB, m *firstorder.Method) *slowest.Result {
	t.Helper()
	worst, err := slowest.Find(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	return worst
}

// BenchmarkCertify splits the engine's time into its parts.
func BenchmarkCertify(b *testing.B) {
	for _, line := range []string{
		"saga n=20 m=1 L=10", "saga n=1e9 m=1 L=1e6", "nesterov m=1 L=100", "nesterov m=1 L=1000", "sg m=1 L=10", "lsvrg m=1 L=100",
		"svrg m=1 L=10", "svrg m=1 L=10 option=1 alpha=1/400 epoch=1000", "katyusha m=1 L=100 epoch=20",
		"nesterov L=1 horizon=100", "nesterov L=1 horizon=1000",
	} {
		m := describe(b, line)
		settings := dissipation.Settings{Ceiling: slowestOf(b, m).Gap}
		theorem := certify(b, m, settings)
		if theorem == nil {
			b.Errorf("%s has no certificate", line)
			continue
		}
		for _, part := range []struct {
			name string
			run  func() (any, error)
		}{
			{"build", func() (any, error) { return lmi.Build(b.Context(), m, lmi.Shape{}) }},
			{"solve and check", func() (any, error) { return dissipation.Solve(b.Context(), theorem.System, settings) }},
			{"check", func() (any, error) { return theorem.System.Check(b.Context(), theorem.Certificate) }},
		} {
			b.Run(line+"/"+part.name, func(b *testing.B) {
				for b.Loop() {
					if _, err := part.run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
