package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/runner"
	"tfstage/stage/internal/blocker"
)

const config = `resource "x" "first" {}
resource "x" "blocked" {
  count = x.first.size
  name  = "typo"
}
`

const (
	first = `{"mode": "managed", "type": "x", "name": "first",
		"change": {"actions": ["create"], "after": {}, "after_unknown": {"size": true}}}`
	blocked = `{"mode": "managed", "type": "x", "name": "blocked", "index": 0,
		"change": {"actions": ["create"], "after": {"name": "typo"}}}`
)

func planOf(changes string) []byte { return []byte(`{"resource_changes": [` + changes + `]}`) }

type engine struct {
	tried runner.Tried
	err   error
}

func (e engine) Try(context.Context, inputs.Copy, []addr.Addr, runner.Meanwhile) (*runner.Tried, error) {
	return &e.tried, e.err
}

func diagnosis(t *testing.T) blocker.Diagnosis {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	values, err := plan.Decode(planOf(first))
	if err != nil {
		t.Fatal(err)
	}
	errs := []diag.Diagnostic{
		{Summary: "Invalid count argument", Detail: "cannot be determined until apply", File: "main.tf", Line: 3},
	}
	g := graph.Open(dir, dir, "default", graph.Dialect{})
	return blocker.Diagnose(g, errs, graph.Facts{Values: values.As(plan.FullPlan)})
}

func TestWhatATrialCannotPlanIsPredictedAndNamed(t *testing.T) {
	failing := func(d diag.Diagnostic) engine {
		return engine{tried: runner.Tried{JSON: planOf(first), Errors: []diag.Diagnostic{d}}}
	}
	for name, tc := range map[string]struct {
		engine  engine
		untried string
	}{
		"all is planned":           {engine{tried: runner.Tried{JSON: planOf(first + "," + blocked)}}, "[]"},
		"the engine fails":         {engine{err: errors.New("no room")}, "[{ no room}]"},
		"no plan is saved":         {engine{}, "[{ no plan of its copy was saved}]"},
		"an error without a place": {failing(diag.Diagnostic{Summary: "Boom"}), `[{ it fails with "Boom"}]`},
		"an error of one block": {
			failing(diag.Diagnostic{Summary: "Boom", Address: "x.blocked[0]"}), `[{x.blocked it fails with "Boom"}]`,
		},
	} {
		result, err := Run(t.Context(), tc.engine, Request{Blocked: diagnosis(t)})
		if err != nil || len(result.Changes) != 1 {
			t.Fatalf("%s: %d changes (%v), want 1", name, len(result.Changes), err)
		}
		if got := fmt.Sprint(result.Untried); got != tc.untried {
			t.Errorf("%s: untried %s, want %s", name, got, tc.untried)
		}
		if c := result.Changes[0]; c.Addr.String() != "x.blocked[*]" || (c.Origin == plan.Tried) != (tc.untried == "[]") {
			t.Errorf("%s: a change to %s, of origin %d", name, c.Addr, c.Origin)
		}
	}
}
