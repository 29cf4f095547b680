//go:build unix

package e2e

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(env.WorkDir)...)
			return nil
		},
		Condition: condition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "holds": holds, "review": review, "checkout": checkout,
		},
	})
}

// condition knows [tofu], [has:PROGRAM] and [from:TERRAFORM_VERSION], which every OpenTofu meets.
func condition(name string) (bool, error) {
	switch kind, argument, _ := strings.Cut(name, ":"); kind {
	case "tofu":
		return engineVersion.Tofu, nil
	case "has":
		return available(argument)
	case "from":
		return engineVersion.Tofu || engineVersion.Number.GreaterThanOrEqual(version.Must(version.NewVersion(argument))), nil
	}
	return false, errors.New("no such condition")
}

// exits CODE PROGRAM ARGS... A script that expects sources by reference sets MAY_FALL_BACK.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	ts.Check(silentFault(ts.ReadFile("stdout")+ts.ReadFile("stderr"), ts.Getenv("MAY_FALL_BACK") != ""))
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// checkout NAME enters a fresh copy of the folder "repo". All copies share $WORK/state, and nothing else.
func checkout(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	dir := filepath.Join(work, args[0])
	ts.Check(os.CopyFS(dir, os.DirFS(filepath.Join(work, "repo"))))
	const backend = `{"terraform": {"backend": {"local": {"path": "../state"}}}}`
	ts.Check(os.WriteFile(filepath.Join(dir, "backend.tf.json"), []byte(backend), 0o644))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec(ts.Getenv("TFSTAGE_ENGINE"), "init"))
}

// review PLAN prints the review inside a local plan, which is compressed there. "! review PLAN" checks that it has none.
// It leaves out what "show" prints, the one part that has values as the plan itself does.
func review(ts *testscript.TestScript, wantNone bool, args []string) {
	archive, err := zip.OpenReader(ts.MkAbs(args[0]))
	ts.Check(err)
	defer archive.Close()
	text, err := fs.ReadFile(archive, "tfstage-review.json")
	switch {
	case wantNone && errors.Is(err, fs.ErrNotExist):
		return
	case wantNone && err == nil:
		ts.Fatalf("%s has a review", args[0])
	}
	ts.Check(err)
	var fields map[string]json.RawMessage
	ts.Check(json.Unmarshal(text, &fields))
	delete(fields, "shown")
	ts.Check(json.NewEncoder(ts.Stdout()).Encode(fields))
}

// holds NAME... checks the state's instances, named without "terraform_data.".
func holds(ts *testscript.TestScript, _ bool, want []string) {
	_ = ts.Exec(ts.Getenv("TFSTAGE_ENGINE"), "state", "list") // it fails if there is no state
	got := strings.Fields(strings.ReplaceAll(ts.ReadFile("stdout"), "terraform_data.", ""))
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		ts.Fatalf("the state holds %q, want %q", got, want)
	}
}
