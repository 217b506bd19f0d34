package sep

import (
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
)

// countChoices returns N(s, a).
func countChoices(data *input.Table, actionColumn string, states, actions int) ([]float64, error) {
	pairs, err := choices(data, actionColumn, states, actions)
	counts := make([]float64, states*actions)
	for _, pair := range pairs {
		counts[pair]++
	}
	return counts, err
}

// choices returns state·actions + action for each row.
func choices(data *input.Table, actionColumn string, states, actions int) ([]int, error) {
	pairs, err := data.Indices("state", states)
	if err != nil {
		return nil, err
	}
	chosen, err := data.Indices(actionColumn, actions)
	if err != nil {
		return nil, err
	}
	for row, action := range chosen {
		pairs[row] = pairs[row]*actions + action
	}
	return pairs, inverse.CheckRows(data)
}

// checkOffered refuses a choice that no policy could make.
func checkOffered(mdp *input.MDP, demos *input.Table) error {
	pairs, err := choices(demos, "action", mdp.States, mdp.Actions)
	offered := inverse.Offered(mdp)
	for row, pair := range pairs {
		if offered[pair] == 0 {
			return demos.Errorf(row, "action", "state %d does not offer action %d: %s has no edges for it", pair/mdp.Actions, pair%mdp.Actions, mdp.File)
		}
	}
	return err
}
