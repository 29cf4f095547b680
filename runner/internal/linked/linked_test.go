//go:build unix

package linked

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestOnlyTheMirrorChanges(t *testing.T) {
	own, top := t.TempDir(), t.TempDir()
	old := &fstest.MapFile{Data: []byte("old")}
	if err := os.CopyFS(own, fstest.MapFS{"root/main.tf": old, "root/other.tf": old, "shared/text": old}); err != nil {
		t.Fatal(err)
	}
	if err := Build(top, map[string][]byte{filepath.Join(own, "root", "main.tf"): []byte("new")}); err != nil {
		t.Fatal(err)
	}
	expect := func(name, want string) {
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s has %q (%v), want %q", name, got, err, want)
		}
	}
	expect(top+own+"/root/main.tf", "new")
	expect(top+own+"/root/other.tf", "old")
	expect(top+own+"/root/../shared/text", "old")
	if err := os.RemoveAll(top); err != nil {
		t.Fatal(err)
	}
	expect(own+"/root/main.tf", "old")
	expect(own+"/shared/text", "old")
}
