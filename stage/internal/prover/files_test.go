package prover

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tfstage/internal/model/record"
)

func TestAFileKeepsTheFormThatItWasSavedIn(t *testing.T) {
	for name, tc := range map[string]struct{ before, edited, want string }{
		"formatted":         {"a = 1\n", "a = 1\nlong = 2\n", "a    = 1\nlong = 2\n"},
		"not formatted":     {"a  = 1\n", "a  = 1\nlong = 2\n", "a  = 1\nlong = 2\n"},
		"saved on Windows":  {"\ufeffa = 1 # one\r\n", "a = 1 # one\r\nb = 2\n", "\ufeffa = 1 # one\r\nb = 2\r\n"},
		"mixed line ends":   {"a = 1\r\nb = 1\n", "a = 1\r\nb = 2\n", "a = 1\r\nb = 2\n"},
		"no last line ends": {"a = 1", "a = 2", "a = 2"},
	} {
		edit := record.FileEdit{Name: "main.tf", Before: []byte(tc.before), After: []byte(tc.edited)}
		if got := string(asSaved(edit, hasOnlyCRLF(edit.Before))); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAllFilesAreWrittenOrNone(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(second string) error
		refusal   string
	}{
		"nothing in the way": {func(string) error { return nil }, ""},
		"an edit":            {func(second string) error { return os.WriteFile(second, []byte("mine"), 0o600) }, "changed meanwhile"},
		"a read-only file":   {func(second string) error { return os.Chmod(second, 0o400) }, "read-only"},
		"a link to a vendored file": {func(second string) error {
			vendored := filepath.Join(filepath.Dir(second), "vendored.tf")
			if err := os.Rename(second, vendored); err != nil {
				return err
			}
			return os.Symlink(vendored, second)
		}, "vendored module"},
	} {
		t.Run(name, func(t *testing.T) {
			root, edits := t.TempDir(), []record.FileEdit{{Name: "moved.tf", After: []byte("new")}}
			for _, name := range []string{"first.tf", "second.tf"} {
				if err := os.WriteFile(filepath.Join(root, name), []byte("old"), 0o600); err != nil {
					t.Fatal(err)
				}
				edits = append(edits, record.FileEdit{Name: name, Before: []byte("old"), After: []byte("new")})
			}
			if err := tc.meanwhile(filepath.Join(root, "second.tf")); err != nil {
				t.Fatal(err)
			}
			err := Write(root, edits, func(name string) bool { return name != "vendored.tf" })
			if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Errorf("got the error %v, want %q", err, tc.refusal)
			}
			for _, name := range []string{"moved.tf", "first.tf"} {
				if text, _ := os.ReadFile(filepath.Join(root, name)); (string(text) == "new") != (err == nil) {
					t.Errorf("%s holds %q after the error %v", name, text, err)
				}
			}
			if left, _ := filepath.Glob(filepath.Join(root, ".tfstage-*")); len(left) > 0 {
				t.Errorf("these are left: %v", left)
			}
		})
	}
}
