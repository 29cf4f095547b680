package rewrite

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Candidate is one edit, which may reach into several files.
type Candidate struct {
	Kind record.Rewrite
	// Dropped is the functions that are taken out of the list Before, which leaves After.
	Dropped       []string
	Before, After hclsyntax.Expression
	OfResources   bool // After only lists attributes of resources, so no input can add to it
	// Inputs is the variables that the edit gives names to. Whatever uses one may get new keys.
	Inputs  []deps.Node
	FromSet bool // the old keys were a set's, so each.key becomes each.value
	// FromObject says that the old keys were written in an object, which keeps one of two equal ones.
	FromObject bool

	graph   *deps.Graph
	splices []splice
	probe   []splice // as splices, but each new key has the old one as its value
}

type splice struct {
	file     string
	from, to int // bytes
	text     string
}

func replacing(r hcl.Range, text string) splice {
	return splice{r.Filename, r.Start.Byte, r.End.Byte, text}
}

func inserting(file string, at int, text string) splice { return splice{file, at, at, text} }

// around replaces what outer has before and after inner.
func around(outer, inner hclsyntax.Expression, before, after string) []splice {
	o, i := outer.Range(), inner.Range()
	return []splice{{o.Filename, o.Start.Byte, i.Start.Byte, before}, {o.Filename, i.End.Byte, o.End.Byte, after}}
}

// written is an expression with the file that it stands in.
type written struct {
	hclsyntax.Expression
	source []byte
}

func writtenIn(g *deps.Graph, e hclsyntax.Expression) written {
	return written{e, g.Parsed(e.Range().Filename).Bytes}
}

func (w written) part(e hclsyntax.Expression) written { return written{e, w.source} }

func (w written) String() string { return string(w.Range().SliceBytes(w.source)) }

// isNative reports whether a range is in the syntax of HCL 2, where the ranges of its parts are exact.
func isNative(g *deps.Graph, r hcl.Range) bool {
	return g.Parsed(r.Filename) != nil && !strings.HasSuffix(r.Filename, ".json")
}

// nativeExprs returns all that a block evaluates for each of its instances.
func nativeExprs(g *deps.Graph, b *config.Block) []*config.Expr {
	return list.Filter(slices.Concat(b.Exprs(), b.Hooks, b.Checks), func(e *config.Expr) bool {
		return isNative(g, e.Range)
	})
}

// edited returns a part of a file with the splices in it made. Of two that overlap, the outer one counts.
func (c Candidate) edited(file string, from, to int) (text []byte) {
	source, splices := c.graph.Parsed(file).Bytes, list.Unique(append(list.FlatMap(c.splices, c.keptComments), c.splices...))
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	for _, s := range splices {
		if s.file == file && s.from >= from && s.to <= to {
			text, from = append(append(text, source[from:s.from]...), s.text...), s.to
		}
	}
	return append(text, source[from:to]...)
}

// keptComments puts the comments that a splice would drop above its line.
func (c Candidate) keptComments(s splice) (kept []splice) {
	source := c.graph.Parsed(s.file).Bytes
	for _, comment := range s.commentsIn(source) {
		if !strings.Contains(s.text, comment) {
			start := c.lineAbove(s)
			indent := source[start : len(source)-len(bytes.TrimLeft(source[start:], " \t"))]
			kept = append(kept, inserting(s.file, start, string(indent)+comment+"\n"))
		}
	}
	return kept
}

// lineAbove returns where the line of a splice starts, once the others have joined the lines before it.
func (c Candidate) lineAbove(s splice) int {
	start := bytes.LastIndexByte(c.graph.Parsed(s.file).Bytes[:s.from], '\n') + 1
	for _, other := range c.splices {
		if other.file == s.file && other.from < start && start <= other.to {
			return c.lineAbove(other)
		}
	}
	return start
}

// commentsIn returns the comments in the text that s replaces.
func (s splice) commentsIn(source []byte) (comments []string) {
	tokens, _ := hclsyntax.LexConfig(source[s.from:s.to], s.file, hcl.InitialPos) // the file has been parsed
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments = append(comments, strings.TrimSpace(string(token.Bytes)))
		}
	}
	return comments
}

// Sources returns the new text of each file that changes.
func (c Candidate) Sources() map[string][]byte {
	sources := map[string][]byte{}
	for _, file := range list.Unique(list.Map(c.splices, func(s splice) string { return s.file })) {
		sources[file] = c.edited(file, 0, len(c.graph.Parsed(file).Bytes))
	}
	return sources
}

// Probe is Sources for an edit of keys, with each old key as the value of the new one.
func (c Candidate) Probe() map[string][]byte {
	c.splices = c.probe
	return c.Sources()
}

// Lines returns the lines from the first that changes to the last, for an edit of one file.
func (c Candidate) Lines() record.Edit {
	all := c.splices[0]
	for _, s := range c.splices {
		all.from, all.to = min(all.from, s.from), max(all.to, s.to)
	}
	source := c.graph.Parsed(all.file).Bytes
	start := bytes.LastIndexByte(source[:all.from], '\n') + 1
	_, following, _ := bytes.Cut(source[all.to:], []byte("\n"))
	end := len(source) - len(following)
	lines := func(text []byte) string {
		return strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	}
	return record.Edit{
		Place: record.Place{File: all.file, Line: bytes.Count(source[:start], []byte("\n")) + 1},
		Text:  lines(source[start:end]), NewText: lines(c.edited(all.file, start, end)),
	}
}
