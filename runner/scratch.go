package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// scratch is a private folder for plans and variable files, which hold secrets. A lock
// in it shows that its owner lives, so that the next run can remove the others.
type scratch struct {
	dir   string
	lock  *flock.Flock
	files int
}

const (
	scratchPrefix = "tfstage-run-"
	lockName      = "lock"
	// readyName is written once the lock is held, so no folder is swept in the moment before.
	readyName = "ready"
)

func newScratch() (*scratch, error) {
	sweep()
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	s := &scratch{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
	if err == nil {
		// On a file system without locks, the folder is only not swept.
		if locked, _ := s.lock.TryLock(); locked {
			if err = os.WriteFile(filepath.Join(dir, readyName), []byte("\n"), 0o600); err != nil {
				s.remove()
			}
		}
	}
	if err != nil {
		return nil, scratchError(err)
	}
	return s, nil
}

func scratchError(err error) error {
	return fmt.Errorf("cannot write to the temporary folder for plans: %w; free some space, or point TMPDIR elsewhere", err)
}

func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		dir := filepath.Join(os.TempDir(), entry.Name())
		if strings.HasPrefix(entry.Name(), scratchPrefix) && entry.IsDir() && exists(filepath.Join(dir, readyName)) {
			left := &scratch{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
			if abandoned, _ := left.lock.TryLock(); abandoned {
				left.remove()
			}
		}
	}
}

// file returns a path that has not been used, so an older plan is never taken for a new one.
func (s *scratch) file(kind string) string {
	s.files++
	return filepath.Join(s.dir, strconv.Itoa(s.files)+"."+kind)
}

// probe reports a disk that is too full for the engine to work.
func (s *scratch) probe() error {
	path := s.file("probe")
	defer os.Remove(path)
	if err := os.WriteFile(path, make([]byte, 64<<10), 0o600); err != nil {
		return scratchError(err)
	}
	return nil
}

func (s *scratch) remove() {
	_ = s.lock.Close()
	_ = os.RemoveAll(s.dir) // what stays is swept by the next run
}
