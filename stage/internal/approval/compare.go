package approval

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// comparison holds one planned instance against what was known of it.
type comparison struct {
	key   Key
	addr  addr.Addr
	isSet func(path []string) bool
}

// changed returns the attributes that differ.
func (c comparison) changed(known record.Digests, change *plan.Change) []string {
	now, layouts, changed := c.key.facts(c.addr, change.Facts()), known.Layouts[c.addr], map[string]bool{}
	for _, digest := range known.Values[c.addr] {
		attribute, _, _ := strings.Cut(digest, " ")
		_, laidOut := layouts[attribute]
		if _, kept := slices.BinarySearch(now, digest); !kept && !laidOut {
			changed[attribute] = true
		}
	}
	attributes, _ := part{change.After, change.AfterUnknown}.open()
	for name, layout := range layouts {
		if !c.fits(layout, attributes[name], []string{name}) {
			changed[name] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

func (c comparison) fits(layout record.Layout, now part, path []string) bool {
	if layout.Digest != "" {
		return !plan.AnyFlagged(now.unknown) && layout.Digest == c.key.digest(c.addr.String(), string(now.value))
	}
	members, items := now.open()
	if len(layout.Items) > 0 {
		return c.itemsFit(layout.Items, items, path)
	}
	if len(layout.Members) == 0 {
		return true // it was unknown
	}
	for name, member := range members {
		known, has := layout.Members[c.key.digest(c.addr.String(), name)]
		if !has || !c.fits(known, member, append(slices.Clip(path), name)) {
			return false
		}
	}
	return len(members) == len(layout.Members)
}

// itemsFit lets only a set change its order or lose a duplicate, which it does as its elements become known.
func (c comparison) itemsFit(layouts []record.Layout, items []part, path []string) bool {
	fits := func(now, known int) bool {
		return c.fits(layouts[known], items[now], append(slices.Clip(path), strconv.Itoa(now)))
	}
	inPlace := len(items) == len(layouts)
	for i := 0; inPlace && i < len(items); i++ {
		inPlace = fits(i, i)
	}
	return inPlace || pairsUp(len(items), len(layouts), fits) && c.isSet(path)
}

// pairsUp reports whether each present element can be given a known one of its own,
// and each known one is among the present.
func pairsUp(present, known int, fits func(now, known int) bool) bool {
	takenBy := map[int]int{}
	var place func(now int, tried map[int]bool) bool
	place = func(now int, tried map[int]bool) bool {
		for k := range known {
			if tried[k] || !fits(now, k) {
				continue
			}
			tried[k] = true
			if other, taken := takenBy[k]; !taken || place(other, tried) {
				takenBy[k] = now
				return true
			}
		}
		return false
	}
	for now := range present {
		if !place(now, map[int]bool{}) {
			return false
		}
	}
	for k := range known {
		_, found := takenBy[k]
		for now := 0; !found && now < present; now++ {
			found = fits(now, k)
		}
		if !found {
			return false
		}
	}
	return true
}
