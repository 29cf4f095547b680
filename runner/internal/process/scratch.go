package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// Scratch is a private folder for plans and variable files, which hold secrets. A lock
// in it shows that its owner lives, so that the next run can remove the others. Goroutines may share it.
type Scratch struct {
	dir   string
	lock  *flock.Flock
	files atomic.Int64
}

const (
	scratchPrefix = "tfstage-run-"
	lockName      = "lock"
	// readyName is written once the lock is held, so no folder is swept in the moment before.
	readyName = "ready"
)

// NewScratch makes a folder, and removes those that killed runs have left.
func NewScratch() (*Scratch, error) {
	sweep()
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	s := &Scratch{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
	if err == nil {
		// On a file system without locks, the folder is only not swept.
		if locked, _ := s.lock.TryLock(); locked {
			if err = os.WriteFile(filepath.Join(dir, readyName), []byte("\n"), 0o600); err != nil {
				s.Remove()
			}
		}
	}
	return s, scratchError(err)
}

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the temporary folder for plans: %w; free some space, or point TMPDIR elsewhere", err)
}

func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		dir := filepath.Join(os.TempDir(), entry.Name())
		if strings.HasPrefix(entry.Name(), scratchPrefix) && entry.IsDir() && Exists(filepath.Join(dir, readyName)) {
			left := &Scratch{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
			if abandoned, _ := left.lock.TryLock(); abandoned {
				left.Remove()
			}
		}
	}
}

// File returns a path that has not been used, so an older plan is never taken for a new one.
func (s *Scratch) File(kind string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%d.%s", s.files.Add(1), kind))
}

// Write puts content in a new file, and returns its path.
func (s *Scratch) Write(kind string, content []byte) (string, error) {
	path := s.File(kind)
	return path, scratchError(os.WriteFile(path, content, 0o600))
}

// Probe reports a disk that is too full for the engine to work.
func (s *Scratch) Probe() error {
	path, err := s.Write("probe", make([]byte, 64<<10))
	os.Remove(path)
	return err
}

// Remove takes the folder away with all that it holds.
func (s *Scratch) Remove() {
	_ = s.lock.Close()
	_ = os.RemoveAll(s.dir) // what stays is swept by the next run
}

// Name returns the folder's own name, which no configuration can know.
func (s *Scratch) Name() string { return filepath.Base(s.dir) }

// Exists reports whether a path leads to a file.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
