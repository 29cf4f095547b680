package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/step"
)

func diffOf(name, action string, lines ...string) string {
	kind, label, _ := strings.Cut(name, ".")
	return fmt.Sprintf("  # %s will be %s\n  + resource %q %q {\n      %s\n    }\n\n", name, action, kind, withoutKeys(label), strings.Join(lines, "\n      "))
}

const legend = "Terraform used the selected providers.\n\nTerraform will perform the following actions:\n\n"

func TestDiffsComeInStageOrderAndOnce(t *testing.T) {
	early, late := diffOf("aws_lb.main", "replaced", `~ name = "a" -> "b"`), diffOf("aws_s3_bucket.logs", "updated", `~ acl = "c" -> "d"`)
	var s shown
	first := s.allStages(stageView{Stage: firstStage, rendering: legend + early}, &step.Preview{Preview: preview, Rendering: legend + late + early}).String()
	inOrder(t, first, "used the selected providers", "Stage 1 of 2", "# aws_lb.main will", "Stage 2 of 2 (expected)", "# aws_s3_bucket.logs will", "+ aws_route53_record.app[*]")

	last, repeats := s.nextStage(stageView{Stage: record.Stage{Number: 2}, rendering: legend + late + diffOf(`aws_route53_record.app["x"]`, "created", "+ ttl = 60")}, false)
	all := first + last.String()
	for _, once := range []string{"used the selected providers", `"a" -> "b"`, `"c" -> "d"`, "ttl = 60"} {
		if strings.Count(all, once) != 1 || repeats != 1 {
			t.Errorf("want %q once and 1 repeat, got %d repeats in:\n%s", once, repeats, all)
		}
	}
}

func TestADiffIsPrintedWholeUnlessItWasTheLastOneShown(t *testing.T) {
	unknown := diffOf("aws_lb.main", "created", "+ id = (known after apply)", `+ name = "a"`)
	known := diffOf("aws_lb.main", "created", `+ id = "7"`, `+ name = "a"`)
	var s shown
	for i, tc := range []struct{ diff, want string }{{unknown, unknown}, {unknown, ""}, {known, known}, {unknown, unknown}} {
		got, _ := s.diffs(printed.Split(tc.diff).Sections)
		if diff := cmp.Diff(strings.TrimSpace(tc.want), strings.TrimSpace(got)); diff != "" {
			t.Errorf("plan %d (-want +got):\n%s", i+1, diff)
		}
	}
}

// crowded returns a first stage of many creations and one replacement, which many resources use.
func crowded() closing {
	s := firstStage
	s.Changes, s.Warnings = nil, []record.Warning{{Kind: record.EarlyDestroy, Addr: balancer, Action: "replace"}}
	for i := range 60 {
		s.Changes = append(s.Changes, record.Change{Addr: addr.Addr{Name: fmt.Sprint("aws_subnet.n", i)}, Action: "create"})
		s.Warnings[0].Dependents = append(s.Warnings[0].Dependents, addr.Addr{Name: "aws_lb_listener.all", Key: addr.Index(i)})
	}
	s.Changes = append(s.Changes, record.Change{Addr: balancer, Action: "replace"})
	p := preview
	p.Stages, p.Needs.MaxStages = []record.Stage{s}, 2
	return closing{stageView: viewOf(step.Step{Stage: s, Plan: &runner.Plan{}}), preview: &p, withPreview: true}
}

func TestTheLastScreenHoldsWhatIsApproved(t *testing.T) {
	c := crowded()
	for _, width := range []int{0, 80, 120} {
		screen := fitted(c.blocks(aQuestion, previewWarnings(c.Stage, *c.preview), width), screenRows, width)
		if rows := screen.rows(width); rows > screenRows {
			t.Errorf("at %d columns the screen has %d rows:\n%s", width, rows, screen)
		}
		inOrder(t, screen.String(), "Why it is separate", "dns.tf:4", "Plan: 2 to add", "may grow", "Warning: stage 1 deletes", "aws_lb_listener.all[*] (60 instances)",
			"Stage 1 of 2 expected: 61 to add", "  replace aws_lb.main\n  create aws_subnet.n0", "more changes, among the diffs above")
	}
}

func TestLaterDeletionsDoNotCrowdOutWhatAnAnswerChanges(t *testing.T) {
	c := crowded()
	for i := range 40 {
		c.Warnings = append(c.Warnings, record.Warning{Kind: record.LaterDestroy, Addr: addr.Addr{Name: fmt.Sprint("aws_eip.n", i)}, Action: "delete"})
	}
	screen := fitted(c.blocks(aQuestion, previewWarnings(c.Stage, *c.preview), 80), screenRows, 80).String()
	inOrder(t, screen, "Why it is separate", "delete aws_eip.n0", "Stage 1 of 2 expected", "replace aws_lb.main", "create aws_subnet.n2")
}

func TestADeletionThatComesLaterThanPreviewedStaysInTheTotal(t *testing.T) {
	c := closing{preview: &preview, stageView: stageView{Stage: record.Stage{
		Number: 1, Early: true, Expected: 2, Warnings: []record.Warning{{Kind: record.LaterDestroy, Addr: balancer, Action: "replace"}},
	}}}
	inOrder(t, totalOfRows(c.rows())[0], "2 to add, 1 to change, 1 to destroy")
}

func TestAPlanEndsWithWhatItsApplyNeeds(t *testing.T) {
	inOrder(t, fitted(crowded().blocks(theEnd, nil, 0), screenRows, 0).String(), "needs -allow-early-destroy", "needs -max-stages=2")
}

func TestWhatIsCutAndStandsNowhereElseIsPrintedAbove(t *testing.T) {
	c := crowded()
	c.repeats = 1
	inOrder(t, fitted(c.blocks(aQuestion, nil, 0), screenRows, 0).String(), "In full:", "aws_subnet.n59", "Why it is separate", `under "In full" above`)
}

func TestADeposedObjectLeftForLaterIsNamed(t *testing.T) {
	s := record.Stage{Number: 1, Early: true, Status: record.Applied, Changes: []record.Change{{Addr: balancer, Action: "replace"}, {Addr: balancer, Action: "create", Applied: true}}}
	inOrder(t, appliedPage(s, countsOf(s.Changes)).String(), "are deposed, and a later stage deletes them", "aws_lb.main")
	inOrder(t, warningText(record.Warning{Kind: record.LaterDestroy, Addr: balancer, Deposed: "1a2b", Action: "delete"}), "delete aws_lb.main (deposed object)")
}
