package runner_test

import (
	"testing"

	"tfstage/graph"
	"tfstage/runner"
)

// These were declared in runner, and apidiff does not look into an alias.
func TestTheTypesThatMovedKeepTheirMembers(t *testing.T) {
	var flags interface {
		AfterApply() runner.Flags
		Bool(string, bool) bool
		Malformed() string
		Only(...string) runner.Flags
		String() string
		Value(string) string
		Without(...string) runner.Flags
		Words() []string
	} = runner.Flags{{Name: "lock", Value: "false", Words: []string{"-lock=false"}}}
	verb := "replace"
	line := runner.Line{Text: "", Stderr: false, Notice: false, Step: runner.Finished, Addr: graph.Addr{}, Verb: verb}
	counts := runner.Counts{Add: 1, Change: 0, Import: 0, Remove: 0, Forget: 0, Invoke: 0}.Plus(runner.Counts{}).With(line.Verb)
	if flags.Bool("lock", true) || counts != (runner.Counts{Add: 2, Remove: 1}) {
		t.Errorf("the flags are %s, and the counts %+v", flags, counts)
	}
}
