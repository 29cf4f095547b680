// Package wording puts in words why a run stops, and what it tells on its way, with the flags and commands to use next.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// naming returns an error whose text names a tfstage command, at %s.
func naming(outcome stop.Outcome, text string, words ...string) *stop.Error {
	return stop.Refusef("%s", strings.Replace(text, "%s", "{command}", 1)).As(outcome).Naming(words...)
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

func subject(b record.Blocker) string {
	return fmt.Sprintf("the %s of %s (%s)", b.Argument, b.Addr, b.Place)
}
