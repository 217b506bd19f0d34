package svrg

import (
	"testing"

	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/sdktest"
)

func TestPlugin(t *testing.T) { sdktest.Run(t, Plugin, sdk.Args("m=1", "L=10")...) }
