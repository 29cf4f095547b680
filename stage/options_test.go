package stage_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/state"
)

// failingEngine tells its version, and fails at all else.
const failingEngine = `#!/bin/sh
[ "$1" = version ] || exit 1
echo '{"terraform_version": "1.15.5", "terraform_outdated": false}'
`

func TestOptionsAndTheEnginesFlagsAddUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the engine is a shell script")
	}
	for name, tc := range map[string]struct {
		flags, want string
		options     stage.Options
	}{
		"options": {
			flags: "-destroy=false -target=a.b", want: "-destroy=true -refresh=false -target=a.b -target=c.d",
			options: stage.Options{Destroy: true, NoRefresh: true, Targets: []addr.Addr{{Name: "c.d"}}},
		},
		"flags alone": {flags: "-destroy", want: "-destroy"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, traced := t.TempDir(), []string{}
			if err := os.WriteFile(filepath.Join(dir, "engine"), []byte(failingEngine), 0o700); err != nil {
				t.Fatal(err)
			}
			engine, err := runner.New(runner.Config{
				Path: filepath.Join(dir, "engine"), Chdir: dir, Flags: runner.ParseFlags(strings.Fields(tc.flags), nil),
				Trace: func(command string) { traced = append(traced, strings.Fields(command)...) },
			})
			if err != nil {
				t.Fatal(err)
			}
			defer engine.Close()
			tc.options.Engine = engine
			if result := stage.Apply(t.Context(), tc.options); result.Outcome != stage.Failed {
				t.Errorf("after a failed plan the outcome is %s", result.Outcome)
			}
			for _, flag := range strings.Fields(tc.want) {
				if !slices.Contains(traced, flag) {
					t.Errorf("the plan %v lacks %s", traced, flag)
				}
			}
			journal, err := state.Open(runner.DataDir(dir), "default", "").History()
			if err != nil || len(journal.Runs) != 1 || journal.Runs[0].Command != "destroy" {
				t.Errorf("the journal has %v (%v), and not one destroy", journal.Runs, err)
			}
		})
	}
}
