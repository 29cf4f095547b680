package preview

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Key makes digests from which nothing can be guessed by someone who lacks it.
type Key []byte

// KeyOf returns the key for a saved plan. It differs from the plan's plain hash, which its note holds.
func KeyOf(planFile []byte) Key {
	mac := hmac.New(sha256.New, []byte("tfstage preview"))
	mac.Write(planFile)
	return mac.Sum(nil)
}

func (k Key) digest(subject, text string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(subject + "\x00" + text))
	return base64.RawStdEncoding.EncodeToString(mac.Sum(nil)[:12])
}

// Each returns a digest of each named text.
func (k Key) Each(texts map[string]string) map[string]string {
	keyed := map[string]string{}
	for name, text := range texts {
		keyed[name] = k.digest(name, text)
	}
	return keyed
}

// Commands returns commands with a digest in place of their text.
func (k Key) Commands(commands []record.Command) []record.Command {
	var keyed []record.Command
	for _, command := range commands {
		keyed = append(keyed, record.Command{Flag: command.Flag, Text: k.digest(command.Flag, command.Text)})
	}
	return keyed
}

// Digests returns what is known of each planned change.
func (k Key) Digests(planned []*plan.Change) record.Digests {
	d := record.Digests{Values: map[addr.Addr][]string{}, Layouts: map[addr.Addr]map[string]record.Layout{}, Imports: map[addr.Addr]string{}}
	for _, c := range planned {
		if c.Importing {
			d.Imports[c.Addr] = k.digest(c.Addr.String(), c.Import)
		}
		if c.Deposed || !c.Pending() {
			continue
		}
		d.Values[c.Addr] = k.facts(c.Addr, c.KnownFacts())
		layouts, unknown := map[string]record.Layout{}, plan.Open(c.AfterUnknown)
		for name, value := range plan.Open(c.After).Members {
			if layout := k.layout(c.Addr, part{value, unknown.At(name)}); hasItems(layout) {
				layouts[name] = layout
			}
		}
		if len(layouts) > 0 {
			d.Layouts[c.Addr] = layouts
		}
	}
	return d
}

func (k Key) facts(a addr.Addr, facts []plan.Fact) []string {
	digests := []string{}
	for _, fact := range facts {
		digests = append(digests, fact.Attribute+" "+k.digest(a.String(), fact.Text))
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// part is one place in a planned object, with its part of after_unknown.
type part struct{ value, unknown json.RawMessage }

func (p part) open() (members map[string]part, items []part) {
	values, unknown := plan.Open(p.value), plan.Open(p.unknown)
	members = map[string]part{}
	for name, member := range values.Members {
		members[name] = part{member, unknown.At(name)}
	}
	for i, item := range values.Items {
		items = append(items, part{item, unknown.At(strconv.Itoa(i))})
	}
	return members, items
}

func (k Key) layout(a addr.Addr, p part) (layout record.Layout) {
	if !plan.AnyFlagged(p.unknown) {
		return record.Layout{Digest: k.digest(a.String(), string(p.value))}
	}
	members, items := p.open()
	for _, item := range items {
		layout.Items = append(layout.Items, k.layout(a, item))
	}
	if len(members) > 0 {
		layout.Members = map[string]record.Layout{}
	}
	for name, member := range members {
		layout.Members[k.digest(a.String(), name)] = k.layout(a, member)
	}
	return layout
}

func hasItems(layout record.Layout) bool {
	return len(layout.Items) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(layout.Members)), hasItems)
}

// IsSet reports whether it is sure that a part of an instance is a set. It may cost an engine call.
type IsSet func(a addr.Addr, path []string) bool

// changed returns the attributes in which c differs from what was known of it.
func (k Key) changed(known record.Digests, c *plan.Change, isSet IsSet) []string {
	now, changed := k.facts(c.Addr, c.Facts()), map[string]bool{}
	for _, digest := range known.Values[c.Addr] {
		if _, kept := slices.BinarySearch(now, digest); !kept {
			attribute, _, _ := strings.Cut(digest, " ")
			changed[attribute] = true
		}
	}
	attributes, _ := part{c.After, c.AfterUnknown}.open()
	for name, layout := range known.Layouts[c.Addr] {
		if !changed[name] && !(comparison{k, c.Addr, isSet}).fits(layout, attributes[name], []string{name}) {
			changed[name] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

// comparison holds one instance against its layouts.
type comparison struct {
	key   Key
	addr  addr.Addr
	isSet IsSet
}

func (c comparison) fits(layout record.Layout, now part, path []string) bool {
	if layout.Digest != "" {
		return !plan.AnyFlagged(now.unknown) && layout.Digest == c.key.digest(c.addr.String(), string(now.value))
	}
	members, items := now.open()
	if len(layout.Items) > 0 {
		return len(items) == len(layout.Items) && c.itemsFit(layout.Items, items, path)
	}
	fitting := 0
	for name, member := range members {
		if known, has := layout.Members[c.key.digest(c.addr.String(), name)]; has && c.fits(known, member, append(slices.Clip(path), name)) {
			fitting++
		}
	}
	return fitting == len(layout.Members)
}

// itemsFit lets only a set change its order, which it does as its elements become known.
func (c comparison) itemsFit(layouts []record.Layout, items []part, path []string) bool {
	fits := func(known, now int) bool {
		return c.fits(layouts[known], items[now], append(slices.Clip(path), strconv.Itoa(now)))
	}
	for i := range items {
		if !fits(i, i) {
			return pairsUp(len(items), fits) && c.isSet(c.addr, path)
		}
	}
	return true
}

// pairsUp reports whether each of count known elements can be given a present one of its own.
func pairsUp(count int, fits func(known, now int) bool) bool {
	takenBy := map[int]int{}
	var place func(known int, tried map[int]bool) bool
	place = func(known int, tried map[int]bool) bool {
		for now := range count {
			if tried[now] || !fits(known, now) {
				continue
			}
			tried[now] = true
			if other, taken := takenBy[now]; !taken || place(other, tried) {
				takenBy[now] = known
				return true
			}
		}
		return false
	}
	for known := range count {
		if !place(known, map[int]bool{}) {
			return false
		}
	}
	return true
}
