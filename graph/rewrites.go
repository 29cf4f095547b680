package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tfstage/graph/internal/deps"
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

// withRewrite returns advice with a mechanical edit in the user's code, if the evaluator finds that one ends the wait.
func (v *View) withRewrite(advice record.Advice, b Blocker, s Source, steps []step) record.Advice {
	if block := v.deps.Block(b.node); block == nil || block.Repetition() == nil || block.Repetition().Name != b.Argument {
		return advice
	}
	tried := map[Place]bool{}
	for i, step := range steps {
		if !step.own || tried[step.Place] || v.rewrites >= maxRewrites {
			continue
		}
		tried[step.Place] = true
		v.rewrites++
		for _, candidate := range rewrite.At(v.deps.Parsed(step.Place.File), step.Place.Line) {
			first, before, after := candidate.Lines()
			// New keys would change whatever the block makes of them.
			changesMeaning := candidate.Kind == record.KeyByPosition && advice.UsesKey
			if changesMeaning || strings.Count(before, "\n") >= maxEditLines || !v.endsWait(step.Place.File, candidate.File(), b, s) {
				continue
			}
			edit := record.Edit{Place: record.Place{File: step.Place.File, Line: first}, Text: before, NewText: after}
			if input, found := nearestInput(steps, i); found {
				edit.Module, edit.Input = namesOf(input)
			}
			advice.Edit, advice.Rewrite, advice.Function = edit, candidate.Kind, candidate.Function
			return advice
		}
	}
	return advice
}

// endsWait reports whether, with a file's content changed, b's keys are valid and no longer wait for the block of s.
func (v *View) endsWait(name string, file *hcl.File, b Blocker, s Source) (ends bool) {
	if file == nil {
		return false
	}
	edited := &Graph{deps: deps.New(v.deps.WithFile(name, file)), rules: v.rules, workspace: v.workspace}
	after := edited.View(v.facts)
	after.ask(func() {
		scope, block := after.ev.Find(b.Addr)
		if block == nil || edited.Err() != nil {
			return
		}
		x := scope.Expand(block)
		valid := !x.Secret && !x.Null && scope.Eval(nil, addr.NoKey, block.Repetition()).Kind() != value.Invalid
		ends = valid && !slices.ContainsFunc(x.Waits.List(), func(wait value.Wait) bool { return NodeOf(wait.Addr) == NodeOf(s.Addr) })
	})
	v.bugs = append(v.bugs, edited.bugs...)
	return ends
}
