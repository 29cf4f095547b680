package ui

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/durations"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/stage/step"
	"tfstage/state"
)

var (
	balancer = addr.Addr{Name: "aws_lb.main"}
	bucket   = addr.Addr{Name: "aws_s3_bucket.logs"}
	records  = addr.Addr{Name: "aws_route53_record.app", Key: addr.AnyKey}
	blocker  = record.Blocker{Address: "aws_route53_record.app", Argument: "for_each", Place: record.Place{File: "dns.tf", Line: 4}}

	firstStage = record.Stage{
		Number: 1, Early: true, Expected: 2, Blockers: []record.Blocker{blocker},
		Targets:  []record.Target{{Addr: bucket, Reason: record.Optional}, {Addr: balancer, Reason: record.Needed}},
		Changes:  []record.Change{{Addr: balancer, Action: "replace"}},
		Warnings: []record.Warning{{Kind: record.EarlyDestroy, Addr: balancer, Action: "replace"}},
	}
	preview = record.Preview{Stages: []record.Stage{firstStage}, LastStage: 2, Needs: record.Needs{AllowEarlyDestroy: true}, Changes: []record.PreviewChange{
		{Addr: balancer, Action: "replace", Stage: 1, Certainty: record.ByEngine, Attributes: []string{"name"}},
		{Addr: bucket, Action: "update", Stage: 2, Certainty: record.ByEngine},
		{Addr: records, Action: "create", Stage: 2, Certainty: record.Foreseen},
	}}
	prerequisite = record.Prerequisite{
		Addr: balancer, Attribute: "dns_name", Place: record.Place{File: "lb.tf", Line: 1}, Stage: 1,
		Path:   []record.Hop{{Name: "local.names", Kind: record.ComputedKey, Place: record.Place{File: "dns.tf", Line: 2}}},
		Advice: record.Advice{Edit: record.Edit{Place: record.Place{File: "dns.tf", Line: 2}, Text: "old", NewText: "new"}},
	}
)

// inOrder fails unless text has each phrase after the one before.
func inOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", phrase, text)
		}
	}
}

func (p page) String() string {
	return strings.Join(list.Map(p, func(s span) string { return s.printable(false, 0) }), "")
}

func TestEachFormatOfAnExplanation(t *testing.T) {
	e := record.Explanation{Preview: preview, Blockers: []record.Blocker{blocker}}
	e.Blockers[0].Prerequisites = []record.Prerequisite{prerequisite}
	for format, want := range map[Format][]string{
		AsText:    {"waits for aws_lb.main.dns_name", "<- local.names (dns.tf:2)", "Why: The keys at dns.tf:2", "- old\n    + new", "Stages expected: 2", "Warning: stage 1 deletes"},
		AsJSON:    {`"blocked": true`, `"sources"`, `"attribute": "dns_name"`, `"spread"`, `"kind": "computed_key"`, `"cautions"`},
		AsMermaid: {"flowchart LR", "n0 ==> n1", "n0 -.-> n3", "Lasting fix at dns.tf#58;2"},
		AsTest:    {`run "stage_1"`, "      aws_lb.main,\n"},
	} {
		t.Run(string(format), func(t *testing.T) {
			var text strings.Builder
			if err := WriteExplanation(&text, e, format); err != nil {
				t.Fatal(err)
			}
			inOrder(t, text.String(), want...)
		})
	}
}

func TestTheFixFitsTheAdvice(t *testing.T) {
	for want, advice := range map[string]record.Advice{
		"Then use each.value": {UsesKey: true},
		"add a moved block":   {HasObjects: true},
		"Leave out sort()":    {Rewrite: record.DropFunction, Functions: []string{"sort"}},
		"The keys are lost inside module.dns, at dns.tf:2": {Downloaded: "module.dns"},
		"try the module's input zones":                     {ByInput: true, OtherInputs: []record.Input{{Name: "zones"}}},
		"data.aws_lb.app would be read before":             {ByInput: true, Reader: "data.aws_lb.app"},
	} {
		w := wait{Prerequisite: prerequisite, argument: "for_each"}
		w.Advice = advice
		inOrder(t, w.fix(), want)
	}
}

func TestTheEndingSaysHowToGoOn(t *testing.T) {
	partly := []step.Step{{Stage: record.Stage{Number: 1}, Applied: &runner.Applied{Failed: true, Counts: plan.Counts{Add: 1}, Begun: map[addr.Addr]bool{bucket: true}}}}
	updating := slices.Clone(partly)
	updating[0].Changes = []record.Change{{Addr: bucket, Action: plan.Update}}
	applying := Invocation{Command: "apply", Applies: true, Resume: "tfstage apply"}
	for name, tc := range map[string]struct {
		result stage.Result
		how    Invocation
		want   []string
	}{
		"destroyed":  {result: stage.Result{Outcome: stop.Converged}, how: Invocation{Applies: true, Destroy: true}, want: []string{"Destroy complete! Resources: 0 destroyed."}},
		"incomplete": {result: stage.Result{Outcome: stop.Incomplete}, how: applying, want: []string{"More stages remain", "run:\n  tfstage apply\n"}},
		"failed": {result: stage.Result{Stages: partly, Pending: []addr.Addr{balancer}, Stop: &stop.Error{Message: "no", Diagnostics: []diag.Diagnostic{{Summary: "Denied"}}}}, how: applying,
			want: []string{"Error: Denied", "tfstage: no", "Stage 1, in part: 1 added", "tainted: aws_s3_bucket.logs", "still pending", "aws_lb.main", "To go on"}},
		"update failed": {result: stage.Result{Stages: updating, Stop: &stop.Error{Message: "no"}}, how: applying,
			want: []string{"not finished: aws_s3_bucket.logs"}},
		"saved": {result: stage.Result{Outcome: stop.Incomplete, Stages: partly}, how: Invocation{Command: "plan", Out: "p", ApplyOut: "tfstage apply p", ApplyAll: "tfstage apply -continue p"},
			want: []string{"This plan is partial", "tfstage apply p", "tfstage apply -continue p"}},
	} {
		t.Run(name, func(t *testing.T) { inOrder(t, endingPage(&tc.result, tc.how).String(), tc.want...) })
	}
}

func TestTheStreamOpensWithTheEnginesEvent(t *testing.T) {
	var out strings.Builder
	s := &Stream{Console: &Console{Streams: Streams{Out: &out, Err: io.Discard}}}
	first := step.Step{Stage: record.Stage{Number: 1}, Plan: &runner.Plan{Rendering: `{"type":"change_summary"}` + "\n"}, Applied: &runner.Applied{}}
	for _, event := range []stage.Event{
		stage.Warning{Text: "early"}, stage.Output{Line: printed.Line{Text: "noise\n", Stderr: true}}, stage.Output{Line: printed.Line{Text: `{"type":"version"}` + "\n"}},
		stage.Expected{Preview: &step.Preview{Preview: preview}}, stage.Proposed{Step: first}, stage.Applied{Step: first},
	} {
		s.Event(event)
	}
	s.Finish(&stage.Result{Outcome: stop.Converged, Stages: []step.Step{first}}, Invocation{Applies: true})
	var types []string
	for line := range strings.Lines(out.String()) {
		var event struct{ Type string }
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		types = append(types, event.Type)
	}
	want := strings.Fields("version diagnostic tfstage_preview tfstage_stage_planned change_summary tfstage_stage_applied tfstage_result change_summary")
	if diff := cmp.Diff(want, types); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	inOrder(t, out.String(), "Plan: 2 to add, 1 to change, 1 to destroy.")
}

func TestHistoryListsEachStage(t *testing.T) {
	run := state.Run{Command: "apply", Outcome: "failed", Errors: []state.Problem{{Summary: "Denied"}}, Stages: []state.Stage{
		{Targets: []string{"aws_lb.main"}, Applied: []durations.Entry{{Addr: addr.Addr{Name: "aws_lb.main"}, Action: "create"}}}, {Omitted: 2},
	}}
	inOrder(t, runText(run), "apply  failed  2 stages", "Stage 1 (0.0s): aws_lb.main\n    create aws_lb.main", "everything else\n    2 more", "Error: Denied\n")
}

func TestProgressSaysWhatIsRunning(t *testing.T) {
	var out strings.Builder
	newProgress(&out, func() string { return "Planning... 0s" }, 80, 0).draw()
	inOrder(t, out.String(), "Planning... 0s")

	bar := newProgress(io.Discard, func() string { return "Stage 1:" }, 80, 2)
	for _, line := range []printed.Line{{Addr: bucket, Step: printed.Started}, {Addr: balancer, Step: printed.Started}, {Addr: bucket, Step: printed.Finished}} {
		bar.note(line)
	}
	inOrder(t, bar.description(3*time.Second), "Stage 1: 1/2 3s aws_lb.main")
}
