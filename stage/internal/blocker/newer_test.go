package blocker

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// These errors are of releases that the lab lacks. Their words are from the engines' source.
func TestErrorsOfNewerReleases(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"modules/modules.json": `{"Modules": [{"Key": "child", "Dir": "child"}]}`,
		"child/main.tf":        "variable \"id\" {}\nresource \"a\" \"adopted\" {}\nimport {\n to = a.adopted\n id = var.id\n}\nresource \"a\" \"user\" { count = length(a.adopted.x) }",
		"main.tf": `resource "cluster" "main" {}
resource "cluster" "other" {}
module "child" { id = cluster.other.name }
action "a" "drain" {
  config { host = cluster.main.endpoint }
}
resource "a" "kept" {
  lifecycle { prevent_destroy = cluster.other.name == "prod" }
}`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	values, err := plan.Decode([]byte(planned))
	if err != nil {
		t.Fatal(err)
	}
	const unknownLater = "has a prevent_destroy argument but its value will not be known until the apply step"
	for name, tc := range map[string]struct {
		error diag.Diagnostic
		want  string
	}{
		"an import in a module":   {diag.Diagnostic{Summary: "Invalid import id argument", Detail: untilApply, File: "child/main.tf", Line: 5}, "module.child.a.adopted cluster.other"},
		"an action on destroy":    {diag.Diagnostic{Summary: "Unknown action config", File: "main.tf", Line: 4}, "action.a.drain cluster.main"},
		"unknown prevent_destroy": {diag.Diagnostic{Summary: "Invalid value for prevent_destroy", Detail: unknownLater, File: "main.tf", Line: 8}, "a.kept cluster.other"},
		"null prevent_destroy":    {diag.Diagnostic{Summary: "Invalid value for prevent_destroy", Detail: "set to null", File: "main.tf", Line: 8}, ""},
	} {
		var got string
		for _, b := range Diagnose(graph.Open(dir, dir, "default", graph.Dialect{}), []diag.Diagnostic{tc.error}, graph.Facts{Values: values.As(plan.FullPlan)}).Blockers {
			got += b.Addr.String() + " " + b.Prerequisites[0].Addr.String()
		}
		if got != tc.want {
			t.Errorf("%s: the blocker and its source are %q, want %q", name, got, tc.want)
		}
	}
}
