package fill

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
)

// Unlike a trial's, the plan of a copy that is made here is applied, in the user's own folder.

// Stage is what the copy for one stage has that the configuration lacks.
type Stage struct {
	// Helpers is more resources. Each comes after some blocks of its own module, and passes create_before_destroy on to them.
	Helpers map[deps.Node][]string
	// Calls get these keys, and wait for nothing. The stage must only delete in them.
	Calls map[deps.Node][]addr.Key
}

// Copy returns the configuration with those changes.
func (s Stage) Copy(graph *deps.Graph) inputs.Copy {
	c := seeingRealPaths(graph)
	for _, helper := range slices.SortedFunc(maps.Keys(s.Helpers), func(a, b deps.Node) int { return strings.Compare(a.Name, b.Name) }) {
		after := strings.Join(s.Helpers[helper], ", ")
		c.files.declare(helper.Path, resource(helper.Name, "depends_on = ["+after+"]\nlifecycle {\ncreate_before_destroy = true\n}"))
	}
	keys := map[*config.Block][]addr.Key{}
	for call, own := range s.Calls {
		keys[graph.Block(call)] = append(keys[graph.Block(call)], own...)
	}
	for call, all := range keys {
		if repetition := call.Repetition(); repetition != nil {
			c.files.overwrite(repetition.Syntax.Range(), "("+keysExpression(repetition.Name, all), ")")
		}
		if after := call.Meta["depends_on"]; after != nil {
			c.files.overwrite(after.Syntax.Range(), "[", "]")
		}
	}
	c.holdOutputs(graph.Downstream(slices.Collect(maps.Keys(s.Calls))...).Has)
	return c.written()
}

// CanOverwrite reports whether a call can be one of a Stage's.
func CanOverwrite(graph *deps.Graph, call deps.Node) bool {
	return CanEditForApply(graph, call.Path) && !slices.ContainsFunc(graph.Block(call).Ranges, func(r hcl.Range) bool { return isJSON(r.Filename) })
}

func resource(name, body string) string {
	kind, label, _ := strings.Cut(name, ".")
	return fmt.Sprintf("resource %q %q {\n%s\n}", kind, label, body)
}

var seesItsFolder = regexp.MustCompile(`\babspath\b|\bexternal\b`)

// seeingRealPaths returns a copy whose only edits keep its own folder out of the values.
func seeingRealPaths(graph *deps.Graph) *Copy {
	c := &Copy{graph: graph, files: files{graph.Loader, map[string]*file{}}, lines: map[string][]int{}}
	edited := map[string]bool{}
	for _, path := range graph.Paths() {
		if !CanEditForApply(graph, path) || !graph.Mentions(path, seesItsFolder) || edited[graph.Dir(path)] {
			continue
		}
		edited[graph.Dir(path)] = true
		(&folder{Copy: c, paths: []string{path}, module: graph.Module(path)}).edit()
	}
	return c
}

// CanEditForApply reports whether a module can be changed in a plan that is applied. With
// an absolute path, that plan would hold the copy's folder, which is gone by then.
func CanEditForApply(graph *deps.Graph, path string) bool { return !filepath.IsAbs(graph.Dir(path)) }
