package prover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"tfstage/graph"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
	"tfstage/runner"
)

const movedFile = "moved.tf"

var byteOrderMark = []byte("\ufeff")

// withMoves returns a draft with more moved blocks, whose files are its own to change.
func (d draft) withMoves(moves []graph.Move) draft {
	files := map[string][]byte{}
	maps.Copy(files, d.files)
	if d.files = files; len(moves) == 0 {
		return d
	}
	text, written := files[movedFile]
	if !written {
		text = d.graph.Source(movedFile)
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	blocks := graph.MovedBlocks(list.Map(moves, d.graph.Chained))
	if len(text) == 0 {
		blocks = blocks[1:] // without the empty line
	}
	files[movedFile], d.moves = append(slices.Clip(text), blocks...), slices.Concat(d.moves, moves)
	return d
}

// Fixes returns what has been proved, with each file as it is to be saved in root.
func (p Proof) Fixes(root string) (record.Fixes, error) {
	fixes := record.Fixes{Removed: p.Removed, Moves: len(p.draft.moves), Rekeys: len(p.draft.rekeyed) > 0}
	fixes.Destroyed = destroyedIn(p.draft.real)
	for _, name := range slices.Sorted(maps.Keys(p.draft.files)) {
		before, err := os.ReadFile(runner.Resolve(root, name))
		if err != nil && (name != movedFile || !errors.Is(err, fs.ErrNotExist)) {
			return fixes, err
		}
		fixes.Files = append(fixes.Files, record.FileEdit{Name: name, Before: before, After: p.draft.files[name]})
	}
	// A new file has the line ends of the others.
	usesCRLF := slices.ContainsFunc(fixes.Files, func(f record.FileEdit) bool { return hasOnlyCRLF(f.Before) })
	for i, f := range fixes.Files {
		fixes.Files[i].After = asSaved(f, f.Before == nil && usesCRLF || hasOnlyCRLF(f.Before))
	}
	folders := slices.Compact(slices.Sorted(slices.Values(list.Map(p.draft.rekeyed, path.Dir))))
	fixes.Modules = list.Filter(folders, func(folder string) bool { return folder != "." })
	return fixes, nil
}

func hasOnlyCRLF(text []byte) bool {
	lines := bytes.Count(text, []byte("\n"))
	return lines > 0 && lines == bytes.Count(text, []byte("\r\n"))
}

// asSaved returns a file's new text in the form that its old one had.
func asSaved(f record.FileEdit, crlf bool) []byte {
	before, hasMark := bytes.CutPrefix(f.Before, byteOrderMark)
	after := f.After
	if path.Ext(f.Name) != ".json" && bytes.Equal(hclwrite.Format(before), before) {
		after = hclwrite.Format(after)
	}
	if crlf {
		after = bytes.ReplaceAll(bytes.ReplaceAll(after, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	if hasMark {
		after = slices.Concat(byteOrderMark, after)
	}
	return after
}

// Write makes all of some edits or none. isOwn is asked about the file that a link leads to.
func Write(root string, edits []record.FileEdit, isOwn func(name string) bool) error {
	root, err := inputs.RealPath(root)
	if err != nil {
		return err
	}
	var paths, prepared []string
	defer func() {
		for _, temporary := range prepared {
			os.Remove(temporary) // it is gone once it has been renamed
		}
	}()
	for _, edit := range edits {
		target, mode, err := targetOf(root, edit, isOwn)
		if err != nil {
			return stop.Refusef("nothing was written, since %s", err)
		}
		temporary := filepath.Join(filepath.Dir(target), ".tfstage-"+filepath.Base(target))
		paths, prepared = append(paths, target), append(prepared, temporary)
		if err = os.WriteFile(temporary, edit.After, mode); err == nil && edit.Before != nil {
			err = os.Chmod(temporary, mode) // whatever the umask is
		}
		if err != nil {
			return stop.Failf("nothing was written, since %s; make the folder writable and run again", err)
		}
	}
	for i, target := range paths {
		if err := os.Rename(prepared[i], target); err != nil {
			return errors.Join(fmt.Errorf("%w, so the other edits are taken back", err), restore(paths[:i], edits))
		}
	}
	return nil
}

// targetOf returns the real file of an edit, unless that must not be written.
func targetOf(root string, edit record.FileEdit, isOwn func(string) bool) (string, fs.FileMode, error) {
	target := runner.Resolve(root, edit.Name)
	now, err := os.ReadFile(target)
	switch {
	case edit.Before == nil && errors.Is(err, fs.ErrNotExist):
		return target, 0o666, nil
	case err != nil:
		return "", 0, err
	case edit.Before == nil || !bytes.Equal(now, edit.Before):
		return "", 0, fmt.Errorf("%s has changed meanwhile; run again", edit.Name)
	}
	target, err = filepath.EvalSymlinks(target)
	info, unread := os.Stat(target)
	name, outside := filepath.Rel(root, target)
	switch err := errors.Join(err, unread, outside); {
	case err != nil:
		return "", 0, err
	case !isOwn(name):
		return "", 0, fmt.Errorf("%s is a link into a downloaded or vendored module; make the edit there yourself", edit.Name)
	case info.Mode()&0o200 == 0:
		return "", 0, fmt.Errorf("%s is read-only; make it writable and run again", edit.Name)
	}
	return target, info.Mode(), nil
}

func restore(paths []string, edits []record.FileEdit) (err error) {
	for i, target := range paths {
		if edits[i].Before == nil {
			err = errors.Join(err, os.Remove(target))
		} else {
			err = errors.Join(err, os.WriteFile(target, edits[i].Before, 0))
		}
	}
	return err
}
