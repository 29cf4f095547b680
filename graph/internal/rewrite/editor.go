package rewrite

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/list"
)

// editor collects the changes to several blocks that make one edit.
type editor struct {
	finder
	splices  []splice
	possible bool
}

func (e *editor) addDependsOn(b *config.Block, items string) {
	has := b.Meta["depends_on"]
	switch {
	case e.syntaxOf(b) == nil || !slices.Contains([]config.Kind{config.Resource, config.Call, config.Output}, b.Kind):
		e.possible = false
	case has == nil:
		e.addArgument(b, "depends_on = ["+items+"]")
	case len(has.Items()) == 0:
		e.splices = append(e.splices, replacing(has.Range, "["+items+"]"))
	case !slices.Contains(list.Map(has.Items(), config.Dotted), items):
		last := has.Items()[len(has.Items())-1].Range()
		e.splices = append(e.splices, inserting(last.Filename, last.End.Byte, ", "+items))
	}
}

// addArgument puts a line at the end of a block. A block on one line can have only one, so that is opened up.
func (e *editor) addArgument(b *config.Block, line string) {
	block := e.syntaxOf(b)
	if block == nil {
		e.possible = false
		return
	}
	file, open, end := block.Range().Filename, block.OpenBraceRange.End, block.CloseBraceRange.Start
	source := e.Parsed(file).Bytes
	last := splice{file, len(bytes.TrimRight(source[:end.Byte], " \t\r\n")), end.Byte, "\n\n  " + line + "\n"}
	if last.from == open.Byte {
		last.text = last.text[1:]
	} else if open.Line == end.Line {
		first := len(source) - len(bytes.TrimLeft(source[open.Byte:], " \t"))
		e.splices = append(e.splices, splice{file, open.Byte, first, "\n  "})
	}
	e.splices = append(e.splices, last)
}

// remove takes out an argument, and leaves its comments.
func (e *editor) remove(argument *hclsyntax.Attribute) {
	s, source := replacing(argument.Range(), ""), e.Parsed(argument.Range().Filename).Bytes
	for _, comment := range s.commentsIn(source) {
		s.text += comment + "\n  "
	}
	if rest, _, _ := bytes.Cut(source[s.to:], []byte("\n")); len(bytes.TrimSpace(rest)) == 0 {
		if s.text = strings.TrimSpace(s.text); s.text == "" {
			s.from = len(bytes.TrimRight(source[:s.from], " \t\r\n"))
		}
	}
	e.splices = append(e.splices, s)
}
