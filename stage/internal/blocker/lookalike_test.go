package blocker

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// stagesWriter reports whether an error on the first line of a configuration gets p.writer applied early.
// That resource sets one attribute to text, and has more in its body.
func stagesWriter(t *testing.T, failure diag.Diagnostic, firstLine, attribute, text, more string) bool {
	t.Helper()
	dir := t.TempDir()
	content := fmt.Sprintf("%s\nresource \"p\" \"writer\" {\n%s = %q\n%s\n}\n", firstLine, attribute, text, more)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	values, err := plan.Decode(fmt.Appendf(nil, `{"resource_changes": [{"mode": "managed", "type": "p", "name": "writer", "change": {"actions": ["create"], "after": {%q: %q}}}]}`, attribute, text))
	if err != nil {
		t.Fatal(err)
	}
	failure.File, failure.Line = "main.tf", 1
	g := graph.Open(dir, dir, "default", graph.Dialect{})
	d := Diagnose(g, []diag.Diagnostic{failure}, graph.Facts{Values: values.As(plan.FullPlan)})
	if err := g.Err(); err != nil {
		t.Fatal(err)
	}
	return len(d.Blockers) > 0
}

func TestAProviderWaitsOnlyForWhatBothSidesCallAFile(t *testing.T) {
	failure := diag.Diagnostic{Summary: "no such profile", Address: `provider["a/cloud"]`}
	for _, tc := range []struct {
		setting, attribute string
		staged             bool
	}{
		{setting: `config_path = "dev"`, attribute: "filename", staged: true},
		{setting: `shared_config_files = ["dev"]`, attribute: "output_path", staged: true},
		{setting: `cluster = { config_path = "dev" }`, attribute: "kubeconfig_path", staged: true},
		{setting: `credentials = "dev"`, attribute: "filename", staged: true},
		{setting: `profile = "dev"`, attribute: "iam_instance_profile"},
		{setting: `profile = "dev"`, attribute: "path"},
		{setting: `cluster = { context = "dev" }`, attribute: "filename"},
		{setting: `config_path = "dev"`, attribute: "iam_instance_profile"},
		{setting: `config_path = "dev"`, attribute: "file_system_id"},
		{setting: `config_path = "dev"`, attribute: "path_part"},
	} {
		if got := stagesWriter(t, failure, `provider "cloud" { `+tc.setting+" }", tc.attribute, "dev", ""); got != tc.staged {
			t.Errorf("%s beside %s: staged is %t", tc.setting, tc.attribute, got)
		}
	}
}

func TestAMissingFileWaitsOnlyForALikelyWriter(t *testing.T) {
	failure := diag.Diagnostic{Summary: "Invalid function argument", Detail: `no file exists at "policies/a.json"; this function`}
	const provisioner = `provisioner "local-exec" { command = "make" }`
	for _, tc := range []struct {
		beside, attribute, text, more string
		staged                        bool
	}{
		{attribute: "filename", text: "./policies/a.json", staged: true},
		{attribute: "destination_dir", text: "policies", staged: true},
		{attribute: "input", text: "policies", more: provisioner, staged: true},
		{beside: "filemd5(p.writer.name)", attribute: "name", text: "n", more: provisioner, staged: true},
		{attribute: "bucket", text: "policies"},
		{attribute: "path", text: "policies"},
		{attribute: "filename", text: "policies"},
		{attribute: "key", text: "policies/a.json"},
		{attribute: "profile", text: "policies/a.json"},
		{beside: "provider::p::profile(p.writer.name)", attribute: "name", text: "n", more: provisioner},
		{beside: "fileexists(p.writer.name)", attribute: "name", text: "n", more: provisioner},
	} {
		reader := `resource "p" "reader" { input = [file("policies/a.json"), p.writer.id, ` + tc.beside + "] }"
		if got := stagesWriter(t, failure, reader, tc.attribute, tc.text, tc.more); got != tc.staged {
			t.Errorf("%+v: staged is %t", tc, got)
		}
	}
}

func TestAnArgumentCalledFileIsNoMissingFile(t *testing.T) {
	blockers := []record.Blocker{{Argument: "file", Prerequisites: []record.Prerequisite{{ByReference: true}}}}
	if len(withoutEchoes(blockers)) != 1 {
		t.Error("the blocker is dropped as an echo")
	}
}
