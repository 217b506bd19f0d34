package sdktest_test

import (
	"testing"

	"github.com/lurie-toolbox/lurie/plugins/sag"
	"github.com/lurie-toolbox/lurie/plugins/saga"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/sdktest"
)

func TestSeveralPluginsInASubtest(t *testing.T) {
	t.Run("with (odd) characters", func(t *testing.T) {
		sdktest.Run(t, saga.Plugin)
		sdktest.Run(t, sag.Plugin, sdk.Args("n=1e9")...)
	})
}
