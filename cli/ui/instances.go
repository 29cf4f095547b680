package ui

import (
	"fmt"
	"regexp"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// fewestGrouped is how many instances of a block make one entry of a list.
const fewestGrouped = 4

var instanceKey = regexp.MustCompile(`\[(\d+|\*|"([^"\\]|\\.)*")\]`)

func withoutKeys(name string) string { return instanceKey.ReplaceAllString(name, "") }
func withAnyKeys(name string) string { return instanceKey.ReplaceAllString(name, "[*]") }

// groupedBy joins the entries that say the same of instances of one block, where there are at least so many.
func groupedBy[T any](entries []T, fewest int, about func(T) (instance addr.Addr, says string)) (groups [][]T) {
	type kind struct{ path, name, says string }
	kinds := list.Map(entries, func(e T) kind {
		a, says := about(e)
		return kind{a.Module.Path(), a.Name, says}
	})
	members := map[kind][]T{}
	for i, e := range entries {
		members[kinds[i]] = append(members[kinds[i]], e)
	}
	listed := map[kind]bool{}
	for i, k := range kinds {
		if len(members[k]) < fewest {
			groups = append(groups, entries[i:i+1])
		} else if !listed[k] {
			groups, listed[k] = append(groups, members[k]), true
		}
	}
	return groups
}

// ofGroup turns a text about one instance into one about so many of its block.
func ofGroup(text string, instance addr.Addr, count int) string {
	if count == 1 {
		return text
	}
	return strings.Replace(text, instance.String(), fmt.Sprintf("%s (%d instances)", withAnyKeys(instance.String()), count), 1)
}
