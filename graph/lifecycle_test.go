package graph

import (
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

const otherRandom = "terraform {\n required_providers {\n random = { source = \"acme/random\" }\n}\n}\n"

func decoded(t *testing.T, text string) *plan.Plan {
	t.Helper()
	values, err := plan.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestOnlyARealTriggerMakesEveryPlanReplace(t *testing.T) {
	values := decoded(t, `{"resource_changes": [{"mode": "managed", "type": "p_updated", "name": "r", "change": {"actions": ["update"]}}]}`)
	const stamped = `resource "p" "stamped" {
		name = "n"
		tags = { at = timestamp() }
	}
	`
	for name, tc := range map[string]struct{ before, kind, body, want string }{
		"documented":                    {kind: "null_resource", body: `triggers = { at = timestamp() }`, want: "always"},
		"documented for one type":       {kind: "aws_api_gateway_deployment", body: `triggers = { at = timestamp() }`, want: "always"},
		"documented to update":          {kind: "aws_ecs_service", body: `triggers = { at = plantimestamp() }`, want: "no"},
		"planned as an update":          {kind: "p_updated", body: `triggers = { at = timestamp() }`, want: "no"},
		"only the name":                 {kind: "p_thing", body: `triggers = { at = timestamp() }`, want: "cannot tell"},
		"another maker's random":        {before: otherRandom, kind: "random_id", body: `keepers = { at = timestamp() }`, want: "cannot tell"},
		"the ignored member":            {kind: "null_resource", body: "triggers = { at = timestamp() }\nlifecycle { ignore_changes = [triggers[\"at\"]] }", want: "no"},
		"beside an ignored member":      {kind: "null_resource", body: "triggers = { at = timestamp(), b = 1 }\nlifecycle { ignore_changes = [triggers.b] }", want: "always"},
		"members that cannot be told":   {kind: "null_resource", body: "triggers = jsondecode(timestamp())\nlifecycle { ignore_changes = [triggers.b] }", want: "cannot tell"},
		"watching what changes":         {before: stamped, kind: "p_thing", body: `lifecycle { replace_triggered_by = [p.stamped.tags] }`, want: "always"},
		"watching the whole":            {before: stamped, kind: "p_thing", body: `lifecycle { replace_triggered_by = [p.stamped] }`, want: "always"},
		"watching another argument":     {before: stamped, kind: "p_thing", body: `lifecycle { replace_triggered_by = [p.stamped.name] }`, want: "no"},
		"watching what an update keeps": {before: stamped, kind: "p_thing", body: `lifecycle { replace_triggered_by = [p.stamped.arn] }`, want: "no"},
	} {
		v := open(t, map[string]string{"main.tf": tc.before + `resource "` + tc.kind + `" "r" {` + "\n" + tc.body + "\n}"}).View(Facts{Values: values.As(plan.FullPlan)})
		a, got := addr.Addr{Name: tc.kind + ".r"}, "no"
		if v.AlwaysReplaced(a) != nil {
			got = "always"
		} else if v.Unanswered(a) {
			got = "cannot tell"
		}
		if got != tc.want {
			t.Errorf("%s: %s, want %s", name, got, tc.want)
		}
	}
}

func TestOnlyARealTriggerPredictsAReplacement(t *testing.T) {
	state := decoded(t, `{"values": {"root_module": {"resources": [{"mode": "managed", "type": "random_id", "name": "r", "values": {"keepers": {"a": "1", "b": "1"}}}]}}}`)
	for name, tc := range map[string]struct{ before, body, want string }{
		"documented":               {want: "replace"},
		"another maker's random":   {before: otherRandom, want: "no-op"},
		"another provider":         {body: "provider = other.west", want: "no-op"},
		"the ignored member":       {body: `lifecycle { ignore_changes = [keepers["a"]] }`, want: "no-op"},
		"beside an ignored member": {body: `lifecycle { ignore_changes = [keepers["b"]] }`, want: "replace"},
	} {
		g := open(t, map[string]string{"main.tf": tc.before + "resource \"random_id\" \"r\" {\nkeepers = { a = 2, b = 1 }\n" + tc.body + "\n}"})
		if got := g.View(Facts{Values: state.As(plan.FullPlan), Failed: []Node{{Name: "random_id.r"}}}).Predicted()[0].Action(); string(got) != tc.want {
			t.Errorf("%s: %s, want %s", name, got, tc.want)
		}
	}
}

func TestATriggerWatchesAKeyWithADotInIt(t *testing.T) {
	values := decoded(t, `{"resource_changes": [{"mode": "managed", "type": "a", "name": "a", "change": {"actions": ["update"],
		"before": {"tags": {"app.version": "1", "app": "x"}}, "after": {"tags": {"app.version": "2", "app": "x"}}}}],
		"prior_state": {"values": {"root_module": {"resources": [{"mode": "managed", "type": "w", "name": "w"}]}}}}`)
	for key, want := range map[string]int{"app.version": 1, "app": 0} {
		g := open(t, map[string]string{"main.tf": "resource \"w\" \"w\" {\nlifecycle { replace_triggered_by = [a.a.tags[\"" + key + "\"]] }\n}"})
		if got := g.View(Facts{Values: values.As(plan.FullPlan)}).Triggered(values.Changes[0]); len(got) != want {
			t.Errorf("watching %s triggers %v, want %d", key, got, want)
		}
	}
}
