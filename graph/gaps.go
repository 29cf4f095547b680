package graph

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// These questions are about values that a plan has, and that a later plan of the same run will not.

var (
	mentionsFile  = regexp.MustCompile(`file\w*\s*\(`)
	mentionsClock = regexp.MustCompile(`plantimestamp`)
)

// doubting returns the same view with some doubts. They spread no further than the values that they decide.
func (v *View) doubting(doubts eval.Doubts) *View {
	view := v.View(v.facts)
	view.ev.Doubts, view.ev.Rules.PreciseTry, view.ev.Rules.ShortCircuits = doubts, true, true
	return view
}

// Gaps returns the parts of some changes that will not stay as planned. varying is what has been seen to
// differ in every plan, and unwritten the reads of files that an early stage is to write.
// Where a question cannot be answered there is no gap, so that the value is held against later plans.
func (v *View) Gaps(changes []*plan.Change, varying plan.Gaps, unwritten []OptionalFile) plan.Gaps {
	doubts := eval.Doubts{FileCalls: map[hcl.Range]bool{}, Varying: plan.Gaps{}}
	maps.Copy(doubts.Varying, varying)
	for _, file := range unwritten {
		doubts.FileCalls[file.call] = true
	}
	inDoubt := len(varying)+len(unwritten) > 0
	for range v.deps.Blocks(mentionsClock) {
		inDoubt = true
		break
	}
	view, gaps := v.doubting(doubts), plan.Gaps{}
	for _, c := range changes {
		b := v.deps.Block(NodeOf(c.Addr))
		mayHaveGap := b != nil && (inDoubt || hasDynamic(b.Body) && plan.AnyFlagged(c.AfterUnknown))
		if !mayHaveGap || c.Deposed || c.Removes() {
			continue
		}
		found := slices.Clone(varying[c.Addr])
		// Where plans have shown which parts of an attribute vary, that is more exact.
		unseen := func(gap plan.Gap) bool { return gap.Cause != plan.Varies || !varying.Touch(c.Addr, gap.Path[0]) }
		view.ask(func() {
			if scope, _ := view.ev.Find(c.Addr); scope != nil {
				found = append(found, list.Filter(scope.Gaps(b, c), unseen)...)
			}
		})
		if len(found) > 0 {
			gaps[c.Addr] = list.UniqueBy(found, func(gap plan.Gap) string { return strings.Join(gap.Path, "\x00") })
		}
	}
	return gaps
}

func hasDynamic(body config.Body) bool {
	return slices.ContainsFunc(body.Nested, func(n *config.Nested) bool { return n.ForEach != nil || hasDynamic(n.Body) })
}

// OptionalFile is a missing file that a block reads with no error, and gets another value for.
type OptionalFile struct {
	Reader      Node
	Path        string // or a pattern
	Place       record.Place
	DecidesKeys bool

	call hcl.Range
}

// OptionalFileReaders returns the blocks that may be given the result of a call which survives a missing file.
// It needs no values.
func (g *Graph) OptionalFileReaders() []Node {
	_, readers := g.optionalReads()
	return readers
}

func (g *Graph) findOptionalReads() (calls map[hcl.Range]bool, readers []Node) {
	var callers []Node
	calls = map[hcl.Range]bool{}
	for n, b := range g.deps.Blocks(mentionsFile) {
		for _, call := range list.FlatMap(present(b.Inputs()), optionalCalls) {
			calls[call.Range()], callers = true, append(callers, n)
		}
	}
	if len(callers) == 0 {
		return nil, nil
	}
	downstream := g.deps.Downstream(callers...)
	for n, b := range g.deps.Blocks(nil) {
		shows := b.Kind == config.Resource || b.Kind == config.Call || b.Kind == config.Output && n.Path == ""
		if shows && downstream.Has(n) {
			readers = append(readers, n)
		}
	}
	return calls, readers
}

// optionalCalls returns the calls of file functions that give no error for a missing file.
func optionalCalls(e *config.Expr) (found []*hclsyntax.FunctionCallExpr) {
	for _, call := range config.Find[*hclsyntax.FunctionCallExpr](e.Syntax) {
		switch strings.TrimPrefix(call.Name, "core::") {
		case "fileexists", "fileset":
			found = append(found, call)
		case "try", "can":
			reads := func(inner *hclsyntax.FunctionCallExpr) bool { return readsFile.MatchString(inner.Name) }
			found = append(found, list.Filter(config.Find[*hclsyntax.FunctionCallExpr](call), reads)...)
		}
	}
	return found
}

// OptionalFiles returns the missing files whose absence decides a value of a block that passes a test.
func (v *View) OptionalFiles(passes func(Node) bool) (found []OptionalFile) {
	calls, readers := v.optionalReads()
	view := v.doubting(eval.Doubts{FileCalls: calls})
	for _, n := range list.Filter(list.Filter(readers, v.wanted), passes) {
		note := func(waits *value.Waits, decidesKeys bool) {
			for _, wait := range waits.List() {
				if wait.Kind == value.File && wait.Confidence < record.Possible {
					found = append(found, OptionalFile{n, wait.Name, placeOf(wait.Range), decidesKeys, wait.Range})
				}
			}
		}
		view.ask(func() {
			for _, scope := range view.ev.Scopes(n.Path) {
				keys, arguments := scope.Waits(v.deps.Block(n))
				note(keys, true)
				note(arguments, false)
			}
		})
	}
	return list.Unique(found)
}

// MayWriteFile reports whether a resource has a provisioner, or an argument whose name passes a test.
func (g *Graph) MayWriteFile(n Node, namesFile func(argument string) bool) bool {
	b := g.deps.Block(n)
	return b != nil && (len(b.Hooks) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(b.Args)), namesFile))
}
