package preview

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Approval is a preview that was approved as a whole. The zero value covers nothing.
type Approval struct {
	Preview record.Preview
	Known   record.Digests
	Key     Key

	spent map[addr.Addr]*plan.Change
}

// Spend returns the approval without the changes of a stage that its apply has made, or may have.
func (a Approval) Spend(stage *plan.Plan, done map[addr.Addr]string, begun map[addr.Addr]bool) Approval {
	spent := map[addr.Addr]*plan.Change{}
	maps.Copy(spent, a.spent)
	for _, c := range stage.Changes {
		onlyDeleted := c.Replaces() && done[c.Addr] == "delete"
		if !c.Deposed && c.Verb() != "no-op" && (begun[c.Addr] || done[c.Addr] != "") && !onlyDeleted {
			spent[c.Addr] = c
		}
	}
	a.spent = spent
	return a
}

// Outside returns a caution for each way in which a stage goes beyond the approval.
func (a Approval) Outside(stage *plan.Plan, isSet IsSet) []record.Caution {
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
		live, deposed := a.sorted(entries[c.Addr])
		if live == nil && slices.ContainsFunc(patterns, func(pattern addr.Addr) bool { return pattern.Matches(c.Addr) }) {
			live = &record.PreviewChange{Action: "create"}
		}
		var detail string
		if !c.Deposed {
			detail = a.difference(c, live, isSet)
		} else if !a.coversDeposed(c, deposed) {
			detail = "this deposed object is not in the preview"
		}
		if detail != "" {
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

// sorted parts the entries of one address into that of the live object, if any, and those of deposed ones.
func (a Approval) sorted(entries []record.PreviewChange) (live *record.PreviewChange, deposed []record.PreviewChange) {
	// An earlier release marked no deposed object, but it kept values only for live ones.
	at := slices.IndexFunc(entries, func(entry record.PreviewChange) bool { return entry.Deposed == "" && entry.Action != "delete" })
	if at < 0 {
		at = slices.IndexFunc(entries, func(entry record.PreviewChange) bool { return entry.Deposed == "" && a.Known.Values[entry.Addr] != nil })
	}
	if at < 0 {
		return nil, entries
	}
	return &entries[at], slices.Concat(entries[:at], entries[at+1:])
}

func (a Approval) coversDeposed(c *plan.Change, entries []record.PreviewChange) bool {
	if made := a.spent[c.Addr]; made != nil && made.Replaces() && bytes.Equal(plan.Open(made.Before).At("id"), plan.Open(c.Before).At("id")) {
		return true // the second half of a replacement
	}
	return slices.ContainsFunc(entries, func(entry record.PreviewChange) bool {
		return entry.Action == c.Verb() && (entry.Deposed == c.DeposedKey || entry.Deposed == "")
	})
}

// lesser is the actions that the approval of another stands for.
var lesser = map[string][]string{"replace": {"update", "create"}, "update": {"import"}}

// difference says how c differs from the preview's entry for its object, if it does.
func (a Approval) difference(c *plan.Change, entry *record.PreviewChange, isSet IsSet) string {
	switch {
	case a.spent[c.Addr] != nil:
		return "an earlier stage has changed it already"
	case entry == nil:
		return "it is not in the preview"
	case entry.Certainty == record.Unknown:
		return "it could not be planned for the preview"
	case entry.Action != c.Verb() && !slices.Contains(lesser[entry.Action], c.Verb()):
		return "the preview has " + entry.Action
	case c.Importing && a.Known.Imports != nil && a.Known.Imports[c.Addr] != a.Key.digest(c.Addr.String(), c.Import):
		return "the preview does not import that id"
	}
	if changed := a.Key.changed(a.Known, c, isSet); len(changed) > 0 {
		return "the preview has another value for " + strings.Join(changed, ", ")
	}
	return ""
}
