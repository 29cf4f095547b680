// Package fill writes the copy of a configuration that a trial plan is made of: one in which
// blocked keys are filled in. It also tells what that plan's addresses and lines mean in the original.
package fill

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/eval"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
)

// Copy is the changed files, with what is known of the changes.
type Copy struct {
	inputs.Copy
	// These are left out of its plan, with all that depends on them: providers that would start without
	// their settings, and calls that would start something for an instance that may never exist.
	UnsetProviders []deps.Node
	UnsafeCalls    map[deps.Node]bool
	// Vague is what an unknown of the copy's own making can reach, and Retyped what may get
	// a list for a set, or a value that an unknown key overrides.
	Vague, Retyped *deps.Downstream

	graph    *deps.Graph
	files    files
	places   map[string][]place  // by module path
	fillings map[string]*filling // by the at of the place, followed by the name of the block
	filled   map[deps.Node][]*filling
	expected map[addr.Addr]*plan.Object // the results that the copy gives some data sources
	secrets  secrets
	starts   map[string]bool
	// abspath() starts from namedRoot. Without -chdir that is the shell's name for realRoot, which may hold a link.
	realRoot, namedRoot string
	vague, retyped      []deps.Node // the blocks that Vague and Retyped start from
}

// New returns the copy, which has no files if there is nothing to fill in. It is one question for ev, which has a Trial.
func New(graph *deps.Graph, ev *eval.Evaluator, behind *deps.Downstream) (*Copy, error) {
	c := &Copy{
		UnsafeCalls: map[deps.Node]bool{}, graph: graph, files: files{graph.Loader, map[string]*file{}},
		places: map[string][]place{}, fillings: map[string]*filling{},
		filled: map[deps.Node][]*filling{}, secrets: secrets{}, starts: map[string]bool{}, expected: ev.Expected,
	}
	if c.survey(place{Scope: ev.Scopes("")[0], at: rootAt}); len(c.filled)+len(c.expected) == 0 {
		return c, nil
	}
	if err := c.findRoot(); err != nil {
		return nil, err
	}
	c.UnsetProviders = c.unsetProviders(behind)
	if err := c.edit(); err != nil {
		return nil, err
	}
	c.Vague, c.Retyped = graph.Downstream(c.vague...), graph.Downstream(c.retyped...)
	c.Files, c.Variables = map[string][]byte{}, map[string]string{secretsVariable: c.secrets.text()}
	for name, f := range c.files.byName {
		c.Files[filepath.FromSlash(name)], f.lines = f.edited()
	}
	return c, nil
}

func (c *Copy) edit() error {
	folders := map[string]*folder{}
	for _, path := range c.graph.Paths() {
		// A module that is installed may no longer be called.
		if dir := c.graph.Dir(path); path == "" || c.graph.Block(deps.CallOf(path)) != nil {
			if folders[dir] == nil {
				folders[dir] = &folder{Copy: c, module: c.graph.Module(path), locals: map[string]string{}}
				folders[dir].stored = map[*config.Block]string{}
			}
			folders[dir].paths = append(folders[dir].paths, path)
		}
	}
	needsAt := []string{""}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if folders[dir].edit(); len(folders[dir].blocks) > 0 {
			needsAt = append(needsAt, folders[dir].paths...)
		}
	}
	broken := map[*config.Block]bool{}
	for _, n := range c.UnsetProviders {
		b, d := c.graph.Block(n), folders[c.graph.Dir(n.Path)]
		if d != nil && !broken[b] && !d.breakProvider(b) {
			return fmt.Errorf("%s would start with settings that are not known", n.Name)
		}
		broken[b], needsAt = true, append(needsAt, n.Path)
	}
	passed, declared := map[*config.Block]bool{}, map[*folder]bool{}
	for ; len(needsAt) > 0; needsAt = needsAt[1:] {
		path := needsAt[0]
		d := folders[c.graph.Dir(path)]
		if d != nil && !declared[d] {
			declared[d] = true
			d.finish()
		}
		caller := deps.CallOf(path)
		call, outer := c.graph.Block(caller), folders[c.graph.Dir(caller.Path)]
		if path == "" || call == nil || outer == nil || passed[call] {
			continue
		}
		passed[call] = true
		outer.passAt(call)
		// The same call can lead to another download wherever its folder is used.
		for _, outerPath := range outer.paths {
			needsAt = append(needsAt, outerPath, addr.Join(outerPath, call.Label()))
		}
	}
	return nil
}

// Original returns an address of the copy's plan with addr.AnyKey for each stand-in, and how sure its instance is.
func (c *Copy) Original(a addr.Addr) (original addr.Addr, presence plan.Presence) {
	at := rootAt
	keyOf := func(name string, actual addr.Key) addr.Key {
		f, key := c.fillings[at+name], actual
		if at = atBelow(at+name, actual); f == nil {
			return key
		}
		for _, unknown := range f.standIns() {
			if actual == f.actual(unknown) {
				key = unknown
			}
		}
		if presence = max(presence, f.Presence[key]); key.Unknown() {
			return addr.AnyKey
		}
		return key
	}
	for _, step := range a.Module.Steps() {
		original.Module = original.Module.Child(step.Name, keyOf("module."+step.Name, step.Key))
	}
	original.Name, original.Key = a.Name, keyOf(a.Name, a.Key)
	return original, presence
}

// Line returns the user's own line for one of the copy, with its text. It is 0 for one that the copy has added.
func (c *Copy) Line(name string, line int) (int, string) {
	if f := c.files.byName[filepath.ToSlash(name)]; f != nil && line > len(f.lines) {
		return 0, ""
	} else if f != nil && line > 0 {
		line = f.lines[line-1]
	}
	if texts := strings.Split(string(c.graph.Source(name)), "\n"); line > 0 && line <= len(texts) {
		return line, strings.TrimRight(texts[line-1], "\r")
	}
	return line, ""
}

// Certain reports whether every instance that the copy gives n is sure to exist.
func (c *Copy) Certain(n deps.Node) bool {
	return !slices.ContainsFunc(c.places[n.Path], func(here place) bool { return here.presence != plan.Certain }) &&
		!slices.ContainsFunc(c.filled[n], func(f *filling) bool {
			return slices.ContainsFunc(f.keys, func(key addr.Key) bool { return f.Presence[key] != plan.Certain })
		})
}

// Fills reports whether the copy gives a block its keys.
func (c *Copy) Fills(n deps.Node) bool { return len(c.filled[n]) > 0 }

// Reveals reports whether text holds a stand-in key or the copy's path.
func (*Copy) Reveals(text string) bool {
	return strings.Contains(text, standIn) || strings.Contains(text, inputs.CopySuffix)
}

// WithoutStandIn returns a message with * for the stand-in key.
func (*Copy) WithoutStandIn(text string) string {
	return standInKey.ReplaceAllString(standInIndex.ReplaceAllString(text, "[*]"), "*")
}

var (
	standInKey   = regexp.MustCompile(standIn + `(-\d+)?`)
	standInIndex = regexp.MustCompile(`\["` + standInKey.String() + `"\]`)
)

// Adds reports whether a resource or an output is the copy's own.
func (*Copy) Adds(name string) bool {
	return slices.Contains([]string{waitResource, guardOutput, Guard.Name}, name)
}

// Expects reports whether the copy gives a data source its stored result.
func (c *Copy) Expects(a addr.Addr) bool { return c.expected[a] != nil }

// Guards reports whether an error is the one that keeps the copy's plan from being applied.
func (*Copy) Guards(d diag.Diagnostic) bool { return d.Says(guardMessage) }
