//go:build unix

package runner

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"tfstage/internal/model/plan"
)

// echoEngine saves a plan that names its -chdir and a variable, and shows it.
const echoEngine = `#!/bin/sh
for word; do last=$word; case $word in -var-file=*) late=$(tr -dc 0-9 <"${word#*=}") ;; esac; done
case "$1 $2" in
version*) echo '{"terraform_version":"1.15.5","terraform_outdated":false}' ;;
*plan) printf '{"format_version":"1.2","variables":{"seen":{"value":"%s %s"}}}' "$1" "$late" >"${last#-out=}"; echo "No changes." ;;
*show) cat "$last" ;;
esac
`

func TestACallerPlansAnotherFolderBesideItsEngine(t *testing.T) {
	own, other := t.TempDir(), t.TempDir()
	path := filepath.Join(own, "engine")
	if err := os.WriteFile(path, []byte(echoEngine), 0o700); err != nil {
		t.Fatal(err)
	}
	e, err := New(Config{Path: path, Chdir: own})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	expect := func(c caller, p *Plan, err error, want string) {
		var values *plan.Plan
		if err == nil {
			values, err = c.decode(t.Context(), p)
		}
		if err != nil {
			t.Errorf("%s: %v", want, err)
		} else if got := string(values.Variables["seen"]); got != strconv.Quote(want) {
			t.Errorf("the engine saw %s, want %q", got, want)
		}
	}
	beside := e.caller()
	beside.user.Folder = other
	var group sync.WaitGroup
	group.Go(func() {
		p, _, err := beside.plan(t.Context(), PlanRequest{}, new(sync.Once), func(Line) {})
		expect(beside, p, err, "-chdir="+other+" ")
	})
	e.SetVariable("late", "1")
	e.Agree(plan.Mode{Destroy: true})
	p, err := e.Plan(t.Context(), PlanRequest{}, func(Line) {})
	expect(e.caller(), p, err, "-chdir="+own+" 1")
	group.Wait()
}
