package output

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestJSONIntoKeepsTheEventsOfEveryCall(t *testing.T) {
	const opening = `{"type":"version"}` + "\n"
	path := filepath.Join(t.TempDir(), "events")
	file := EventFile{Path: path}
	err := errors.Join(os.WriteFile(path, []byte("an earlier run\n"), 0o600), file.Add(opening+"plan\n"), file.Add(opening+"apply\n"))
	if got, _ := os.ReadFile(path); err != nil || string(got) != opening+"plan\napply\n" {
		t.Errorf("the file holds %q (%v)", got, err)
	}
}
