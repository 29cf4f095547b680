package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/stage/step"
)

func TestEveryRunHasTheSameLayout(t *testing.T) {
	whole := &step.Preview{Preview: preview}
	early := step.Step{Stage: firstStage, Plan: &runner.Plan{HasChanges: true}, Preview: whole}
	only := step.Step{Stage: record.Stage{Number: 1, Changes: firstStage.Changes}, Plan: early.Plan}
	saved := early.After(&runner.Applied{Done: map[addr.Addr]plan.Action{balancer: plan.Delete}, Failed: true})
	saved.Preview = &step.Preview{Preview: record.Preview{LastStage: 2, Changes: preview.Changes}}
	planning, refusal := Invocation{Command: "plan"}, stop.Refusef("no")
	for name, tc := range map[string]struct {
		result stage.Result
		how    Invocation
		want   []string
	}{
		"blocked": {result: stage.Result{Stages: []step.Step{early}, Preview: whole}, how: planning, want: []string{
			"plan: 2 stages expected", "needs -allow-early-destroy", "**Plan: 2 to add, 1 to change, 1 to destroy.**",
			"| 2 | 1+ | 1 | 0 | Everything else |", "### Deletions", "Stage 1: replace", "### Warnings",
			"### Other changes", "Stage 2: update", "1 creation",
		}},
		"refused": {
			result: stage.Result{Outcome: stop.Refused, Stop: refusal, Stages: []step.Step{early}, Preview: whole},
			how:    Invocation{Command: "plan", Details: &Details{CheckOutput: "FAIL\r````"}},
			want: []string{
				"plan: refused", "**Stopped:** no.", "`````text\nFAIL\\u000d````\n`````\n",
				"**Plan: 2 to add", "Stage 2: update",
			},
		},
		"not blocked": {result: stage.Result{Stages: []step.Step{only}}, how: planning, want: []string{
			"plan: 1 stage", "**Plan: 1 to add, 0 to change, 1 to destroy.**", "| 1 | 1 | 0 | 1 |",
			"### Deletions", "- replace",
		}},
		"empty": {
			result: stage.Result{Stages: []step.Step{{Stage: record.Stage{Number: 1}, Plan: &runner.Plan{}}}},
			how:    planning,
			want:   []string{"plan: no changes", "**Plan: 0 to add", "| 1 | 0 | 0 | 0 |"},
		},
		"failed before any plan": {
			result: stage.Result{Outcome: stop.Failed, Stop: refusal}, how: planning,
			want: []string{"plan: failed", "**Stopped:** no."},
		},
		"left to the engine": {
			result: stage.Result{Outcome: stop.Converged}, how: Invocation{Command: "plan", Remote: true},
			want: []string{"plan: converged", "only in its own output"},
		},
		"a saved stage that failed": {
			result: stage.Result{Outcome: stop.Failed, Stop: refusal, Stages: []step.Step{saved}},
			how:    Invocation{Command: "apply", Applies: true},
			want: []string{
				"apply: failed", "Deleted, and not created again", "**Plan: 2 to add, 1 to change, 1 to destroy.**",
				"| 1 | partly applied | 0 | 0 | 1 |", "| 2 | not started | 1+ | 1 | 0 |",
				"(not applied)", "Stage 2: update",
			},
		},
	} {
		t.Run(name, func(t *testing.T) { inOrder(t, summaryOf(&tc.result, tc.how), tc.want...) })
	}
}

func TestCreationsAreCutBeforeUpdatesBeforeDeletions(t *testing.T) {
	for name, tc := range map[string]struct {
		each, lines int
		line        string
		want        string
	}{
		"all fits":  {each: 10, lines: 1, want: "30 diffs"},
		"creations": {each: 100, lines: 7, want: "It leaves out the diffs of "},
		"updates":   {each: 100, lines: 20, want: "other changes, and 100 creations, and the diffs of 100 creations."},
		"deletions": {each: 3000, lines: 1, want: "the diffs of 3000 deletions, and 3000 other changes"},
		"long":      {each: 1, lines: 50_000, want: "only the start of 3 long diffs"},
		"backticks": {each: 1, lines: 1, line: strings.Repeat("`", 50_000), want: "is cut to fit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := step.Step{Stage: record.Stage{Number: 1}}
			var rendering strings.Builder
			for _, action := range []plan.Action{plan.Create, plan.Update, plan.Delete} {
				for i := range tc.each {
					a := addr.Addr{Name: fmt.Sprintf("a.%s%d", action, i)}
					s.Changes = append(s.Changes, record.Change{Addr: a, Action: action})
					body := strings.Repeat("      + name = 12345"+tc.line+"\n", tc.lines)
					fmt.Fprintf(&rendering, "  # %s will\n%s", a, body)
				}
			}
			s.Plan = &runner.Plan{HasChanges: true, Rendering: rendering.String()}
			text := summaryOf(&stage.Result{Stages: []step.Step{s}}, Invocation{Command: "plan", Details: &Details{}})
			if len(text) >= summaryLimit || !strings.Contains(text, tc.want) {
				t.Errorf("%d bytes, or no %q in:\n%.800s", len(text), tc.want, text)
			}
		})
	}
}

func TestMarkersMoveToTheFirstColumnButTextDoesNot(t *testing.T) {
	const diff = `-/+ resource "a" "b" {
      ~ input = <<-EOT # forces replacement
            - kept
            EOT
              - kept too
          - - gone
        EOT
      + list  = [
              + "deep",
+/- resource "a" "c" {
`
	const want = `-/+ resource "a" "b" {
!       input = <<-EOT # forces replacement
            - kept
            EOT
              - kept too
-           - gone
        EOT
+       list  = [
+               "deep",
! +/- resource "a" "c" {
`
	if diff := cmp.Diff(want, withMarkersFirst(diff)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestADeletionThatIsPutOffHasItsDiffInItsOwnStage(t *testing.T) {
	whole := &step.Preview{Preview: preview}
	const rendering = "  # aws_lb.main must be replaced\n  # terraform_data.tfstage_keep_1 will be created\n" +
		"  # aws_s3_bucket.logs will be destroyed\n"
	early := step.Step{Stage: firstStage, Plan: &runner.Plan{HasChanges: true, Rendering: rendering}, Preview: whole}
	result := &stage.Result{Stages: []step.Step{early}, Preview: whole}
	inOrder(t, summaryOf(result, Invocation{Command: "plan", Details: &Details{}}),
		"Stage 1: 1 diff<", "# aws_lb.main", "Stage 2: 1 diff<", "# aws_s3_bucket.logs")
}
