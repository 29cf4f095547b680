package cli

import (
	"strings"
	"testing"

	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/stage/step"
)

func TestExitCodes(t *testing.T) {
	converged, incomplete := stage.Result{Outcome: stop.Converged}, stage.Result{Outcome: stop.Incomplete}
	changes := stage.Result{Outcome: stop.Incomplete, Stages: []step.Step{{Plan: &runner.Plan{HasChanges: true}}}}
	for line, tc := range map[string]struct {
		result stage.Result
		want   int
	}{
		"apply":                            {result: converged, want: 0},
		"destroy":                          {result: stage.Result{Outcome: stop.Declined, Stop: &stop.Error{}}, want: 1},
		"apply p":                          {result: incomplete, want: 3},
		"plan":                             {result: changes, want: 0},
		"plan -out=p":                      {result: changes, want: 0},
		"plan -detailed-exitcode":          {result: changes, want: 2},
		"plan -destroy -detailed-exitcode": {result: converged, want: 0},
		"explain":                          {result: incomplete, want: 0},
		"explain -fail-if-blocked":         {result: incomplete, want: 3},
	} {
		t.Run(line, func(t *testing.T) { same(t, tc.want, exitCode(parsed(t, line, nil), &tc.result)) })
	}
}

func TestTheCommandToGoOnWith(t *testing.T) {
	applied := []step.Step{{Applied: &runner.Applied{}}}
	for line, tc := range map[string]struct {
		result stage.Result
		want   string
	}{
		"-chdir=net -engine=tofu apply -var a=1": {want: "tfstage -chdir=net apply -engine=tofu -var 'a=<value>'"},
		"apply -replace=aws_vpc.done":            {result: stage.Result{Pending: addrs(t, "aws_lb.b"), Replace: addrs(t, "aws_lb.b aws_eip.a")}, want: "tfstage apply -replace=aws_eip.a -replace=aws_lb.b"},
		"destroy":                                {result: stage.Result{Pending: addrs(t, "aws_lb.b")}, want: "tfstage destroy"},
		"apply":                                  {result: stage.Result{Pending: addrs(t, "aws_lb.b")}, want: "tfstage apply"},
		"apply -lock=false":                      {result: stage.Result{Pending: addrs(t, "aws_lb.b"), Unstored: true}, want: "tfstage apply -lock=false -replace=aws_lb.b"},
		"apply -continue p":                      {result: stage.Result{Stages: applied, Retryable: true}, want: "tfstage apply -continue p"},
		"apply -state-out=new":                   {result: stage.Result{Stages: applied}, want: "tfstage apply -state=new"},
		"apply -continue -lock=false -verbose p": {result: stage.Result{Stages: applied, Typed: []string{"-out=old", "-lock=false"}}, want: "tfstage plan -lock=false -verbose -out=p"},
	} {
		t.Run(line, func(t *testing.T) {
			same(t, tc.want, parsed(t, line, environment{"TF_CLI_ARGS": "-parallelism=2"}).resume(&tc.result))
		})
	}
}

func TestRemoteAdviceNamesTheFirstStage(t *testing.T) {
	blocked := &step.Preview{Preview: record.Preview{Stages: []record.Stage{{Targets: []record.Target{{Addr: addrs(t, "aws_vpc.a")[0]}}}}}}
	for line, want := range map[string]string{
		"apply -target=module.b -lock=false": "  tfstage apply -lock=false -target=aws_vpc.a\n",
		"plan -json -out=p":                  "TF_CLI_ARGS_plan:\n  -target=aws_vpc.a\n",
		"destroy":                            "with -refresh=false.\n",
	} {
		if got := remoteAdvice(parsed(t, line, nil), blocked); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want it to end in %q", line, got, want)
		}
	}
}
