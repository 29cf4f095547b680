package fill

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/inputs"
)

// These edits make what looks at the file system see the user's own folder, and not the copy.

// findRoot notes the root module's folder, as the engine has it in a real plan.
func (c *Copy) findRoot() (err error) {
	dir := c.graph.Resolve(".")
	c.realRoot, err = inputs.RealPath(dir)
	if c.namedRoot = c.realRoot; err == nil && dir == "." {
		c.namedRoot, err = os.Getwd()
	}
	return err
}

// from returns the text around a path that makes it absolute, as seen from a folder. It puts the
// folder and a line break before the path, and takes them off again if the path is absolute already.
func from(folder string) (before, after string) {
	const isAbsolute = `"/^.*\\n([\\\\/~]|[A-Za-z]:[\\\\/])|\\n/"`
	return `replace(join("\n", [` + quoted(filepath.ToSlash(folder)+"/") + ", ", "\n]), " + isAbsolute + `, "$1")`
}

var readsOneFile = regexp.MustCompile(`^file(base64)?(md5|sha\d+)?$`)

func (d *folder) editCall(call *hclsyntax.FunctionCallExpr) {
	if len(call.Args) == 0 || call.ExpandFinal {
		return
	}
	path := call.Args[0].Range()
	before, after := from(d.realRoot)
	switch name := strings.TrimPrefix(call.Name, "core::"); {
	case name == "abspath":
		before, after = from(d.namedRoot)
		d.files.wrap(path, before, after)
	case name == "fileset":
		d.files.wrap(path, before, after) // the copy may have one more file
	case readsOneFile.MatchString(name):
		// A data source of this plan writes in the copy, and an external program in the real folder.
		const inCopy = `fileexists(p) && !can(regex("[.](tf|tofu)([.]json)?$", p))`
		d.files.wrap(path, "[for p in [", "\n] : "+inCopy+" ? p : "+before+"p"+after+"][0]")
	}
}

// editPath gives path.module and path.cwd their real values, where the copy would change them.
func (d *folder) editPath(name string, r hcl.Range) {
	switch dir := d.graph.Dir(d.paths[0]); {
	case name == "path.module" && filepath.IsAbs(dir):
		d.files.wrap(r, "[", ", "+quoted(filepath.ToSlash(dir))+"][1]")
	case name == "path.cwd":
		// Only where OpenTofu works it out before a plan, as for a backend, is it the folder of -chdir.
		named := quoted(strings.ReplaceAll(filepath.ToSlash(d.namedRoot), "$", "$$"))
		d.files.wrap(r, "replace(", `, "/^.*[.]`+inputs.CopySuffix[1:]+`.*$/", `+named+")")
	}
}

// runInPlace gives the program of an external data source the user's folder, since in the copy it would find links.
func (d *folder) runInPlace(b *config.Block) {
	if !strings.HasPrefix(b.Name, "data.external.") {
		return
	}
	if given := b.Args["working_dir"]; given == nil {
		dir := quoted(filepath.ToSlash(d.namedRoot))
		d.files.addArgument(b, "working_dir", dir, jsonString("${"+dir+"}"))
	} else if whole, can := editable(given.Syntax); can {
		before, after := from(d.realRoot)
		d.files.wrap(whole, before+"coalesce(", "\n, \".\")"+after)
	}
}
