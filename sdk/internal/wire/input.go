package wire

import (
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk/internal/pb"
)

// Map returns convert applied to each of items, and nil for none.
func Map[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Text returns s as protobuf accepts it. File names and cells need not be UTF-8.
func Text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func encodeArray(a input.Array) *pb.Array {
	return &pb.Array{Shape: recast[int64](a.Shape), Data: a.Data}
}

func decodeArray(a *pb.Array) input.Array {
	return input.Array{Shape: recast[int](a.GetShape()), Data: a.GetData()}
}

// EncodeArrays converts a file of arrays, which may be nil.
func EncodeArrays(a *input.Arrays) *pb.Arrays {
	if a == nil {
		return nil
	}
	return &pb.Arrays{File: Text(a.File), Entries: Map(a.Entries, func(e input.Entry) *pb.Arrays_Entry {
		return &pb.Arrays_Entry{Name: Text(e.Name), Array: encodeArray(e.Array), Text: Text(e.Text)}
	})}
}

// DecodeArrays undoes EncodeArrays.
func DecodeArrays(a *pb.Arrays) *input.Arrays {
	if a == nil {
		return nil
	}
	return &input.Arrays{File: a.File, Entries: Map(a.Entries, func(e *pb.Arrays_Entry) input.Entry {
		return input.Entry{Name: e.Name, Array: decodeArray(e.Array), Text: e.Text}
	})}
}

// EncodeTable converts a table, which may be nil.
func EncodeTable(t *input.Table) *pb.Table {
	if t == nil {
		return nil
	}
	return &pb.Table{File: Text(t.File), Lines: recast[int64](t.Lines), Columns: Map(t.Columns, func(c input.Column) *pb.Table_Column {
		return &pb.Table_Column{Name: Text(c.Name), Numbers: c.Numbers, Text: Map(c.Text, Text)}
	})}
}

// DecodeTable undoes EncodeTable.
func DecodeTable(t *pb.Table) *input.Table {
	if t == nil {
		return nil
	}
	return &input.Table{File: t.File, Lines: recast[int](t.Lines), Columns: Map(t.Columns, func(c *pb.Table_Column) input.Column {
		return input.Column{Name: c.Name, Numbers: c.Numbers, Text: c.Text}
	})}
}

// EncodeMDP converts an MDP, which may be nil.
func EncodeMDP(m *input.MDP) *pb.Mdp {
	if m == nil {
		return nil
	}
	return &pb.Mdp{
		File: Text(m.File), Gamma: m.Gamma, States: int64(m.States), Actions: int64(m.Actions),
		EdgeState:       Map(m.Edges, func(e input.Edge) int64 { return int64(e.State) }),
		EdgeAction:      Map(m.Edges, func(e input.Edge) int64 { return int64(e.Action) }),
		EdgeNext:        Map(m.Edges, func(e input.Edge) int64 { return int64(e.Next) }),
		EdgeProbability: Map(m.Edges, func(e input.Edge) float64 { return e.Probability }),
		EdgeReward:      Map(m.Edges, func(e input.Edge) float64 { return e.Reward }),
		Start:           m.Start, Terminal: m.Terminal, Features: encodeArray(m.Features),
		Policy: m.Policy, Behavior: m.Behavior, Theta0: m.Theta0, Aux0: m.Aux0,
	}
}

// DecodeMDP undoes EncodeMDP.
func DecodeMDP(m *pb.Mdp) *input.MDP {
	if m == nil {
		return nil
	}
	edges := make([]input.Edge, len(m.EdgeState))
	for i := range edges {
		edges[i] = input.Edge{
			State: int(m.EdgeState[i]), Action: int(m.EdgeAction[i]), Next: int(m.EdgeNext[i]),
			Probability: m.EdgeProbability[i], Reward: m.EdgeReward[i],
		}
	}
	return &input.MDP{
		File: m.File, Gamma: m.Gamma, States: int(m.States), Actions: int(m.Actions), Edges: edges,
		Start: m.Start, Terminal: m.Terminal, Features: decodeArray(m.Features),
		Policy: m.Policy, Behavior: m.Behavior, Theta0: m.Theta0, Aux0: m.Aux0,
	}
}
