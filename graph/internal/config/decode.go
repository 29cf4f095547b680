package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/internal/model/list"
)

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "locals"},
	{Type: "terraform"},
	{Type: "import"},
	{Type: "moved"},
	{Type: "removed"},
}}

// innerSchema distinguishes the blocks in a JSON body from its arguments.
var innerSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "lifecycle"},
	{Type: "action_trigger"},
	{Type: "required_providers"},
	{Type: "precondition"},
	{Type: "postcondition"},
	{Type: "connection"},
	{Type: "provisioner", LabelNames: []string{"type"}},
	{Type: "dynamic", LabelNames: []string{"type"}},
}}

var kinds = map[string]Kind{
	"resource": Resource, "data": Resource, "ephemeral": Resource, "module": Call,
	"variable": Variable, "output": Output, "provider": Provider, "import": Import, "moved": Moved, "removed": Removed,
}

var metaArguments = map[Kind][]string{
	Resource: {"count", "for_each", "depends_on", "provider"},
	Call:     {"count", "for_each", "depends_on", "providers", "source", "version"},
	Variable: {"type", "default", "sensitive", "ephemeral", "nullable", "description"},
	Output:   {"type", "depends_on", "sensitive", "ephemeral", "description"},
	Provider: {"for_each", "alias", "version"},
	Import:   {"for_each", "to", "provider"},
	Moved:    {"from", "to"},
	Removed:  {"from"},
}

// staticArguments hold addresses or types, which may be written in quotes.
var staticArguments = []string{
	"depends_on", "provider", "providers", "type", "from", "to", "ignore_changes", "replace_triggered_by",
}

func (m *Module) decode(file hcl.Body) {
	content, _, _ := file.PartialContent(fileSchema)
	if body, ok := file.(*hclsyntax.Body); ok {
		for _, block := range body.Blocks {
			if block.Type != "locals" && block.Type != "terraform" && kinds[block.Type] == 0 {
				content.Blocks = append(content.Blocks, block.AsHCLBlock())
			}
		}
	}
	for _, block := range content.Blocks {
		end := block.Body.MissingItemRange()
		if body, ok := block.Body.(*hclsyntax.Body); ok {
			end = body.SrcRange
		}
		m.declare(block.Type, block.Labels, hcl.RangeBetween(block.DefRange, end), decodeBody(block.Body))
	}
}

// declare sorts a top-level block's content into a Block.
func (m *Module) declare(blockType string, labels []string, whole hcl.Range, body Body) {
	if blockType == "terraform" {
		m.declareSettings(body)
		return
	}
	if blockType == "locals" {
		for _, e := range body.Exprs() {
			value := Body{Args: map[string]*Expr{"value": e}}
			m.add(&Block{Kind: Local, Name: "local." + e.Name, Ranges: []hcl.Range{e.Range}, Body: value})
		}
		return
	}
	b := &Block{Kind: kinds[blockType], Ranges: []hcl.Range{whole}, Meta: map[string]*Expr{}}
	b.Args = body.Args
	if b.Kind == 0 && len(labels) != 2 {
		return
	}
	// A newer type of block, such as action, is taken to wait for all that it refers to.
	b.Kind = cmp.Or(b.Kind, Resource)
	for _, name := range metaArguments[b.Kind] {
		if e := b.Args[name]; e != nil {
			b.Meta[name] = e
			delete(b.Args, name)
		}
	}
	b.sortNested(body.Nested)
	b.Hooks = slices.Concat(b.provisioners, b.connection)
	for _, name := range staticArguments {
		if e := b.Meta[name]; e != nil {
			e.Syntax = unquoted(e.Syntax)
		}
	}
	switch label := strings.Join(labels, "."); {
	case blockType == "resource":
		b.Name = label
	case b.Kind == Variable:
		b.Name = "var." + label
	case b.Kind == Import || b.Kind == Moved || b.Kind == Removed:
		b.Name = fmt.Sprintf("%s.%d", blockType, len(m.Blocks))
	case b.Meta["alias"] != nil:
		b.Name = "provider." + label + "." + b.Meta["alias"].Text()
	default:
		b.Name = blockType + "." + label
	}
	m.add(b)
}

func (m *Module) declareSettings(settings Body) {
	if inJSON := settings.Args["backend"]; inJSON != nil {
		m.Backend = append(m.Backend, inJSON)
	}
	for _, nested := range settings.Nested {
		if nested.Type == "backend" {
			m.Backend = append(m.Backend, nested.Exprs()...)
		}
		if nested.Type != "required_providers" {
			continue
		}
		for name, requirement := range nested.Args {
			m.providerSources[name] = requirement.member("source")
		}
	}
}

func (b *Block) sortNested(blocks []*Nested) {
	for _, nested := range blocks {
		switch nested.Type {
		case "lifecycle":
			maps.Copy(b.Meta, nested.Args)
			b.sortNested(nested.Nested)
		case "precondition", "postcondition", "validation":
			b.Checks = append(b.Checks, nested.Exprs()...)
			condition := nested.Args["condition"]
			if b.FirstCheck == nil && condition != nil {
				b.FirstCheck = &Expr{Name: nested.Type, Syntax: condition.Syntax, Range: condition.Range}
			}
			if nested.Type == "precondition" && condition != nil {
				b.Preconditions = append(b.Preconditions, condition)
			}
		case "provisioner":
			b.provisioners = append(b.provisioners, nested.Exprs()...)
		case "connection":
			b.connection = append(b.connection, nested.Exprs()...)
		default:
			b.Nested = append(b.Nested, nested)
		}
	}
}

func decodeBody(raw hcl.Body) Body {
	body := Body{Args: map[string]*Expr{}}
	attributes, blocks := split(raw)
	for name, a := range attributes {
		body.Args[name] = &Expr{Name: name, Syntax: native(a.Expr), Range: a.Expr.Range(), written: a.Expr}
	}
	for _, block := range blocks {
		nested := &Nested{Type: block.Type, Body: decodeBody(block.Body)}
		if block.Type == "dynamic" && len(block.Labels) == 1 {
			nested = decodeDynamic(block.Labels[0], nested.Body)
		}
		body.Nested = append(body.Nested, nested)
	}
	return body
}

func decodeDynamic(blockType string, body Body) *Nested {
	dynamic := &Nested{Type: blockType, ForEach: body.Args["for_each"], Iterator: blockType}
	if iterator := body.Args["iterator"]; iterator != nil {
		dynamic.Iterator = cmp.Or(Dotted(unquoted(iterator.Syntax)), blockType)
	}
	if i := slices.IndexFunc(body.Nested, func(n *Nested) bool { return n.Type == "content" }); i >= 0 {
		dynamic.Body = body.Nested[i].Body
	} else if content := body.Args["content"]; content != nil {
		dynamic.Args = map[string]*Expr{"content": content}
	}
	return dynamic
}

func split(raw hcl.Body) (hcl.Attributes, hcl.Blocks) {
	body, isNative := raw.(*hclsyntax.Body)
	if !isNative {
		content, rest, _ := raw.PartialContent(innerSchema)
		attributes, _ := rest.JustAttributes()
		return attributes, content.Blocks
	}
	attributes := make(hcl.Attributes, len(body.Attributes))
	for name, a := range body.Attributes {
		attributes[name] = a.AsHCLAttribute()
	}
	return attributes, list.Map(body.Blocks, (*hclsyntax.Block).AsHCLBlock)
}
