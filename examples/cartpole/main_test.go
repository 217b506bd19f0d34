package main

import (
	"math"
	"path/filepath"
	"testing"
)

func TestLossFallsLinearly(t *testing.T) {
	runs, err := imitate(3, 6000)
	if err != nil {
		t.Fatal(err)
	}
	loss := summarise(runs, testLoss)
	early, late := math.Log(loss[60].mean/loss[80].mean), math.Log(loss[80].mean/loss[100].mean)
	if loss[100].high > 1e-4*loss[0].low || !(late > 0 && late < 1.2*early && early < 2*late) {
		t.Errorf("the test loss goes %v, %v, %v, %v", loss[0], loss[60], loss[80], loss[100])
	}
	if err := drawRuns(filepath.Join(t.TempDir(), "figure.svg"), runs); err != nil {
		t.Error(err)
	}
}
