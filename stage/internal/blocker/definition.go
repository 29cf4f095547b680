package blocker

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
)

// missingDefinition is a Kubernetes custom resource whose definition is not installed yet.
type missingDefinition struct{}

var noSuchKind = regexp.MustCompile(`no matches for kind "([^"]+)" in (?:group|version) "([^"/]*)`)

func (missingDefinition) remedy(d diag.Diagnostic, phase Phase) Remedy {
	return whenPlanning(fromProvider(d) && noSuchKind.MatchString(d.Summary+" "+d.Detail), phase)
}

func (missingDefinition) trace(f failure, v *graph.View) []record.Blocker {
	wanted := noSuchKind.FindStringSubmatch(f.Summary + " " + f.Detail)
	prerequisites := v.Documents([]string{"manifest", "yaml_body"}, func(field graph.Field) bool {
		return field("kind") == "CustomResourceDefinition" && field("spec", "names", "kind") == wanted[1] && field("spec", "group") == wanted[2]
	})
	if len(prerequisites) == 0 && len(f.nodes) > 0 {
		// What a chart installs cannot be seen, so the user's depends_on has to vouch for it.
		prerequisites = slices.DeleteFunc(v.OrderedAfter(f.nodes[0]), func(s record.Prerequisite) bool { return !strings.HasPrefix(s.Addr.Name, "helm_release.") })
	}
	return v.BlockedBy(f.resource, "kind "+wanted[1], f.place(), record.Definition, prerequisites)
}
