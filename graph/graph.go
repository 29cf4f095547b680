// Package graph works out, from a configuration and a plan's values, which
// blocks are blocked, which resources they wait for and by what path, and what
// the lifecycle settings around those resources imply. It starts no process.
package graph

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/memo"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Dialect is how one engine reads and evaluates a configuration.
type Dialect struct {
	Tofu   bool // reads .tofu files
	Legacy bool // Terraform 0.11
	Rules
}

// Rules are the ways in which engines differ on what is unknown or sensitive.
type Rules = eval.Rules

// Node is a block in every instance of its module.
type Node = deps.Node

// NodeOf returns the node that an address belongs to.
func NodeOf(a addr.Addr) Node { return deps.NodeOf(a) }

func placeOf(r hcl.Range) record.Place { return config.PlaceOf(r) }

// Graph is one configuration. Each module is parsed once, when a question first enters it.
type Graph struct {
	deps      *deps.Graph
	rules     eval.Rules
	workspace string
	tofu      bool
	// These are asked at every stage, and have to read every file.
	derivedProviders func() bool
	ephemerals       func() []Node
	uuids            func() []Node
	optionalReads    func() (calls map[hcl.Range]bool, readers []Node)
	bugs             []error
}

// Open returns the configuration in dir, whose modules init recorded in dataDir.
func Open(dir, dataDir, workspace string, d Dialect) *Graph {
	loader := config.NewLoader(dir, dataDir, config.Syntax{Tofu: d.Tofu, Legacy: d.Legacy})
	return newGraph(loader, d.Rules, workspace, d.Tofu)
}

// WithSources returns the configuration with other content in some files, which are named as in a place.
func (g *Graph) WithSources(edited map[string][]byte) *Graph {
	return newGraph(g.deps.WithSources(edited), g.rules, g.workspace, g.tofu)
}

func newGraph(loader *config.Loader, rules Rules, workspace string, tofu bool) *Graph {
	g := &Graph{deps: deps.New(loader), rules: rules, workspace: workspace, tofu: tofu}
	g.derivedProviders, g.ephemerals = sync.OnceValue(g.findDerivedProviders), sync.OnceValue(g.findEphemerals)
	g.uuids, g.optionalReads = sync.OnceValue(g.findUUIDs), sync.OnceValues(g.findOptionalReads)
	return g
}

// Err returns the first failure to read a module. Answers given since may lack something.
func (g *Graph) Err() error { return g.deps.Err() }

// InternalErrors returns the faults of tfstage's own that questions have met so far.
// Each left only its own question unanswered.
func (g *Graph) InternalErrors() []error { return g.bugs }

// Locate returns the blocks that a diagnostic can be about. There are several
// when more than one call uses the folder. context may be empty.
func (g *Graph) Locate(at record.Place, context string) []Node {
	file := g.deps.Resolve(filepath.FromSlash(at.File))
	folder, err := os.Stat(filepath.Dir(file))
	if err != nil || at.File == "" {
		return nil
	}
	var found []Node
	hasPlace := func(r hcl.Range) bool {
		return config.Spans(r, at.Line) && filepath.Base(r.Filename) == filepath.Base(file)
	}
	sameFolder := map[string]bool{}
	for _, path := range g.deps.Paths() {
		if !memo.Get(sameFolder, g.deps.Dir(path), func() bool {
			info, err := os.Stat(g.deps.Resolve(g.deps.Dir(path)))
			return err == nil && os.SameFile(folder, info)
		}) {
			continue
		}
		var here, named []Node
		for _, b := range g.deps.Module(path).Blocks {
			if slices.ContainsFunc(b.Ranges, hasPlace) {
				here = append(here, Node{Path: path, Name: b.Name})
				// A line can hold many blocks, as in JSON that a program wrote.
				if strings.HasPrefix(strings.TrimPrefix(context, "resource.")+".", b.Name+".") {
					named = append(named, here[len(here)-1])
				}
			}
		}
		if named != nil {
			here = named
		}
		found = append(found, here...)
	}
	return found
}

// Variable is what the block of a root variable says.
type Variable struct {
	Description string
	Sensitive   bool
	Ephemeral   bool // no plan holds the value that it was given
	TakesText   bool // its type is primitive or left out, so an answer to a prompt is not read as an expression
}

// Variable returns the root variable with a name.
func (g *Graph) Variable(name string) Variable {
	var meta map[string]*config.Expr
	if b := g.deps.Block(Node{Name: "var." + name}); b != nil {
		meta = b.Meta
	}
	// Terraform 0.11 has its types in quotes.
	declared, primitives := meta["type"], []string{"string", "number", "bool"}
	takesText := declared == nil || slices.Contains(primitives, cmp.Or(config.Dotted(declared.Syntax), declared.Text()))
	return Variable{meta["description"].Text(), meta["sensitive"].Is(true), meta["ephemeral"].Is(true), takesText}
}
