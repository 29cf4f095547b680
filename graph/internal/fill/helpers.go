package fill

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph/internal/deps"
	"tfstage/internal/model/inputs"
)

// Unlike a trial's, the plan of a copy that is made here is applied, in the user's own folder.

// WithHelpers returns the configuration with more resources. Each comes after some blocks
// of its own module, and passes create_before_destroy on to them.
func WithHelpers(graph *deps.Graph, helpers map[deps.Node][]string) inputs.Copy {
	c := seeingRealPaths(graph)
	for _, helper := range slices.SortedFunc(maps.Keys(helpers), func(a, b deps.Node) int { return strings.Compare(a.Name, b.Name) }) {
		after := strings.Join(helpers[helper], ", ")
		c.files.declare(helper.Path, resource(helper.Name, "depends_on = ["+after+"]\nlifecycle {\ncreate_before_destroy = true\n}"))
	}
	return c.written()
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
