// Package state has tfstage's own records in their stored forms: the journal, the pending work,
// the review inside a saved plan, and a folder's run lock. It starts no engine.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// formatVersion is that of every file in this package. See docs/json.md.
const formatVersion = 1

// Store is the records of one folder and workspace.
type Store struct {
	// Begin, if set, is told of a wait for the lock.
	Begin func(what string) (end func())

	dir string
}

// Open returns the store of a workspace under the engine's data folder.
// stateFile is the value of -state, if any: each state has its own records.
func Open(dataDir, workspace, stateFile string) *Store {
	name := url.QueryEscape(workspace)
	if stateFile != "" {
		name += "@" + digest([]byte(filepath.Clean(stateFile)))[:12]
	}
	return &Store{dir: filepath.Join(dataDir, "tfstage", name)}
}

// ErrBusy means that another run holds the folder's lock.
var ErrBusy = errors.New("another tfstage is applying in this folder and workspace; wait for it to end, then run again")

// Lock keeps other runs out until release is called or the process ends. It waits at most for patience.
func (s *Store) Lock(ctx context.Context, patience time.Duration) (release func(), err error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.dir, "run.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		if s.Begin != nil {
			defer s.Begin("waiting for another run in this folder")()
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if locked, _ = lock.TryLockContext(ctx, 100*time.Millisecond); !locked {
			return nil, ErrBusy
		}
	}
	return func() { _ = lock.Close() }, nil
}

type header struct {
	FormatVersion int `json:"format_version"`
}

var errNewer = errors.New("it was written by a newer tfstage")

// read decodes a record. A file that is not there gives the zero value and no error.
func read[T any](path string) (content T, found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return content, false, nil
	}
	if err == nil {
		content, err = decode[T](data)
	}
	if err != nil {
		var zero T
		return zero, true, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return content, true, nil
}

func decode[T any](data []byte) (content T, err error) {
	var h header
	switch err = json.Unmarshal(data, &h); {
	case err != nil:
	case h.FormatVersion > formatVersion:
		err = errNewer
	case h.FormatVersion < 1:
		err = errors.New("it has no format version")
	default:
		err = json.Unmarshal(data, &content)
	}
	return content, err
}

func write[T any](path string, content T) error {
	data, err := json.MarshalIndent(content, "", " ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		err = writeAtomically(path, append(data, '\n'))
	}
	return err
}

// writeAtomically leaves either the old content or the new, whatever happens.
func writeAtomically(path string, data []byte) error {
	// The name is fixed so that what a kill leaves is overwritten, not piled up.
	file, err := os.OpenFile(path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func remove(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	return os.Remove(path)
}
