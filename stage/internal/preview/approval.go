package preview

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/addr"
	"tfstage/internal/plan"
	"tfstage/internal/record"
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

// Files returns a keyed digest for each of some files' plain ones.
func (k Key) Files(digests map[string]string) map[string]string {
	keyed := map[string]string{}
	for name, digest := range digests {
		keyed[name] = k.digest(name, digest)
	}
	return keyed
}

// Values returns the digests of what is known of each planned change. Each starts with its attribute's name.
func (k Key) Values(planned []*plan.Change) map[addr.Addr][]string {
	values := map[addr.Addr][]string{}
	for _, c := range planned {
		if !c.Deposed && c.Pending() {
			values[c.Addr] = k.facts(c.Addr, c.KnownFacts())
		}
	}
	return values
}

func (k Key) facts(a addr.Addr, facts []plan.Fact) []string {
	digests := []string{}
	for _, fact := range facts {
		digests = append(digests, fact.Attribute+" "+k.digest(a.String(), fact.Text))
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Approval is a preview that was approved as a whole.
type Approval struct {
	Preview record.Preview
	Values  map[addr.Addr][]string // as Key.Values gives them
	Key     Key
}

// Outside returns a caution for each way in which a stage goes beyond the approval.
// applied is what earlier stages did, for which the approval is used up.
func (a Approval) Outside(stage *plan.Plan, applied map[addr.Addr]*plan.Change) []record.Caution {
	entries := map[addr.Addr][]record.PreviewChange{}
	var patterns []addr.Addr
	for _, entry := range a.Preview.Changes {
		entries[entry.Addr] = append(entries[entry.Addr], entry)
		if !entry.Addr.Exact() {
			patterns = append(patterns, entry.Addr)
		}
	}
	var cautions []record.Caution
	for _, c := range stage.Changes {
		if !c.Addr.Managed() || c.Verb() == "no-op" {
			continue
		}
		forecast := slices.ContainsFunc(patterns, func(pattern addr.Addr) bool { return pattern.Matches(c.Addr) })
		_, repeated := applied[c.Addr]
		if detail := a.difference(c, entries[c.Addr], forecast, repeated); detail != "" {
			cautions = append(cautions, record.Caution{Kind: record.OutsidePreview, Addr: c.Addr, Action: c.Verb(), Detail: detail})
		}
	}
	for _, action := range record.ActionsIn(stage) {
		if !slices.Contains(a.Preview.Actions, action) {
			cautions = append(cautions, record.Caution{Kind: record.OutsidePreview, Addr: action.Trigger, Detail: "the preview does not invoke " + action.Address})
		}
	}
	return cautions
}

// difference says how c differs from the preview's entries for its address, if it does.
func (a Approval) difference(c *plan.Change, entries []record.PreviewChange, matchesForecast, repeated bool) string {
	has := func(action string) bool {
		return slices.ContainsFunc(entries, func(entry record.PreviewChange) bool { return entry.Action == action })
	}
	switch {
	case c.Deposed && (has("replace") || has("delete")):
		return "" // the second half of a replacement
	case repeated:
		return "an earlier stage has changed it already"
	case has(string(record.Unknown)):
		return "it could not be planned for the preview"
	case len(entries) == 0 && matchesForecast && c.Verb() == "create":
		return ""
	case len(entries) == 0:
		return "it is not in the preview"
	case !has(c.Verb()):
		return "the preview has " + entries[0].Action
	}
	now := a.Key.facts(c.Addr, c.Facts())
	changed := map[string]bool{}
	for _, digest := range a.Values[c.Addr] {
		if _, kept := slices.BinarySearch(now, digest); !kept {
			attribute, _, _ := strings.Cut(digest, " ")
			changed[attribute] = true
		}
	}
	if len(changed) == 0 {
		return ""
	}
	return "the preview has another value for " + strings.Join(slices.Sorted(maps.Keys(changed)), ", ")
}
