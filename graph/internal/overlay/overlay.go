// Package overlay writes the files that a stage is planned with, beside the user's own.
// Unlike the trial's copy, such a plan is applied, so the engine stays in the real folder.
package overlay

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/memo"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
)

// Edits is how the configuration of one plan differs from the user's.
type Edits struct {
	// Helpers is more resources. Each comes after some blocks of its module, and passes create_before_destroy on to them.
	Helpers map[deps.Node][]string
	Held    []deps.Node // resources whose objects get no change
	Emptied []deps.Node // resources and calls that have no instance
	Outputs []deps.Node // root outputs that a targeted plan leaves as they are stored
	Unknown []deps.Node // locals, outputs, module variables and data sources that are given unknown values
	// NoBuiltin is set for Terraform before 1.4, which lacks terraform_data.
	NoBuiltin bool
}

// Two resources are declared and never created. The engine leaves out an output that needs an untargeted resource.
// To a refresh-only plan, and to its apply, a resource that is not in the state is unknown.
const (
	untargeted = addr.HelperPrefix + "0"
	absent     = addr.HelperPrefix + "unknown"
)

// additions is the blocks that one module gets, as JSON.
type additions struct {
	overrides []string
	resources map[string]string // bodies by name
}

// Files returns what the engine needs to plan with the edits. It is empty if there are none.
func (e Edits) Files(g *deps.Graph) inputs.Overlay {
	modules := map[string]*additions{}
	in := func(path string) *additions {
		return memo.Get(modules, path, func() *additions { return &additions{resources: map[string]string{}} })
	}
	for helper, after := range e.Helpers {
		in(helper.Path).resources[helper.Name] = fmt.Sprintf(
			`{"depends_on": [%s], "lifecycle": {"create_before_destroy": true}}`, strings.Join(list.Map(after, quoted), ", "))
	}
	for _, n := range e.Held {
		in(n.Path).override(n.Name, "lifecycle", `{"ignore_changes": "all"}`)
	}
	for _, n := range e.Emptied {
		argument := g.Block(n).Repetition().Name
		in(n.Path).override(n.Name, argument, map[string]string{"count": "0", "for_each": "{}"}[argument])
	}
	for _, n := range e.Outputs {
		in("").override(n.Name, "value", in("").valueOf(untargeted))
	}
	for _, n := range e.Unknown {
		e.makeUnknown(g, n, in)
	}
	files := inputs.Overlay{}
	for path, added := range modules {
		files[path] = added.files(g, path)
	}
	return files
}

func (e Edits) makeUnknown(g *deps.Graph, n deps.Node, in func(path string) *additions) {
	unknown := func(path string) string {
		if e.NoBuiltin {
			return `"${jsondecode(timestamp() == \"\" ? \"0\" : \"null\")}"` // null in the apply
		}
		return in(path).valueOf(absent)
	}
	switch b := g.Block(n); {
	case b == nil:
	case b.Kind == config.Local:
		in(n.Path).overrides = append(in(n.Path).overrides, nested(unknown(n.Path), "locals", b.Label()))
	case b.Kind == config.Output:
		in(n.Path).override(n.Name, "value", unknown(n.Path))
	case b.Kind == config.Variable && g.Argument(n) != nil:
		call := deps.CallOf(n.Path)
		in(call.Path).override(call.Name, b.Label(), unknown(call.Path))
	case b.IsData():
		for _, name := range slices.Sorted(maps.Keys(b.Args)) {
			if len(b.Args[name].Refs()) > 0 {
				in(n.Path).override(n.Name, name, unknown(n.Path))
			}
		}
	}
}

// valueOf declares a resource, and returns a reference to it that has no type yet.
func (a *additions) valueOf(resource string) string {
	a.resources[resource] = "{}"
	return quoted("${" + resource + ".output}")
}

func (a *additions) override(block, argument, value string) {
	a.overrides = append(a.overrides, nested(value, append(labelsOf(block), argument)...))
}

// files returns the added files. A module other than the root may be shared, so its own files are copied too.
func (a *additions) files(g *deps.Graph, path string) map[string][]byte {
	declared := list.Map(slices.Sorted(maps.Keys(a.resources)), func(name string) string {
		return nested(a.resources[name], labelsOf(name)...)
	})
	file := func(blocks []string) []byte { return []byte("[" + strings.Join(blocks, ",\n") + "]") }
	files := map[string][]byte{inputs.OverlayOverrides: file(a.overrides), inputs.OverlayBlocks: file(declared)}
	if path != "" {
		for _, name := range g.Files(path) {
			files[filepath.Base(name)] = withRealPath(name, g.Source(name), filepath.ToSlash(g.Dir(path)))
		}
	}
	return files
}

// labelsOf returns the type and the labels of the block that expressions know by a name.
func labelsOf(name string) []string {
	words := strings.Split(name, ".")
	if slices.Contains([]string{"module", "output", "data", "ephemeral"}, words[0]) {
		return words
	}
	return append([]string{"resource"}, words...)
}

// nested returns a JSON value inside one object for each key, the first outermost.
func nested(value string, keys ...string) string {
	for _, key := range slices.Backward(keys) {
		value = "{" + quoted(key) + ": " + value + "}"
	}
	return value
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string always can be
	return string(encoded)
}
