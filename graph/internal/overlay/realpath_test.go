package overlay

import "testing"

func TestACopiedFileHasTheRealFolderForEachPathModule(t *testing.T) {
	for _, tc := range []struct{ file, source, want string }{
		{"a.tf", `a = "${path.module}/x"`, `a = "${("../m")}/x"`},
		{"a.tf", "b {\n a = [path.module, path.module]\n}", "b {\n a = [(\"../m\"), (\"../m\")]\n}"},
		{"a.tf", "a = <<T\n${path.module} path.module\nT\n", "a = <<T\n${(\"../m\")} path.module\nT\n"},
		{"a.tf", `a = [for path in b : path.module]`, `a = [for path in b : path.module]`},
		{"a.tf", `a = [var.path.module, path.root] # path.module`, `a = [var.path.module, path.root] # path.module`},
		{"a.tf.json", `{"a": "\u00e9${path.module}", "b": "$${path.module}"}`, `{"a": "é${(\"../m\")}", "b": "$${path.module}"}`},
	} {
		if got := string(withRealPath(tc.file, []byte(tc.source), "../m")); got != tc.want {
			t.Errorf("%s becomes %s, want %s", tc.source, got, tc.want)
		}
	}
}
