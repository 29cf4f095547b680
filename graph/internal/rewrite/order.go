package rewrite

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// orderVariable is the input through which a module learns what it has to come after.
const orderVariable = "comes_after"

const orderDeclaration = `
variable "` + orderVariable + `" {
  description = "What the resources have to come after. Unlike depends_on, it lets data sources be read at plan time."
  type        = any
  default     = null
}
`

// mover takes a depends_on off a read, and keeps the order of everything else.
type mover struct {
	finder
	read     deps.Node
	splices  []splice
	possible bool
}

// orderUsers gives the items of the read's depends_on to the blocks that use it.
func (m *mover) orderUsers(items string) {
	deps.Walk([]deps.Node{m.read}, func(used deps.Node) (passedOn []deps.Node) {
		for _, b := range m.Module(used.Path).Blocks {
			user := deps.Node{Path: used.Path, Name: b.Name}
			edges := slices.Concat(m.Edges(user), m.Referred(user.Path, b.Exprs()...))
			switch {
			case !slices.ContainsFunc(edges, func(e deps.Edge) bool { return e.To == used }):
			case b.Kind == config.Local || MayComeEarly(m.Graph, user):
				passedOn = append(passedOn, user)
			default:
				m.addDependsOn(b, items)
			}
		}
		return passedOn
	})
}

// orderModule has the blocks of a called module depend on its orderVariable, and hands that on towards the read.
func (m *mover) orderModule(call deps.Node) {
	path := addr.Join(call.Path, m.Block(call).Label())
	module, isDeclared := m.Module(path), false
	m.possible = m.possible && m.Block(call).Args[orderVariable] == nil
	for _, b := range module.Blocks {
		n := deps.Node{Path: path, Name: b.Name}
		isOrdered := func(need deps.Node) bool { return need.Path == path && m.Block(need) != nil && m.Block(need).Managed() }
		switch {
		case b.Name == "var."+orderVariable:
			isDeclared = true
		case b.Kind == config.Call && slices.Contains(m.read.Enclosing(), n):
			m.addArgument(b, orderVariable+" = var."+orderVariable)
			m.orderModule(n)
		case MayComeEarly(m.Graph, n):
		case (b.Managed() || b.Kind == config.Output) && slices.ContainsFunc(m.Needs(n), isOrdered):
		case b.Kind == config.Resource || b.Kind == config.Call || b.Kind == config.Output:
			m.addDependsOn(b, "var."+orderVariable)
		}
	}
	// The variable goes beside the others.
	isVariable := func(b *config.Block) bool { return b.Kind == config.Variable }
	beside := module.Blocks[max(slices.IndexFunc(module.Blocks, isVariable), 0)]
	if m.possible = m.possible && m.syntaxOf(beside) != nil; m.possible && !isDeclared {
		file := beside.Ranges[0].Filename
		declaration := inserting(file, len(m.Parsed(file).Bytes), orderDeclaration)
		if !bytes.HasSuffix(m.Parsed(file).Bytes, []byte("\n")) {
			declaration.text = "\n" + orderDeclaration
		}
		m.splices = append(m.splices, declaration)
	}
}

func (m *mover) addDependsOn(b *config.Block, items string) {
	has := b.Meta["depends_on"]
	switch {
	case m.syntaxOf(b) == nil || !slices.Contains([]config.Kind{config.Resource, config.Call, config.Output}, b.Kind):
		m.possible = false
	case has == nil:
		m.addArgument(b, "depends_on = ["+items+"]")
	case len(has.Items()) == 0:
		m.splices = append(m.splices, replacing(has.Range, "["+items+"]"))
	case !slices.Contains(list.Map(has.Items(), config.Dotted), items):
		last := has.Items()[len(has.Items())-1].Range()
		m.splices = append(m.splices, inserting(last.Filename, last.End.Byte, ", "+items))
	}
}

// addArgument puts a line at the end of a block. A block on one line can have only one, so that is opened up.
func (m *mover) addArgument(b *config.Block, line string) {
	block := m.syntaxOf(b)
	if block == nil {
		m.possible = false
		return
	}
	file, open, end := block.Range().Filename, block.OpenBraceRange.End, block.CloseBraceRange.Start
	source := m.Parsed(file).Bytes
	last := splice{file, len(bytes.TrimRight(source[:end.Byte], " \t\r\n")), end.Byte, "\n\n  " + line + "\n"}
	if last.from == open.Byte {
		last.text = last.text[1:]
	} else if open.Line == end.Line {
		first := len(source) - len(bytes.TrimLeft(source[open.Byte:], " \t"))
		m.splices = append(m.splices, splice{file, open.Byte, first, "\n  "})
	}
	m.splices = append(m.splices, last)
}

// remove takes out an argument, and leaves its comments.
func (m *mover) remove(argument *hclsyntax.Attribute) {
	s, source := replacing(argument.Range(), ""), m.Parsed(argument.Range().Filename).Bytes
	tokens, _ := hclsyntax.LexConfig(source[s.from:s.to], s.file, argument.Range().Start) // the file has been parsed
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			s.text += strings.TrimSpace(string(token.Bytes)) + "\n  "
		}
	}
	if rest, _, _ := bytes.Cut(source[s.to:], []byte("\n")); len(bytes.TrimSpace(rest)) == 0 {
		if s.text = strings.TrimSpace(s.text); s.text == "" {
			s.from = len(bytes.TrimRight(source[:s.from], " \t\r\n"))
		}
	}
	m.splices = append(m.splices, s)
}
