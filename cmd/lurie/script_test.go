package main

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lurie": main, "serve-plugin": servePlugin, "serve-renamed": serveRenamed, "serve-claims": serveClaims, "serve-recorded": serveRecorded})
}

// TestScripts runs the scripts in testdata/script against the real command and real plugin processes.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("LURIE_HOME", env.WorkDir+"/.lurie")
			return nil
		},
		Condition: condition,
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field},
	})
}

// condition knows [race], which holds under the race detector.
func condition(name string) (bool, error) {
	if name != "race" {
		return false, fmt.Errorf("unknown condition %s", name)
	}
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}), nil
}

// exits STATUS COMMAND ARGS... runs a command that must end with that status, and with no stack trace.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("printed a stack trace")
	}
}

// field checks the JSON on standard output at a dotted path:
//
//	field PATH is JSON | field PATH between LOW HIGH | field PATH near VALUE RELATIVE
func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				value, found = parent[i], true
			}
		}
		if !found {
			ts.Fatalf("there is no %s", args[0])
		}
	}
	text, err := json.Marshal(value, json.Deterministic(true))
	ts.Check(err)
	if !holds(ts, string(text), args[1], args[2:]) {
		ts.Fatalf("%s = %s, want %s", args[0], text, strings.Join(args[1:], " "))
	}
}

func holds(ts *testscript.TestScript, got, test string, operands []string) bool {
	if test == "is" {
		return got == operands[0] || got == strconv.Quote(operands[0])
	}
	var x [3]float64
	for i, text := range []string{got, operands[0], operands[1]} {
		var err error
		x[i], err = strconv.ParseFloat(text, 64)
		ts.Check(err)
	}
	return test == "between" && x[1] <= x[0] && x[0] <= x[2] || test == "near" && math.Abs(x[0]-x[1]) <= x[2]*math.Abs(x[1])
}
