package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/rewrite"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

const (
	// maxRewrites bounds the lines that one view tries to edit, since each decodes a module again.
	maxRewrites = 200
	// maxEditLines is the longest edit that is still worth showing.
	maxEditLines = 12
)

// withRewrite returns advice with a mechanical edit in the user's code, if the evaluator
// finds that one ends the wait and rebuilds nothing. Keys by position are the last choice.
func (v *View) withRewrite(
	advice record.Advice, b record.Blocker, s record.Prerequisite, steps []record.Hop,
) record.Advice {
	n := NodeOf(b.Block)
	if block := v.deps.Block(n); block == nil || block.Repetition() == nil || block.Repetition().Name != b.Argument {
		return advice
	}
	tried, best := map[record.Place]bool{}, advice
	for i, step := range steps {
		if !v.isOwn(step) || tried[step.Place] || v.rewrites >= maxRewrites {
			continue
		}
		tried[step.Place] = true
		v.rewrites++
		for _, candidate := range rewrite.At(v.deps.Parsed(step.File), step.Line, v.localsBeside(n)) {
			edited, _, works := v.tryEdit(advice, candidate, step.Place, b, s)
			if input, found := v.nearestInput(steps, i); found {
				edited.Edit.Module, edited.Edit.Input = namesOf(input)
			}
			if works && edited.Rewrite != record.KeyByPosition {
				return edited
			}
			// Where there are names, a new one would shift the positions of the others.
			if works && best.Rewrite == 0 && !hasName(s.Addr) {
				best = edited
			}
		}
	}
	return best
}

// localsBeside returns a look-up for the locals in the module of n.
func (v *View) localsBeside(n Node) rewrite.Locals {
	return func(name string) (hclsyntax.Expression, []byte) {
		b := v.deps.Block(Node{Path: n.Path, Name: name})
		if b == nil || b.Args["value"] == nil || strings.HasSuffix(b.Ranges[0].Filename, ".json") {
			return nil, nil
		}
		return b.Args["value"].Syntax, v.deps.Source(b.Args["value"].Range.Filename)
	}
}

// tryEdit returns advice with an edit at a place, and whether that edit is one to advise.
func (v *View) tryEdit(
	advice record.Advice, candidate rewrite.Candidate, at record.Place, b record.Blocker, s record.Prerequisite,
) (_ record.Advice, moves []Move, works bool) {
	first, before, after := candidate.Lines()
	advice.Edit = record.Edit{Place: record.Place{File: at.File, Line: first}, Text: before, NewText: after}
	advice.Rewrite = candidate.Kind
	edited := v.withFile(at.File, candidate.File())
	if edited == nil || max(strings.Count(before, "\n"), strings.Count(after, "\n")) >= maxEditLines {
		return advice, nil, false
	}
	defer func() { v.bugs = append(v.bugs, edited.bugs...) }()
	view := edited.View(v.facts)
	keys := view.keysWithoutWait(b, s)
	switch {
	case keys == nil:
		return advice, nil, false
	case candidate.Dropped != nil:
		advice.Function = candidate.Dropped.Name
		return advice, nil, !v.changesList(v.Locate(at, ""), candidate.Dropped)
	case candidate.Kind != record.KeyByName:
		return advice, nil, true
	}
	if keys.Undecided && keys.Waits == nil {
		return advice, nil, false // the edit asks for something that the elements do not have
	}
	if keys.Undecided || arePositions(keys.Keys) {
		advice.Rewrite = record.KeyByPosition
	}
	var r renaming
	if probe := v.withFile(at.File, candidate.Probe()); probe != nil {
		r = v.renamingIn(probe, NodeOf(b.Block))
		v.bugs = append(v.bugs, probe.bugs...)
	}
	k := v.rekey(view, v.Locate(at, ""), r)
	advice.Edit.Moved, advice.Unmoved = MovedBlocks(k.listed()), addr.Sorted(slices.Collect(maps.Keys(k.unmoved)))
	advice.Reorders = k.reorders()
	// New keys would change whatever a block makes of them.
	k.rekeyed[NodeOf(b.Block)] = true
	usesItsKey := func(n Node) bool { return usesKey(edited.deps.Block(n)) }
	return advice, k.listed(), !slices.ContainsFunc(slices.Collect(maps.Keys(k.rekeyed)), usesItsKey)
}

// withFile returns the configuration with another file in the place of one, or nil for none.
func (v *View) withFile(name string, file *hcl.File) *Graph {
	if file == nil {
		return nil
	}
	return newGraph(v.deps.WithFile(name, file), v.rules, v.workspace, v.tofu)
}

// keysWithoutWait returns the keys of b, if they are valid and do not wait for the block of s.
func (v *View) keysWithoutWait(b record.Blocker, s record.Prerequisite) (keys *eval.Expansion) {
	v.ask(func() {
		scope, block := v.ev.Find(b.Addr)
		if block == nil || v.Err() != nil {
			return
		}
		x := scope.Expand(block)
		valid := !x.Secret && !x.Null && scope.Eval(nil, addr.NoKey, block.Repetition()).Kind() != value.Invalid
		sameBlock := func(wait value.Wait) bool { return NodeOf(wait.Addr) == NodeOf(s.Addr) }
		if valid && !slices.ContainsFunc(x.Waits.List(), sameBlock) {
			keys = x
		}
	})
	return keys
}
