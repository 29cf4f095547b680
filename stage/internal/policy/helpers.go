package policy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// withoutHelpers returns a plan without tfstage's own resources. created is those that the stage adds.
func withoutHelpers(data []byte, created []addr.Addr) ([]byte, error) {
	if _, label, _ := strings.Cut(addr.HelperPrefix, "."); !bytes.Contains(data, []byte(label)) {
		return data, nil
	}
	entries, err := plan.Entries(data)
	if err != nil {
		return nil, err
	}
	// A plan that others have saved can have a resource of the user's with such a name.
	users := map[string]bool{}
	for _, entry := range entries {
		if entry.Addr.IsHelper() && !entry.Removes() && !slices.Contains(created, entry.Addr) {
			users[entry.Addr.Name] = true
		}
	}
	return pruned(bytes.TrimSpace(data), func(name string) bool { return addr.Addr{Name: name}.IsHelper() && !users[name] })
}

// pruned takes some resources, by their names, out of a part of a plan. It enters no value of a resource.
func pruned(part json.RawMessage, goes func(name string) bool) (_ json.RawMessage, err error) {
	members := plan.Open(part).Members
	for name, member := range members {
		switch inner := plan.Open(member); name {
		case "resources", "resource_changes", "resource_drift":
			members[name], err = json.Marshal(slices.DeleteFunc(inner.Items, func(item json.RawMessage) bool { return goes(nameOf(item)) }))
		case "planned_values", "prior_state", "configuration", "values", "root_module", "module":
			members[name], err = pruned(member, goes)
		case "child_modules":
			for i := 0; i < len(inner.Items) && err == nil; i++ {
				inner.Items[i], err = pruned(inner.Items[i], goes)
			}
			members[name], err = marshalled(inner.Items, err)
		case "module_calls":
			for call := range inner.Members {
				if err == nil {
					inner.Members[call], err = pruned(inner.Members[call], goes)
				}
			}
			members[name], err = marshalled(inner.Members, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

func marshalled[T []json.RawMessage | map[string]json.RawMessage](parts T, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(parts)
}

func nameOf(resource json.RawMessage) string {
	members := plan.Open(resource).Members
	return strings.Join(slices.Concat(plan.Strings(members["type"]), plan.Strings(members["name"])), ".")
}
