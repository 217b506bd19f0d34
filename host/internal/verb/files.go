package verb

import (
	"slices"
	"sync"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/mdp"
	"github.com/lurie-toolbox/lurie/host/internal/read"
	"github.com/lurie-toolbox/lurie/sdk"
)

// Files remembers what a command has read, so that each file is read once. The zero value is ready.
type Files struct{ readers sync.Map }

type fileKey[T any] struct{ name string }

// Once returns what load(name) gave the first time that files was asked for this
// name and type. An error is put down to the user's input.
func Once[T any](files *Files, name string, load func(name string) (T, error)) (T, error) {
	reader, _ := files.readers.LoadOrStore(fileKey[T]{name}, sync.OnceValues(func() (T, error) { return load(name) }))
	value, err := reader.(func() (T, error))()
	return value, fault.Input(err)
}

// Load returns args with the contents of the files that they name, as params declares them.
func (f *Files) Load(params []sdk.Param, args []sdk.Arg) (_ []sdk.Arg, err error) {
	args = slices.Clone(args)
	for i := range args {
		arg := &args[i]
		switch p, _ := sdk.FindParam(params, arg.Name); {
		case arg.Text == "": // sdk.Resolve says what is missing
		case p.Type == sdk.MDPFile:
			arg.MDP, err = Once(f, arg.Text, mdp.Read)
		case p.Type == sdk.TableFile:
			arg.Table, err = Once(f, arg.Text, read.Table)
		case p.Type == sdk.ArraysFile:
			arg.Arrays, err = Once(f, arg.Text, read.Arrays)
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}
