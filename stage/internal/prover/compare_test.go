package prover

import (
	"fmt"
	"strings"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/plan"
	"tfstage/stage/internal/blocker"
)

// change returns an entry of a plan for x.a[key]. It comes from x.a[from] if that is given.
func change(key, from, actions, name string) string {
	if from != "" {
		from = fmt.Sprintf(`"previous_address": "x.a[\"%s\"]",`, from)
	}
	return fmt.Sprintf(`{"mode": "managed", "type": "x", "name": "a", "index": %q, %s
		"change": {"actions": ["%s"], "before": {"name": "old"}, "after": {"name": %q}}}`,
		key, from, strings.ReplaceAll(actions, " ", `", "`), name)
}

func planOf(t *testing.T, changes, output string) blocker.Diagnosis {
	t.Helper()
	if output != "" {
		output = `"o": {"actions": ["update"], "after": ` + output + `}`
	}
	values, err := plan.Decode([]byte(`{"resource_changes": [` + changes + `], "output_changes": {` + output + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	return blocker.Diagnose(graph.Open(dir, dir, "default", graph.Dialect{}), nil, graph.Facts{Values: values.As(plan.FullPlan)})
}

func TestAnEditMayBringNothingNewButMoves(t *testing.T) {
	same, update := change("id", "", "no-op", "old"), change("id", "", "update", "new")
	for name, tc := range map[string]struct{ before, after, outputBefore, outputAfter, want string }{
		"a move":                    {before: same, after: change("east", "id", "no-op", "old")},
		"a move that renames":       {before: same, after: change("east", "id", "delete create", "east"), want: `it would replace x.a["id"]`},
		"an object left behind":     {before: same, after: change("id", "", "delete", ""), want: `it would delete x.a["id"]`},
		"one more object":           {before: same, after: same + "," + change("0", "", "create", "new"), want: `it would create x.a["0"]`},
		"an update that was due":    {before: update, after: change("east", "id", "update", "new")},
		"another update":            {before: update, after: change("east", "id", "update", "east"), want: `it would update x.a["id"]`},
		"a creation, by a new key":  {before: change("id", "", "create", "new"), after: change("east", "", "create", "new")},
		"an output":                 {outputAfter: `["east"]`, want: "it would change the output o"},
		"an output that was due":    {outputBefore: `"a"`, outputAfter: `"a"`},
		"another value of that one": {outputBefore: `"a"`, outputAfter: `"b"`, want: "it would change the output o"},
	} {
		got := ""
		if err := nothingNew(planOf(t, tc.before, tc.outputBefore), planOf(t, tc.after, tc.outputAfter), nil); err != nil {
			got = err.Error()
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
