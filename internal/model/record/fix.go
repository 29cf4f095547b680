package record

import (
	"strings"

	"tfstage/internal/model/addr"
)

// Fixes is the edits that the engine has proved, for the blockers of a first apply.
type Fixes struct {
	Removed []Blocker
	Left    []Blocker // as they stand once the edits are made
	Files   []FileEdit
	Moves   int
	Rekeys  bool // the objects of any other state need moved blocks
	// Destroyed is what the next apply deletes or replaces. It would without the edits too, but perhaps for an earlier one.
	Destroyed []addr.Addr
	// These have objects that need moved blocks of their own: the other workspaces, and whatever calls the modules' folders.
	Workspaces, Modules []string
}

// FileEdit is one file as it is and as it is to be.
type FileEdit struct {
	Name          string // from the root module
	Before, After []byte // Before is nil for a new file
}

// WithoutRewrite returns advice that only says what to change, for when the edit has not been proved.
func (a Advice) WithoutRewrite() Advice {
	if a.Inside.NewText == "" {
		a.Edit.Text, _, _ = strings.Cut(a.Edit.Text, "\n")
		a.Edit.NewText, a.Edit.Moved, a.Rewrite, a.Unmoved, a.Reorders, a.Fixable = "", "", 0, nil, false, false
	}
	return a
}
