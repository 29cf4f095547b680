package blocker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// These errors are recorded text, of providers that keep an old value in a plan or open a secret in it.
const liveStack = `resource "vpc" "main" { name = "" }
resource "vpc" "idle" {}
resource "subnet" "stale" { range = cidrsubnet(vpc.main.v6_range, 8, 0) }
resource "subnet" "given" { range = cidrsubnet(vpc.main.name, 8, 0) }
resource "subnet" "idle" { range = [cidrsubnet(vpc.idle.v6_range, 8, 0), vpc.main.id] }
resource "subnet" "wrong" { range = cidrsubnet(vpc.main.id, 8, 0) }
resource "grant" "reader" {
  principal = vpc.main.identity[0].principal
  role      = "reader"
}
resource "secret" "login" { name = "login" }
ephemeral "secret" "early" { name = secret.login.name }
ephemeral "secret" "absent" { name = "other" }
resource "vault_access_policy" "caller" {}
resource "vault_item" "stored" {}
resource "vault" "main" { depends_on = [secret.login] }
data "vault_item" "read" { vault = vault.main.name }
`

const liveStackPlan = `{"resource_changes": [
{"mode": "managed", "type": "vpc", "name": "main", "change": {"actions": ["update"], "after": {"id": "main", "name": "", "v6_range": "", "identity": [{"principal": null}]}}},
{"mode": "managed", "type": "vpc", "name": "idle", "change": {"actions": ["no-op"], "after": {"id": "idle", "v6_range": ""}}},
{"mode": "managed", "type": "vault_access_policy", "name": "caller", "change": {"actions": ["create"], "after": {}}},
{"mode": "managed", "type": "secret", "name": "login", "change": {"actions": ["create"], "after": {"name": "login"}}}],
"prior_state": {"values": {"root_module": {"resources": [{"mode": "managed", "type": "vault_item", "name": "stored", "values": {}}]}}}}`

func TestAGuessNeedsAPendingChangeThatMayCureTheError(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(liveStack), 0o600); err != nil {
		t.Fatal(err)
	}
	values, err := plan.Decode([]byte(liveStackPlan))
	if err != nil {
		t.Fatal(err)
	}
	badRange := func(line int) diag.Diagnostic {
		return diag.Diagnostic{Summary: "Error in function call", Detail: `Call to function "cidrsubnet" failed: invalid CIDR expression`, Line: line}
	}
	missing := func(argument string, line int) diag.Diagnostic {
		return diag.Diagnostic{Summary: "Missing required argument", Detail: `The argument "` + argument + `" is required`, Address: "grant.reader", Line: line}
	}
	for name, tc := range map[string]struct {
		error              diag.Diagnostic
		prerequisite, hint string
	}{
		"an old empty string":                {error: badRange(3), prerequisite: "vpc.main"},
		"one that the configuration sets":    {error: badRange(4)},
		"one of a resource that stays":       {error: badRange(5)},
		"a value that is not empty":          {error: badRange(6)},
		"an old null":                        {error: missing("principal", 8), prerequisite: "vpc.main"},
		"the same, reported for the block":   {error: missing("principal", 7), prerequisite: "vpc.main"},
		"another argument of that block":     {error: missing("scope", 7)},
		"a secret that is yet to be written": {error: diag.Diagnostic{Summary: "not found", Address: "ephemeral.secret.early", Line: 12}, prerequisite: "secret.login"},
		"a secret that nothing writes":       {error: diag.Diagnostic{Summary: "not found", Address: "ephemeral.secret.absent", Line: 13}},
		"a refresh that is denied":           {error: diag.Diagnostic{Summary: "reading item: 403 Forbidden", Address: "vault_item.stored", Line: 15}, hint: "-first=vault_access_policy.caller"},
		"a read below a depends_on": {
			error: diag.Diagnostic{Summary: "403 Forbidden", Address: "data.vault_item.read", Line: 17}, hint: "-first=secret.login",
		},
		"a refresh that fails for other cause": {error: diag.Diagnostic{Summary: "reading item: timeout", Address: "vault_item.stored", Line: 15}},
	} {
		t.Run(name, func(t *testing.T) {
			tc.error.File = "main.tf"
			d := Diagnose(graph.Open(dir, dir, "default", graph.Dialect{}), []diag.Diagnostic{tc.error}, graph.Facts{Values: values.As(plan.FullPlan)})
			var got string
			for _, b := range d.Blockers {
				if got += b.Prerequisites[0].Addr.String(); !b.IsSuspected() {
					t.Errorf("%s is taken for sure", b.Addr)
				}
			}
			if hint := hintFor(d.View, d.Unrelated); got != tc.prerequisite || !strings.HasSuffix(hint, tc.hint) || (hint == "") != (tc.hint == "") {
				t.Errorf("got %q with the hint %q, want %q and %q", got, hint, tc.prerequisite, tc.hint)
			}
		})
	}
}

func TestTheMembersOfACycleMayHaveAnyKey(t *testing.T) {
	cycle := diag.Diagnostic{Summary: `Cycle: p.a["x, p.z y"] (destroy), module.m["k"].p.b (destroy deposed 0a1b), module.m (close), p.c`}
	if got, want := addr.Strings(CycleMembers(cycle)), []string{`p.a["x, p.z y"]`, "p.c", `module.m["k"].p.b`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
