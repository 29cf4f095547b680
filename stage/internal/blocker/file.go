package blocker

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

var noSuchFile = regexp.MustCompile(
	`no file exists at "?(.+?)"?[;.] |failed: open (.+?): (?:no such file|The system cannot find)`)

// missingFile matches a function that reads a file which a resource may have yet to write.
func missingFile(d diag.Diagnostic) bool {
	inCall := d.Summary == "Invalid function argument" || d.Summary == "Error in function call"
	return inCall && noSuchFile.MatchString(d.Detail+" ")
}

func traceFile(f failure, v *graph.View) (found []record.Blocker) {
	match := noSuchFile.FindStringSubmatch(f.Detail + " ")
	missing := path.Clean(match[1] + match[2])
	for _, n := range f.nodes {
		// A typo in a path must not apply anything, so a prerequisite has to be a likely writer.
		writers := list.Filter(v.PendingDependencies(n), func(p record.Prerequisite) bool {
			change := v.Values().Change(p.Addr)
			return change != nil && names(change, missing, v.Lifecycle(graph.NodeOf(p.Addr)).Provisioned)
		})
		if len(writers) == 0 {
			// Without a plan's values, the link in the configuration has to do.
			linked := append(v.PathInputs(n, f.Line), v.OrderedAfter(n)...)
			writers = list.Filter(linked, func(p record.Prerequisite) bool {
				return !v.HasFullPlan() || v.Lifecycle(graph.NodeOf(p.Addr)).Provisioned
			})
		}
		cause := record.File
		if len(writers) == 0 {
			// A data source can write a file when it is read, as one that makes an archive does.
			cause = record.Suspected
			writers = list.Filter(v.PathInputs(n, f.Line), func(p record.Prerequisite) bool { return defersRead(v, p) })
		}
		found = append(found, graph.BlockedBy(n.Addr(), "file", f.place(), cause, writers)...)
	}
	return found
}

// defersRead reports whether a prerequisite's path has a data source that the plan has put off.
func defersRead(v *graph.View, p record.Prerequisite) bool {
	return slices.ContainsFunc(p.Reads(), func(data addr.Addr) bool {
		return len(v.Values().ChangesOf(data.Module.Path(), data.Name)) > 0
	})
}

// These go by the last word of an attribute's name. A bare "path" is often one on a server, so it is no folder.
var (
	fileAttribute   = regexp.MustCompile(`(^|_)(file|filename|filepath|path)s?$`)
	folderAttribute = regexp.MustCompile(`(^|_)(dir|directory|folder)$|(output|destination|target|local)_path$`)
)

// names reports whether a planned object holds the path of file, or of a folder above it, in an attribute
// that is named for one. A provisioner may write wherever any attribute says.
func names(change *plan.Change, file string, provisioned bool) bool {
	for attribute, raw := range plan.Open(change.After).Members {
		isFile := provisioned || fileAttribute.MatchString(attribute)
		isFolder := provisioned || folderAttribute.MatchString(attribute)
		for _, text := range plan.Strings(raw) {
			named := path.Clean(text)
			if text != "" && (isFile && file == named || isFolder && strings.HasPrefix(file, named+"/")) {
				return true
			}
		}
	}
	return false
}
