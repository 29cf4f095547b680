package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/step"
)

// show takes a plan's file name for its JSON.
func show(_ context.Context, p *runner.Plan) ([]byte, error) { return []byte(p.File), nil }

func planOf(name, action string, size int) string {
	return fmt.Sprintf(`{"resource_changes": [{"address": "terraform_data.%s", "mode": "managed", "type": "terraform_data",
		"name": %[1]q, "change": {"actions": [%q], "after": {"size": %d}}}]}`, name, action, size)
}

// summary lists the changes of a plan, and after a bar its planned objects.
func summary(t *testing.T, data []byte) (text string) {
	t.Helper()
	type module struct {
		Resources []struct{ Address string }
		Children  []module `json:"child_modules"`
	}
	var doc struct {
		Changes []struct {
			Name   string
			Change struct {
				Actions []string
				After   struct{ Size int }
			}
		} `json:"resource_changes"`
		Planned struct {
			Root module `json:"root_module"`
		} `json:"planned_values"`
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		t.Fatal(err)
	}
	for _, c := range doc.Changes {
		text += fmt.Sprint(c.Name, c.Change.Actions, c.Change.After.Size, " ")
	}
	text += "|"
	for todo := []module{doc.Planned.Root}; len(todo) > 0; todo = append(todo[1:], todo[0].Children...) {
		text += fmt.Sprint(" ", len(todo[0].Resources))
	}
	return text
}

func TestThePreviewIsCheckedAsOnePlan(t *testing.T) {
	nested := addr.Addr{Module: addr.Module{}.Child("m", addr.AnyKey), Name: "x.b"}
	helper := addr.Addr{Name: addr.HelperName(1)}
	for name, tc := range map[string]struct {
		own, trial string
		blocked    []record.PreviewChange
		want       string
	}{
		"the stage's values count": {own: planOf("a", "create", 2), want: "a[create] 2 | 1"},
		"a no-op hides no change":  {own: planOf("a", "no-op", 2), want: "a[create] 1 | 1"},
		"no helper is shown":       {own: planOf("tfstage_keep_1", "create", 2), want: "a[create] 1 | 1"},
		"a trial plan's deletion":  {own: "{}", trial: planOf("b", "delete", 0), want: "a[create] 1 b[delete] 0 | 1"},
		"an expected action": {
			own: "{}", blocked: []record.PreviewChange{{Addr: nested, Action: "unknown", Expected: "replace"}},
			want: "a[create] 1 b[delete create] 0 | 1 1",
		},
	} {
		s := step.Step{Stage: record.Stage{Early: true, Helpers: []addr.Addr{helper}}, Plan: &runner.Plan{File: tc.own}}
		s.Preview = &step.Preview{Full: &runner.Plan{File: planOf("a", "create", 1)}}
		if s.Preview.Changes = tc.blocked; tc.trial != "" {
			s.Preview.TrialJSON = []byte(tc.trial)
		}
		var got string
		check := func(_ context.Context, _ record.Stage, data []byte) error {
			got = summary(t, data)
			return nil
		}
		if _, err := New(show, check, nil).Run(t.Context(), s); err != nil || got != tc.want {
			t.Errorf("%s: the check saw %q (%v), want %q", name, got, err, tc.want)
		}
	}
}

func TestThePreviewIsCheckedAgainForWhatItHasNotSeen(t *testing.T) {
	stageOf := func(size int) step.Step {
		text := planOf("a", "update", size)
		values, err := plan.Decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return step.Step{Plan: &runner.Plan{File: text, HasChanges: true}, Values: values}
	}
	for name, tc := range map[string]struct {
		size    int
		applied bool
		want    int
	}{
		"the same change":       {1, false, 1},
		"another value":         {2, false, 2},
		"the same change twice": {1, true, 2},
	} {
		runs := 0
		check := func(context.Context, record.Stage, []byte) error {
			runs++
			return nil
		}
		checks, err := New(show, check, nil).Run(t.Context(), stageOf(1))
		if err != nil {
			t.Fatal(err)
		}
		if tc.applied {
			checks = checks.Spend(stageOf(1))
		}
		if _, err := checks.Run(t.Context(), stageOf(tc.size)); err != nil || runs != tc.want {
			t.Errorf("%s: %d runs (%v), want %d", name, runs, err, tc.want)
		}
	}
}
