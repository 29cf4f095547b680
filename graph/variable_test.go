package graph

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAVariablesTypeSaysWhetherAnAnswerIsText(t *testing.T) {
	typed := func(name string) string { return `variable "v" { type = ` + name + ` }` }
	type files = map[string]string
	twins := files{"a.tf": typed("string"), "a.tofu": typed("any")}
	for name, tc := range map[string]struct {
		files   files
		dialect Dialect
		want    bool
	}{
		"no type":        {files: files{"a.tf": `variable "v" {}`}, want: true},
		"a string":       {files: files{"a.tf": typed("string")}, want: true},
		"in quotes":      {files: files{"a.tf": typed(`"string"`)}, want: true},
		"any":            {files: files{"a.tf": typed("any")}},
		"a list in JSON": {files: files{"a.tf.json": `{"variable": {"v": {"type": "list(string)"}}}`}},
		"text in JSON":   {files: files{"a.tf.json": `{"variable": {"v": {"type": "string"}}}`}, want: true},
		"an override":    {files: files{"a_override.tf": typed("any"), "b.tf": typed("string")}},
		"for Terraform":  {files: twins, want: true},
		"for OpenTofu":   {files: twins, dialect: Dialect{Tofu: true}},
		"text in 0.11":   {files: files{"a.tf": typed(`"string"`)}, dialect: Dialect{Legacy: true}, want: true},
		"a list in 0.11": {files: files{"a.tf": typed(`"list"`)}, dialect: Dialect{Legacy: true}},
	} {
		root := t.TempDir()
		for file, content := range tc.files {
			if err := os.WriteFile(filepath.Join(root, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := Open(root, root, "default", tc.dialect).Variable("v").TakesText; got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
