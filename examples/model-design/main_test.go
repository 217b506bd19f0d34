package main

import (
	"math"
	"path/filepath"
	"testing"
)

func TestColderModelsAreSparser(t *testing.T) {
	var models []model
	for _, temperature := range []string{"1", "0.01"} {
		m, err := design(temperature)
		if err != nil || math.Abs(m.earns-113.0/110) > 1e-7 {
			t.Fatalf("at temperature %s: return %v, error %v", temperature, m.earns, err)
		}
		models = append(models, m)
	}
	if models[0].sparsity >= models[1].sparsity {
		t.Errorf("sparsity goes from %v to %v", models[0].sparsity, models[1].sparsity)
	}
	if err := drawModels(filepath.Join(t.TempDir(), "figure.svg"), models); err != nil {
		t.Error(err)
	}
}
