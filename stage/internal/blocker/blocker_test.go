package blocker

import (
	"os"
	"path/filepath"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// These errors are recorded text. Their shapes need a provider that the tests
// lack, or would make one dial a default address.
const config = `resource "cluster" "main" {}
resource "cluster" "other" {}
provider "kubernetes" { host = cluster.main.endpoint }
resource "kubernetes_namespace" "typed" {}
resource "plain_thing" "a" {}
import {
  to       = plain_thing.a
  identity = { name = cluster.other.name }
}
resource "helm_release" "operator" {}
resource "kubectl_manifest" "object" { depends_on = [helm_release.operator, cluster.other] }
resource "local_file" "settings" { filename = "./out/settings" }
provider "cloud" { config_files = ["out/settings"] }
provider "other" { config_files = ["out/typo"] }
`

const planned = `{"resource_changes": [
{"mode": "managed", "type": "cluster", "name": "main", "change": {"actions": ["create"], "after": {}, "after_unknown": {"endpoint": true}}},
{"mode": "managed", "type": "cluster", "name": "other", "change": {"actions": ["create"], "after": {}, "after_unknown": {"name": true}}},
{"mode": "managed", "type": "local_file", "name": "settings", "change": {"actions": ["create"], "after": {"filename": "./out/settings"}}},
{"mode": "managed", "type": "helm_release", "name": "operator", "change": {"actions": ["create"], "after": {}}}]}`

func TestDiagnoseFindsTheSourceOrNone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	values, err := plan.Decode([]byte(planned))
	if err != nil {
		t.Fatal(err)
	}
	const refused = `Get "http://localhost/api/v1/namespaces/garden": dial tcp 127.0.0.1:80: connect: connection refused`
	for name, tc := range map[string]struct {
		error        diag.Diagnostic
		prerequisite string
	}{
		"a provider with an unknown host dials out": {diag.Diagnostic{Summary: refused, Address: "kubernetes_namespace.typed"}, "cluster.main"},
		"the same words from another provider":      {diag.Diagnostic{Summary: refused, Address: "plain_thing.a"}, ""},
		"the provider itself fails":                 {diag.Diagnostic{Summary: "no server defined", Address: `provider["hashicorp/kubernetes"]`, File: "main.tf", Line: 3}, "cluster.main"},
		"the engine's own error there":              {diag.Diagnostic{Summary: "Resource precondition failed", File: "main.tf", Line: 4}, ""},
		"an import's identity":                      {diag.Diagnostic{Summary: "Invalid import identity argument", Detail: untilApply, File: "main.tf", Line: 8}, "cluster.other"},
		"a provider's file is yet to be written":    {diag.Diagnostic{Summary: "no profile", Address: `provider["a/cloud"]`, File: "main.tf", Line: 13}, "local_file.settings"},
		"nothing writes a provider's file":          {diag.Diagnostic{Summary: "no profile", Address: `provider["a/other"]`, File: "main.tf", Line: 14}, ""},
		"an invalid plan for a known argument":      {diag.Diagnostic{Summary: "Provider produced invalid plan", Detail: "planned an invalid value for local_file.settings.filename: no"}, ""},
		"a kind that a chart installs":              {diag.Diagnostic{Summary: `no matches for kind "A" in group "b"`, Address: "kubectl_manifest.object"}, "helm_release.operator"},
		"a kind that nothing installs":              {diag.Diagnostic{Summary: `no matches for kind "A" in group "b"`, Address: "plain_thing.a"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := Diagnose(graph.Open(dir, dir, "default", graph.Dialect{}), []diag.Diagnostic{tc.error}, graph.Facts{Values: values.As(plan.FullPlan)})
			var got string
			for _, b := range d.Blockers {
				for _, prerequisite := range b.Prerequisites {
					got += prerequisite.Addr.String()
				}
			}
			if got != tc.prerequisite || (len(d.Unrelated) == 1) != (tc.prerequisite == "") {
				t.Errorf("sources %q and %d unrelated errors, want %q", got, len(d.Unrelated), tc.prerequisite)
			}
		})
	}
}

func TestClassifyGoesByTheDetailAndThePhase(t *testing.T) {
	unknown := diag.Diagnostic{Summary: "Invalid for_each argument", Detail: "keys that " + untilApply}
	sensitive := diag.Diagnostic{Summary: "Invalid for_each argument", Detail: "Sensitive values cannot be used"}
	inconsistent := diag.Diagnostic{Summary: "Provider produced inconsistent final plan"}
	output := diag.Diagnostic{Summary: "Invalid index", Context: "output.x"}
	for name, tc := range map[string]struct {
		errors []diag.Diagnostic
		phase  Phase
		want   Remedy
	}{
		"unknown keys":                    {[]diag.Diagnostic{unknown}, Plan, StageFirst},
		"with a namesake":                 {[]diag.Diagnostic{unknown, sensitive}, Plan, Refuse},
		"inconsistent":                    {[]diag.Diagnostic{inconsistent, output}, EarlyApply, PlanAgain},
		"with another apply error":        {[]diag.Diagnostic{inconsistent, {Summary: "denied", Address: "a.b"}}, Apply, Refuse},
		"an output in an early stage":     {[]diag.Diagnostic{output}, EarlyApply, CarryOn},
		"an output in the last stage":     {[]diag.Diagnostic{output}, Apply, Refuse},
		"a failure that printed no error": {nil, EarlyApply, Refuse},
	} {
		if got := Classify(tc.errors, tc.phase); got != tc.want {
			t.Errorf("%s: remedy %d, want %d", name, got, tc.want)
		}
	}
}
