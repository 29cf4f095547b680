package inputs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnAnswerIsReadByTheVariablesType(t *testing.T) {
	const text, list = `"[\"a\"]"`, `["a"]`
	typed := func(name string) string { return `variable "v" { type = ` + name + ` }` }
	type files = map[string]string
	for name, tc := range map[string]struct {
		files files
		tofu  bool
		want  string
	}{
		"no type":        {files: files{"a.tf": `variable "v" {}`}, want: text},
		"a string":       {files: files{"a.tf": typed("string")}, want: text},
		"in quotes":      {files: files{"a.tf": typed(`"string"`)}, want: text},
		"any":            {files: files{"a.tf": typed("any")}, want: list},
		"a list in JSON": {files: files{"a.tf.json": `{"variable": {"v": {"type": "list(string)"}}}`}, want: list},
		"text in JSON":   {files: files{"a.tf.json": `{"variable": {"v": {"type": "string"}}}`}, want: text},
		"an override":    {files: files{"a_override.tf": typed("any"), "b.tf": typed("string")}, want: list},
		"for Terraform":  {files: files{"a.tf": typed("string"), "a.tofu": typed("any")}, want: text},
		"for OpenTofu":   {files: files{"a.tf": typed("string"), "a.tofu": typed("any")}, tofu: true, want: list},
	} {
		root := t.TempDir()
		for file, content := range tc.files {
			if err := os.WriteFile(filepath.Join(root, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Answer(root, tc.tofu, "v", `["a"]`); err != nil || string(got) != tc.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, tc.want)
		}
	}
}
