package input

// An MDP is a finite Markov decision process, with what a learner on it needs.
// Its distributions sum to 1 and its indices are in range.
type MDP struct {
	File            string // as the user named it, for messages
	Gamma           float64
	States, Actions int
	Edges           []Edge    // ordered by state, then action, none out of a terminal state; a repeated (State, Action, Next) is a random reward
	Start           []float64 // [S], zero on terminal states
	Terminal        []bool    // [S]
	Features        Array     // [S][d] or [S][A][d]; absent if the file has none
	Policy          []float64 // [S][A]
	Behavior        []float64 // [S][A]
	Theta0, Aux0    []float64 // nil if the file has none
}

// An Edge is one outcome of taking Action in State.
type Edge struct {
	State, Action, Next int
	Probability, Reward float64
}
