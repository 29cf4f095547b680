package graph

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

func TestOnlyWhatHoldsAValueUsesAnOldObject(t *testing.T) {
	values := decoded(t, `{
	"resource_changes": [{"mode": "managed", "type": "p", "name": "secret", "change": {
		"actions": ["delete", "create"], "before": {"id": "s-1", "region": "north"}, "after": {"region": "north"}, "after_unknown": {"id": true}}}],
	"prior_state": {"values": {"root_module": {"resources": [
		{"mode": "managed", "type": "p", "name": "direct", "values": {"secret": "s-1"}},
		{"mode": "managed", "type": "p", "name": "hashed", "values": {"sum": "0a1b"}},
		{"mode": "managed", "type": "p", "name": "removed", "values": {"policy": "{\"Resource\":[\"s-1:*\"]}"}},
		{"mode": "managed", "type": "p", "name": "ordered", "values": {"name": "s-10"}},
		{"mode": "managed", "type": "p", "name": "regional", "values": {"region": "north"}}]}}}}`)
	view := open(t, map[string]string{"main.tf": `
resource "p" "secret" { region = "north" }
resource "p" "direct" { secret = p.secret.id }
resource "p" "hashed" { sum = md5(p.secret.id) }
resource "p" "ordered" { depends_on = [p.secret] }
resource "p" "regional" { region = p.secret.region }
`}).View(Facts{Values: values.As(plan.FullPlan)})
	users := view.UsersAmong(values.Objects, values.Changes)[values.Changes[0]]
	if diff := cmp.Diff([]string{"p.direct", "p.hashed", "p.removed"}, addr.Strings(addr.Sorted(users))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
