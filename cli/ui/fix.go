package ui

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// unifiedDiff returns the edits as one unified diff.
func unifiedDiff(files []record.FileEdit) string {
	return strings.Join(list.Map(files, func(f record.FileEdit) string {
		_, hunks, _ := strings.Cut(string(diff.Diff(f.Name, f.Before, f.Name, f.After)), "\n")
		return hunks
	}), "")
}

// provedText shows the edits that hold, and says which other states they concern.
func provedText(f record.Fixes) string {
	if len(f.Files) == 0 {
		return ""
	}
	text := "This state has objects under old keys. With these moved blocks, the engine's plan keeps them:\n"
	if blocks := blocksOf(f.Removed); len(blocks) > 0 {
		text = "The engine has proved that these edits remove " + plural(len(blocks), "blocker") + ", and change no object:\n" +
			listed("  ", blocks, blockerName, "which -format=json lists")
	}
	text += "\n" + unifiedDiff(f.Files)
	const lost = " moved blocks of its own, or an apply there destroys its objects and makes them again."
	if len(f.Workspaces) > 0 {
		text += "\nEach other workspace needs" + lost + "\nAfter this edit, select each of these and run \"tfstage fix\":\n  " +
			strings.Join(f.Workspaces, "\n  ") + "\n"
	}
	if len(f.Modules) > 0 {
		text += "\nAny other root that calls one of these modules may need" + lost + "\nAfter this edit, run \"tfstage fix\" in each such root. The modules are:\n  " +
			strings.Join(f.Modules, "\n  ") + "\n"
	}
	if f.Rekeys && len(f.Workspaces)+len(f.Modules) == 0 {
		text += "\nAny other state of this configuration needs" + lost + "\nAfter this edit, run \"tfstage fix\" with each.\n"
	}
	return text
}

// blocksOf returns one blocker for all instances of its module.
func blocksOf(blockers []record.Blocker) []record.Blocker {
	return list.UniqueBy(list.Map(blockers, func(b record.Blocker) record.Blocker {
		b.Address = withAnyKeys(b.Addr.String())
		return b
	}), blockerName)
}

// ApproveFixes shows what has been proved and what is left, and returns nil if the edits may be written.
func (p *Prompter) ApproveFixes(ctx context.Context, f record.Fixes) error {
	p.Console.stopProgress()
	if len(f.Left) > 0 {
		p.Console.print(plain("No edit could be proved for these blockers:\n\n" + blockersText(f.Left)))
	}
	p.Console.print(plain(provedText(f)))
	if err := p.Console.failure(); err != nil || p.AutoApprove || len(f.Files) == 0 {
		return err
	}
	return p.confirm(ctx, "the edit", prompt("Do you want to write these edits?", "Only 'yes' will be accepted to approve."))
}

// WriteFixed says how a fix has ended.
func WriteFixed(w io.Writer, f record.Fixes) error {
	var text string
	if names := list.Map(f.Files, func(edit record.FileEdit) string { return edit.Name }); len(names) > 0 {
		text = "\nWrote " + strings.Join(names, ", ") + ".\n"
	}
	if f.Moves > 0 {
		text += "The next apply makes " + plural(f.Moves, "move") + ".\n"
	}
	if len(f.Destroyed) > 0 {
		text += "\nWarning: the next apply here deletes or replaces these, with or without what this run has written:\n" +
			listed("  ", f.Destroyed, addr.Addr.String, "which a plan lists") +
			"If keys were edited for another state, that may be why. Read the plan, and give any that is to stay a moved block.\n\n"
	}
	if left := len(blocksOf(f.Left)); left > 0 {
		return WriteText(w, text+fmt.Sprintf("A first apply still needs stages, for %s.\n", plural(left, "blocker")))
	}
	return WriteText(w, text+"No blocker is left: a first apply needs no stages.\n")
}
