package blocker

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// missingFile is a function that reads a file that a resource has yet to write.
type missingFile struct{}

var noSuchFile = regexp.MustCompile(`no file exists at "?(.+?)"?[;.] |failed: open (.+?): (?:no such file|The system cannot find)`)

func (missingFile) remedy(d diag.Diagnostic, phase Phase) Remedy {
	inCall := d.Summary == "Invalid function argument" || d.Summary == "Error in function call"
	return whenPlanning(inCall && noSuchFile.MatchString(d.Detail+" "), phase)
}

func (missingFile) trace(f failure, v *graph.View) []record.Blocker {
	match := noSuchFile.FindStringSubmatch(f.Detail + " ")
	missing := path.Clean(match[1] + match[2])
	var found []record.Blocker
	for _, n := range f.nodes {
		// A typo in a path must not apply anything, so a prerequisite has to be a likely writer.
		writers := slices.DeleteFunc(v.PendingDependencies(n), func(s record.Prerequisite) bool {
			change := v.Values().Change(s.Addr)
			return change == nil || !names(change, missing, v.Provisioned(s.Addr))
		})
		if len(writers) == 0 {
			// Without a plan's values, the link in the configuration has to do.
			writers = slices.DeleteFunc(append(v.PathInputs(n, f.Line), v.OrderedAfter(n)...), func(s record.Prerequisite) bool {
				return v.HasFullPlan() && !v.Provisioned(s.Addr)
			})
		}
		cause := record.File
		if len(writers) == 0 {
			// A data source can write a file when it is read, as one that makes an archive does.
			cause = record.Suspected
			writers = slices.DeleteFunc(v.PathInputs(n, f.Line), func(s record.Prerequisite) bool { return !defersRead(v, s) })
		}
		found = append(found, v.BlockedBy(v.Address(n), "file", f.place(), cause, writers)...)
	}
	return found
}

// defersRead reports whether a prerequisite's path has a data source that the plan has put off.
func defersRead(v *graph.View, s record.Prerequisite) bool {
	return slices.ContainsFunc(s.Path, func(hop record.Hop) bool {
		var data addr.Addr
		err := data.UnmarshalText([]byte(hop.Name))
		return hop.Kind == record.DataSource && err == nil && len(v.Values().ChangesOf(data.Module.Path(), data.Name)) > 0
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
		isFile, isFolder := provisioned || fileAttribute.MatchString(attribute), provisioned || folderAttribute.MatchString(attribute)
		if slices.ContainsFunc(plan.Strings(raw), func(text string) bool {
			return text != "" && (isFile && file == path.Clean(text) || isFolder && strings.HasPrefix(file, path.Clean(text)+"/"))
		}) {
			return true
		}
	}
	return false
}
