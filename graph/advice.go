package graph

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/memo"
	"tfstage/graph/internal/rewrite"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Advise returns where the user can end a blocker's wait for a prerequisite, and what is known of how.
// The answer is the same for all instances of their two blocks.
func (v *View) Advise(b record.Blocker, s record.Prerequisite) record.Advice {
	steps := stepsOf(b, s)
	cause := max(slices.Index(steps, s.MainCause()), 0)
	at := v.placeToChange(steps, cause)
	n := NodeOf(b.Block)
	advice := record.Advice{
		HasObjects: len(v.facts.Values.ObjectsOf(n.Path, n.Name)) > 0,
		UsesKey:    usesKey(v.deps.Block(n)),
	}

	var place record.Place
	if !v.isOwn(steps[cause]) {
		path := v.moduleWith(steps[cause].File, n.Path, s.Addr.Module.Path())
		advice.Downloaded, place = v.callOfDownloaded(path)
	}
	if at >= 0 {
		place = steps[at].Place
	}
	if input, found := v.nearestInput(steps, max(at, 0)); found {
		advice.Edit.Module, advice.Edit.Input = namesOf(input)
		advice.Unpassed = rewrite.Unpassed(v.deps, input)
		if !v.isOwn(steps[cause]) && at > cause {
			advice.Downloaded, advice.ByInput, advice.OtherInputs = advice.Edit.Module, true, v.otherInputs(input)
		}
		if reader, found := v.readerOf(input); found {
			advice.Reader = reader.Addr().String()
		}
		advice.ComesAfter = nameFrom(deps.CallOf(input.Path).Path, s.Addr)
	}
	advice.Edit.Place, advice.Edit.Text = place, v.lineAt(place)
	if s.ByReference || s.Cause != "" {
		return advice
	}
	e, found := v.bestEdit(b, s, v.isOwn)
	if advice.KeysUsedAt, advice.MayRepeat = e.changes, e.repeats; found {
		advice.Fixable = e.holdsForAnyInput(b)
		return v.withEdit(advice, e, steps)
	}
	if inside := steps[cause].Place; advice.Downloaded != "" {
		advice.Inside = record.Edit{Place: inside, Text: v.lineAt(inside)}
		e, found := v.bestEdit(b, s, func(step record.Hop) bool { return !v.isOwn(step) })
		if lines, short := e.lines(); found && short && !e.Rekeys {
			advice.Inside, advice.Rewrite, advice.Functions = lines, e.Kind, e.Dropped
		}
	}
	return advice
}

// stepsOf returns the blocked argument, and then the path from it.
func stepsOf(b record.Blocker, s record.Prerequisite) []record.Hop {
	return append([]record.Hop{{Place: cmp.Or(b.Place, s.Place)}}, s.Path...)
}

const (
	// maxReparsed bounds the work for advice, since each edit that is tried has its files parsed again.
	maxReparsed = 1 << 20
	// maxEditLines is the longest edit that is still worth showing.
	maxEditLines = 12
)

// bestEdit returns the first edit that changes nothing else. If there is none, it is the first that is ruled out.
func (v *View) bestEdit(
	b record.Blocker, s record.Prerequisite, editable func(record.Hop) bool,
) (ruledOut triedEdit, found bool) {
	withinLimit := func(step record.Hop) bool { return v.reparsed < maxReparsed && editable(step) }
	for e := range v.edits(b, s, withinLimit) {
		if !e.isRuledOut() {
			return e, true
		}
		ruledOut.changes, ruledOut.repeats = cmp.Or(ruledOut.changes, e.changes), ruledOut.repeats || e.repeats
	}
	return ruledOut, false
}

// lines returns an edit as it is shown, if it is short enough for that.
func (e triedEdit) lines() (record.Edit, bool) {
	if len(e.Files) != 1 {
		return record.Edit{}, false
	}
	lines := e.Lines()
	count := 1 + max(strings.Count(lines.Text, "\n"), strings.Count(lines.NewText, "\n"))
	return lines, count <= maxEditLines && len(lines.Text) <= count*maxQuoted
}

func (v *View) withEdit(advice record.Advice, e triedEdit, steps []record.Hop) record.Advice {
	lines, short := e.lines()
	if !short {
		return advice
	}
	lines.Moved = MovedBlocks(e.Moves)
	if input, found := v.nearestInput(steps, e.step); found {
		lines.Module, lines.Input = namesOf(input)
	}
	advice.Edit, advice.Rewrite, advice.Functions = lines, e.Kind, e.Dropped
	advice.Unmoved, advice.Reorders = e.unmoved, e.reorders
	return advice
}

// isOwn reports whether a step stands in the user's own code.
func (v *View) isOwn(step record.Hop) bool { return v.deps.Own(step.File) }

// placeToChange returns the step with the cause if that is the user's own. Else it is where the user's
// code hands the value to the module with the cause, or takes it from there. It is -1 if there is none.
func (v *View) placeToChange(steps []record.Hop, cause int) int {
	if i := slices.IndexFunc(steps[cause:], v.isOwn); i >= 0 {
		return cause + i
	}
	for i, s := range slices.Backward(steps[:cause]) {
		if v.isOwn(s) {
			return i
		}
	}
	return -1
}

// nearestInput returns the module input that a step's line is part of, or else the one that feeds it.
func (v *View) nearestInput(steps []record.Hop, at int) (Node, bool) {
	nearestFirst := slices.Clone(steps)
	slices.Reverse(nearestFirst[:at+1])
	for _, step := range nearestFirst {
		var a addr.Addr
		if v.isOwn(step) && a.UnmarshalText([]byte(step.Name)) == nil && strings.HasPrefix(a.Name, "var.") {
			return NodeOf(a), true
		}
	}
	return Node{}, false
}

func namesOf(input Node) (module, name string) {
	return Node{Path: input.Path}.Addr().String(), strings.TrimPrefix(input.Name, "var.")
}

// callOfDownloaded finds the user's own call that brings in the module at path, if that is someone else's.
func (v *View) callOfDownloaded(path string) (string, record.Place) {
	for path != "" && !v.deps.Own(v.deps.Dir(path)) {
		call := deps.CallOf(path)
		if b := v.deps.Block(call); b != nil && v.deps.Own(b.Ranges[0].Filename) {
			return call.Addr().String(), placeOf(b.Ranges[0])
		}
		path = call.Path
	}
	return "", record.Place{}
}

// moduleWith returns the path of a module that holds a file. Several may, so the likely ones are tried first.
func (v *View) moduleWith(file string, likely ...string) string {
	for _, path := range append(likely, v.deps.Paths()...) {
		if filepath.Clean(v.deps.Dir(path)) == filepath.Dir(file) {
			return path
		}
	}
	return ""
}

// otherInputs returns a module's inputs that are not set, and by their names are another way to give the same.
// Public modules often have one for computed values, such as computed_aliases beside aliases.
func (v *View) otherInputs(input Node) []record.Input {
	_, name := namesOf(input)
	stem := name[:strings.LastIndex(name, "_")+1]
	var others []record.Input
	for _, b := range v.deps.Module(input.Path).Blocks {
		other := Node{Path: input.Path, Name: b.Name}
		if b.Kind != config.Variable || v.deps.Argument(other) != nil {
			continue
		}
		sameStem := stem != "" && strings.HasPrefix(b.Label(), stem)
		if strings.HasSuffix(b.Label(), "_"+name) || sameStem && v.decideTogether(input, other) {
			others = append(others, record.Input{Name: b.Label(), Description: b.Meta["description"].Text()})
		}
	}
	return others
}

// decideTogether reports whether some count or for_each of their module refers to both variables.
func (v *View) decideTogether(a, b Node) bool {
	return slices.ContainsFunc(v.deps.Module(a.Path).Blocks, func(block *config.Block) bool {
		edges := v.deps.Referred(a.Path, block.Repetition())
		return slices.Contains(edges, deps.Edge{To: a}) && slices.Contains(edges, deps.Edge{To: b})
	})
}

// readerOf returns a data source that is given a module's input, and so may look it up.
func (v *View) readerOf(input Node) (Node, bool) {
	passesOn := func(edge deps.Edge) bool {
		return edge.To == input || strings.HasPrefix(edge.To.Name, "local.") && v.PointsAt(edge.To, input)
	}
	for _, b := range v.deps.Module(input.Path).Blocks {
		// A policy document is only computed, and looks nothing up.
		looksUp := b.IsData() && !strings.Contains(b.Name, "policy_document.")
		if looksUp && slices.ContainsFunc(v.deps.Referred(input.Path, b.Exprs()...), passesOn) {
			return Node{Path: input.Path, Name: b.Name}, true
		}
	}
	return Node{}, false
}

// nameFrom returns what a depends_on in the module at path can name to come after a, or nothing.
func nameFrom(path string, a addr.Addr) string {
	inner, inside := strings.CutPrefix(a.Module.Path()+".", strings.TrimPrefix(path+".", "."))
	switch call, _, _ := strings.Cut(inner, "."); {
	case !inside:
		return ""
	case call == "":
		return a.Name
	default:
		return "module." + call
	}
}

func usesKey(b *config.Block) bool {
	return b != nil && slices.ContainsFunc(slices.Concat(b.Exprs(), b.Hooks, b.Checks), func(e *config.Expr) bool {
		return slices.ContainsFunc(e.Refs(), func(ref config.Ref) bool {
			return ref.Name == "each" && ref.Attr == "key"
		})
	})
}

// maxQuoted keeps a file on one line, as programs write JSON, from being quoted whole.
const maxQuoted = 400

func (v *View) lineAt(place record.Place) string {
	read := func() []string { return strings.Split(string(v.deps.Source(place.File)), "\n") }
	lines := memo.Get(v.lines, place.File, read)
	if place.Line < 1 || place.Line > len(lines) {
		return ""
	}
	line := strings.TrimRight(lines[place.Line-1], "\r")
	if len(line) > maxQuoted {
		return strings.ToValidUTF8(line[:maxQuoted], "") + "…"
	}
	return line
}
