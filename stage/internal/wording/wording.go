// Package wording puts in words why a run stops, and what it tells on its way, with the flags and commands to use next.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/stop"
)

// naming returns an error whose text names a tfstage command, at %s, for the folder that the run is in.
func naming(kind stop.Kind, text string, words ...string) *stop.Error {
	return &stop.Error{Kind: kind, Message: func(chdir string) string {
		return strings.Replace(text, "%s", cmdline.Tfstage(chdir, cmdline.Positional(words...)), 1)
	}}
}

func says(diagnostics []diag.Diagnostic, phrases ...string) bool {
	return slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Says(phrases...) })
}

// list prints addresses for a sentence.
func list(addrs []addr.Addr) string {
	const most = 10
	text := strings.Join(addr.Strings(addrs[:min(len(addrs), most)]), ", ")
	if len(addrs) > most {
		text += fmt.Sprintf(" and %d more", len(addrs)-most)
	}
	return text
}

func subject(b graph.Blocker) string {
	return fmt.Sprintf("the %s of %s (%s)", b.Argument, b.Addr, b.Place)
}
