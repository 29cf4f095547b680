// Package config reads a configuration's files into blocks and expressions. It
// validates nothing, since the engine has; what it does not know it passes over.
package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tfstage/internal/model/list"
)

// Kind is the sort of thing that a Block declares.
type Kind uint8

// The kinds of block. Resource covers data and ephemeral blocks too.
const (
	Resource Kind = iota + 1
	Call
	Local
	Variable
	Output
	Provider
	Import
	Moved
	Removed
)

// Module is the merged content of one folder.
type Module struct {
	Blocks          []*Block
	Providers       []*Block // those of Blocks that configure a provider
	Backend         []*Expr  // the settings of the backend, which OpenTofu lets refer to values
	byName          map[string]*Block
	providerSources map[string]string // by local name
}

// Block returns the block with that name, or nil.
func (m *Module) Block(name string) *Block { return m.byName[name] }

// ProviderSource returns the provider that a local name stands for, as NAMESPACE/TYPE.
// The host is left out, since the two engines have different defaults.
func (m *Module) ProviderSource(localName string) string {
	words := strings.Split("hashicorp/"+strings.ToLower(cmp.Or(m.providerSources[localName], localName)), "/")
	return strings.Join(words[len(words)-2:], "/")
}

// Resolve returns the block that a reference names, or nil. For a type of block
// that ParseRef does not know, the reference's Attr is the rest of the name.
func (m *Module) Resolve(ref Ref) *Block {
	return cmp.Or(m.byName[ref.Name], m.byName[ref.Name+"."+ref.Attr])
}

// Block is a named thing in a module, with its overrides merged in.
type Block struct {
	Kind Kind
	// Name is how expressions refer to it: aws_vpc.main, data.t.n, module.m,
	// local.x, var.x. The others are output.x, provider.p[.alias], import.N, moved.N, removed.N.
	Name   string
	Ranges []hcl.Range      // the declaration, then its overrides
	Body                    // its own arguments; a local has one, "value"
	Meta   map[string]*Expr // the arguments that the engine interprets, lifecycle's included
	Checks []*Expr          // preconditions and postconditions
	Hooks  []*Expr          // what provisioners and connections are given
	// FirstCheck is the first condition of Checks, named by its kind.
	FirstCheck *Expr
	// Preconditions is the condition of each precondition.
	Preconditions []*Expr

	provisioners, connection []*Expr
}

// Body is a block's arguments and the blocks inside it.
type Body struct {
	Args   map[string]*Expr
	Nested []*Nested
}

// Nested is a block inside another.
type Nested struct {
	Type     string
	ForEach  *Expr // set for a dynamic block
	Iterator string
	Body
}

// Label returns the name without the word that gives its kind.
func (b *Block) Label() string {
	_, label, _ := strings.Cut(b.Name, ".")
	return label
}

// Managed reports whether b is a resource that the engine creates.
func (b *Block) Managed() bool { return b.Kind == Resource && strings.Count(b.Name, ".") == 1 }

// IsData reports whether b is a data source.
func (b *Block) IsData() bool { return strings.HasPrefix(b.Name, "data.") }

// IsEphemeral reports whether b is an ephemeral resource.
func (b *Block) IsEphemeral() bool { return strings.HasPrefix(b.Name, "ephemeral.") }

// ProvisionsOnDestroy reports whether deleting an object of b may run a provisioner.
func (b *Block) ProvisionsOnDestroy() bool {
	return slices.ContainsFunc(b.provisioners, func(e *Expr) bool {
		return e.Name == "when" && Dotted(e.Syntax) != "create"
	})
}

// ActionTriggers returns the action_trigger blocks of a resource.
func (b *Block) ActionTriggers() []*Nested {
	return list.Filter(b.Nested, func(n *Nested) bool { return n.Type == "action_trigger" })
}

// Repetition returns the argument that decides b's instances, or nil.
func (b *Block) Repetition() *Expr {
	return cmp.Or(b.Meta["count"], b.Meta["for_each"], b.Meta["enabled"])
}

// Inputs returns the expressions that b's value is made from: its body, and its count or for_each, which may be nil.
func (b *Block) Inputs() []*Expr { return append(b.Exprs(), b.Repetition()) }

// Sets reports whether the body has an argument or a nested block with that name.
func (b Body) Sets(name string) bool {
	return b.Args[name] != nil || slices.ContainsFunc(b.Nested, func(n *Nested) bool { return n.Type == name })
}

// Exprs returns every expression in the body, in a stable order.
func (b Body) Exprs() []*Expr {
	all := list.Map(slices.Sorted(maps.Keys(b.Args)), func(name string) *Expr { return b.Args[name] })
	for _, nested := range b.Nested {
		if nested.ForEach != nil {
			all = append(all, nested.ForEach)
		}
		all = append(all, nested.Exprs()...)
	}
	return all
}

// add takes in a block, or merges it into the one that it overrides.
func (m *Module) add(b *Block) {
	if base := m.byName[b.Name]; base != nil {
		base.override(b)
		return
	}
	m.Blocks, m.byName[b.Name] = append(m.Blocks, b), b
	if b.Kind == Provider {
		m.Providers = append(m.Providers, b)
	}
}

// notOverridden are the arguments that the engines accept in an override file and then ignore.
var notOverridden = map[Kind][]string{
	Resource: {"replace_triggered_by", "enabled"},
	Call:     {"enabled"},
	Provider: {"for_each"},
}

// override merges the block of an override file into b, as the engines do.
func (b *Block) override(with *Block) {
	b.Ranges = append(b.Ranges, with.Ranges...)
	for name, e := range with.Meta {
		emptyList := (name == "ignore_changes" || name == "providers") && e.empty()
		keepsAll := name == "ignore_changes" && b.Meta[name] != nil && Dotted(b.Meta[name].Syntax) == "all"
		if !emptyList && !keepsAll && !slices.Contains(notOverridden[b.Kind], name) {
			b.Meta[name] = e
		}
	}
	// In JSON a nested block reads as an argument, so either takes the place of the other.
	maps.DeleteFunc(b.Args, func(name string, _ *Expr) bool { return with.Sets(name) })
	maps.Copy(b.Args, with.Args)
	b.Nested = append(slices.DeleteFunc(b.Nested, func(n *Nested) bool { return with.Sets(n.Type) }), with.Nested...)
	if with.provisioners != nil {
		b.provisioners = with.provisioners
	}
	if with.connection != nil {
		b.connection = with.connection
	}
	b.Hooks = slices.Concat(b.provisioners, b.connection)
}
