package approval

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Key makes digests from which nothing can be guessed by someone who lacks it.
type Key []byte

// KeyOf returns the key for a review that can be read without the plan's values.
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

// each returns a digest of each named text.
func (k Key) each(texts map[string]string) map[string]string {
	keyed := map[string]string{}
	for name, text := range texts {
		keyed[name] = k.digest(name, text)
	}
	return keyed
}

// commands returns commands with a digest in place of their text.
func (k Key) commands(commands []record.Command) []record.Command {
	return list.Map(commands, func(c record.Command) record.Command {
		return record.Command{Flag: c.Flag, Text: k.digest(c.Flag, c.Text)}
	})
}

// digests returns what is known of each planned change.
func (k Key) digests(planned []*plan.Change) record.Digests {
	rounds, times := [][]*plan.Change{nil}, map[addr.Addr]int{}
	for _, c := range planned {
		round := times[c.Addr]
		if !c.Addr.Exact() {
			times[c.Addr]++
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], c)
	}
	d := k.digestsByAddress(rounds[0])
	d.Further = list.Map(rounds[1:], k.digestsByAddress)
	return d
}

func (k Key) digestsByAddress(planned []*plan.Change) record.Digests {
	d := record.Digests{
		Values: map[addr.Addr][]string{}, Imports: map[addr.Addr]string{},
		Layouts: map[addr.Addr]map[string]record.Layout{},
	}
	for _, c := range planned {
		if c.Import != "" {
			d.Imports[c.Addr] = k.digest(c.Addr.String(), c.Import)
		}
		if c.Deposed || !c.Pending() || c.Origin == plan.Predicted {
			continue
		}
		d.Values[c.Addr] = k.facts(c.Addr, c.KnownFacts())
		layouts := map[string]record.Layout{}
		attributes, _ := c.Planned().Open()
		for name, attribute := range attributes {
			if layout := k.layout(c, attribute); hasItems(layout) {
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
	digests := list.Map(facts, func(f plan.Fact) string { return f.Attribute + " " + k.digest(a.String(), f.Text) })
	slices.Sort(digests)
	return slices.Compact(digests)
}

func (k Key) layout(c *plan.Change, p plan.Part) (layout record.Layout) {
	a := c.Addr
	if !plan.AnyFlagged(p.Unknown) {
		return record.Layout{Digest: k.digest(a.String(), string(p.Value))}
	}
	members, items := p.Open()
	for _, item := range items {
		standsForMany := func(gap plan.Gap) bool { return gap.Cause == plan.Placeholder && slices.Equal(gap.Path, item.Path) }
		if slices.ContainsFunc(c.Gaps, standsForMany) {
			layout.Open = true
		} else {
			layout.Items = append(layout.Items, k.layout(c, item))
		}
	}
	if len(members) > 0 {
		layout.Members = map[string]record.Layout{}
	}
	for name, member := range members {
		layout.Members[k.digest(a.String(), name)] = k.layout(c, member)
	}
	return layout
}

func hasItems(layout record.Layout) bool {
	members := slices.Collect(maps.Values(layout.Members))
	return len(layout.Items) > 0 || layout.Open || slices.ContainsFunc(members, hasItems)
}

// preview returns what is known of each planned change and of each action's arguments.
func (k Key) preview(planned []*plan.Change, invocations []plan.Invocation) record.Digests {
	configs := map[string][]*plan.Change{}
	for _, invocation := range invocations {
		configs[actionOf(invocation)] = append(configs[actionOf(invocation)], invocation.Config)
	}
	d := k.digests(planned)
	d.Actions = map[string]record.Digests{}
	for action, config := range configs {
		d.Actions[action] = k.digests(config)
	}
	return d
}

func actionOf(invocation plan.Invocation) string { return invocation.Action + " " + invocation.Event }

// comparison holds one planned instance against what was known of it.
type comparison struct {
	key   Key
	addr  addr.Addr
	isSet func(path []string) bool
}

// changed returns the attributes that differ. Of several changes with one [*] address, the nearest counts.
func (c comparison) changed(known record.Digests, change *plan.Change) []string {
	fewest := c.differing(known, change)
	for _, further := range known.Further {
		if _, has := further.Values[c.addr]; has && len(fewest) > 0 {
			if changed := c.differing(further, change); len(changed) < len(fewest) {
				fewest = changed
			}
		}
	}
	return fewest
}

func (c comparison) differing(known record.Digests, change *plan.Change) []string {
	now, layouts, changed := c.key.facts(c.addr, change.Facts()), known.Layouts[c.addr], map[string]bool{}
	for _, digest := range known.Values[c.addr] {
		attribute, _, _ := strings.Cut(digest, " ")
		_, laidOut := layouts[attribute]
		if _, kept := slices.BinarySearch(now, digest); !kept && !laidOut {
			changed[attribute] = true
		}
	}
	attributes, _ := change.Planned().Open()
	for name, layout := range layouts {
		if !c.fits(layout, attributes[name]) {
			changed[name] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

func (c comparison) fits(layout record.Layout, now plan.Part) bool {
	if layout.Digest != "" {
		return !plan.AnyFlagged(now.Unknown) && layout.Digest == c.key.digest(c.addr.String(), string(now.Value))
	}
	members, items := now.Open()
	if layout.Open {
		return c.includes(layout.Items, items, now.Path)
	} else if len(layout.Items) > 0 {
		return c.itemsFit(layout.Items, items, now.Path)
	}
	if len(layout.Members) == 0 {
		return true // it was unknown
	}
	for name, member := range members {
		known, has := layout.Members[c.key.digest(c.addr.String(), name)]
		if !has || !c.fits(known, member) {
			return false
		}
	}
	return len(members) == len(layout.Members)
}

// itemsFit lets only a set change its order or lose a duplicate, which it does as its elements become known.
func (c comparison) itemsFit(layouts []record.Layout, items []plan.Part, path []string) bool {
	fits := func(now, known int) bool { return c.fits(layouts[known], items[now]) }
	inPlace := len(items) == len(layouts)
	for i := 0; inPlace && i < len(items); i++ {
		inPlace = fits(i, i)
	}
	return inPlace || pairsUp(len(items), len(layouts), fits) && c.isSet(path)
}

// includes reports whether each known item is among the present ones. Unless they are a set, the order counts.
func (c comparison) includes(layouts []record.Layout, items []plan.Part, path []string) bool {
	inOrder, last := true, -1
	for _, layout := range layouts {
		var places []int
		for i, item := range items {
			if c.fits(layout, item) {
				places = append(places, i)
			}
		}
		if next := slices.IndexFunc(places, func(i int) bool { return i > last }); next >= 0 {
			last = places[next]
		} else if inOrder = false; len(places) == 0 {
			return false
		}
	}
	return inOrder || c.isSet(path)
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
