// Package layers checks the directions of imports in code that is not a test.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// packages is import paths, parted by spaces. "./" is this module, and "/..." adds all beneath.
type packages string

func (p packages) has(path string) bool {
	return slices.ContainsFunc(strings.Fields(string(p)), func(pattern string) bool {
		top, beneath := strings.CutSuffix(pattern, "/...")
		return path == top || beneath && strings.HasPrefix(path, top+"/")
	})
}

func TestImportsRunOneWay(t *testing.T) {
	imports := listImports(t)
	for name, rule := range map[string]struct{ in, notIn, forbidden, allowed packages }{
		"the vocabulary needs nothing else": {in: "./internal/model/...", forbidden: "./...", allowed: "./internal/model/..."},
		"graph stands alone":                {in: "./graph/...", forbidden: "./runner/... ./state/... ./stage/... ./cli/..."},
		"runner stands alone":               {in: "./runner/...", forbidden: "./graph/... ./state/... ./stage/... ./cli/..."},
		"state stands alone":                {in: "./state/...", forbidden: "./graph/... ./runner/... ./stage/... ./cli/..."},
		"the loop is above its parts":       {in: "./stage/internal/...", forbidden: "./stage"},
		"stage knows no command line":       {in: "./stage/...", forbidden: "./cli/..."},
		"ui renders only records":           {in: "./cli/ui/...", forbidden: "./graph/... ./runner/..."},
		"the product has no developer tool": {in: "./...", notIn: "./internal/dev/...", forbidden: "./internal/dev/..."},
		"only runner starts a process":      {in: "./...", notIn: "./runner/... ./internal/dev/...", forbidden: "os/exec"},
		"deciding touches no file": {
			in: `./stage/internal/progress/... ./stage/internal/approval/... 
				./stage/internal/blocker/... ./stage/internal/schedule/...`,
			forbidden: "os",
		},
	} {
		t.Run(name, func(t *testing.T) {
			checked := false
			for _, line := range imports {
				importer := line[0]
				if !rule.in.has(importer) || rule.notIn.has(importer) {
					continue
				}
				checked = true
				for _, imported := range line[1:] {
					if rule.forbidden.has(imported) && !rule.allowed.has(imported) {
						t.Errorf("%s imports %s", importer, imported)
					}
				}
			}
			if !checked {
				t.Errorf("there is no package in %s", rule.in)
			}
		})
	}
}

// listImports returns each package of the module, followed by what it imports.
func listImports(t *testing.T) (imports [][]string) {
	const module = "tfstage"
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir, list.Stderr = "../../..", t.Output()
	printed, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(printed)) {
		paths := strings.Fields(line)
		for i, path := range paths {
			if packages(module + "/...").has(path) {
				paths[i] = "." + strings.TrimPrefix(path, module)
			}
		}
		imports = append(imports, paths)
	}
	return imports
}
