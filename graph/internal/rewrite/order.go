package rewrite

import (
	"bytes"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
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
	editor
	read deps.Node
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
