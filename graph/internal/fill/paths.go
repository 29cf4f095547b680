package fill

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/inputs"
)

// These edits make what looks at the file system see the user's own folder, and not the copy.

// outOfCopy ends a call of replace that takes the copy's folder off an absolute path.
var outOfCopy = `, "/^.*[.]` + inputs.CopySuffix[1:] + `/", "")`

var readsOneFile = regexp.MustCompile(`^file(base64)?(md5|sha\d+)?$`)

func (d *folder) realPath(absolute hcl.Range) { d.files.wrap(absolute, "replace(", outOfCopy) }

func (d *folder) editCall(call *hclsyntax.FunctionCallExpr) {
	switch name := strings.TrimPrefix(call.Name, "core::"); {
	case name == "abspath":
		d.realPath(call.Range())
	case readsOneFile.MatchString(name) && len(call.Args) == 1 && !call.ExpandFinal:
		// It may be a file that the copy has edited.
		d.files.wrap(call.Args[0].Range(), "replace(abspath(pathexpand(", "\n))"+outOfCopy)
	}
}

// runInPlace gives the program of an external data source the user's folder, since in the copy it would find links.
func (d *folder) runInPlace(b *config.Block) {
	if !strings.HasPrefix(b.Name, "data.external.") {
		return
	}
	if given := b.Args["working_dir"]; given == nil {
		root := `replace(abspath(".")` + outOfCopy
		d.files.addArgument(b, "working_dir", root, jsonString("${"+root+"}"))
	} else if whole, can := editable(given.Syntax); can {
		d.files.wrap(whole, "replace(abspath(coalesce(", "\n, \".\"))"+outOfCopy)
	}
}
