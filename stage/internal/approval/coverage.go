package approval

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/step"
)

// coverage is a preview that was approved as a whole, with what has been spent of it.
type coverage struct {
	granted bool
	preview record.Preview
	known   record.Digests
	key     Key
	spent   map[addr.Addr]*plan.Change
}

// coverageOf returns what a yes to a stage's preview covers. Its digests never leave the process, so they need no secret key.
func coverageOf(s step.Step) coverage {
	if s.Early {
		return coverage{granted: true, preview: s.Preview.Copy(), known: Key{}.digests(s.Preview.Planned)}
	}
	own := record.Preview{Actions: s.Actions}
	for _, c := range s.Values.Changes {
		if c.Acts() {
			own.Changes = append(own.Changes, record.EntryOf(c, s.Number))
		}
	}
	return coverage{granted: true, preview: own, known: Key{}.digests(s.Values.Changes)}
}

// after spends the changes that a stage's apply has made, or may have.
func (c coverage) after(s step.Step) coverage {
	spent := map[addr.Addr]*plan.Change{}
	maps.Copy(spent, c.spent)
	for _, change := range s.Values.Changes {
		did := s.Did(change.Addr)
		onlyDeleted := change.Replaces() && did == plan.Delete
		if !change.Deposed && change.Acts() && (s.Applied.Begun[change.Addr] || did != "") && !onlyDeleted {
			spent[change.Addr] = change
		}
	}
	c.spent = spent
	return c
}

// outside returns a warning for each way in which a stage goes beyond the preview.
func (c coverage) outside(s step.Step) (warnings []record.Caution) {
	entries := map[addr.Addr][]record.PreviewChange{}
	var patterns []addr.Addr
	for _, entry := range c.preview.Changes {
		entries[entry.Addr] = append(entries[entry.Addr], entry)
		if !entry.Addr.Exact() {
			patterns = append(patterns, entry.Addr)
		}
	}
	for _, change := range s.Values.Changes {
		if !change.Acts() {
			continue
		}
		live, deposed := c.sorted(entries[change.Addr])
		if live == nil && slices.ContainsFunc(patterns, func(pattern addr.Addr) bool { return pattern.Matches(change.Addr) }) {
			live = &record.PreviewChange{Action: string(plan.Create)}
		}
		var detail string
		if !change.Deposed {
			detail = c.difference(change, live, s)
		} else if !c.coversDeposed(change, deposed) {
			detail = "this deposed object is not in the preview"
		}
		if detail != "" {
			warnings = append(warnings, record.Caution{Kind: record.OutsidePreview, Addr: change.Addr, Action: change.Verb(), Detail: detail})
		}
	}
	for _, action := range record.ActionsIn(s.Values) {
		if !slices.Contains(c.preview.Actions, action) {
			warnings = append(warnings, record.Caution{Kind: record.OutsidePreview, Addr: action.Trigger, Detail: "the preview does not invoke " + action.Address})
		}
	}
	return warnings
}

// sorted parts the entries of one address into that of the live object, if any, and those of deposed ones.
func (c coverage) sorted(entries []record.PreviewChange) (live *record.PreviewChange, deposed []record.PreviewChange) {
	// An earlier release marked no deposed object, but it kept values only for live ones.
	at := slices.IndexFunc(entries, func(entry record.PreviewChange) bool { return entry.Deposed == "" && entry.Does() != plan.Delete })
	if at < 0 {
		at = slices.IndexFunc(entries, func(entry record.PreviewChange) bool { return entry.Deposed == "" && c.known.Values[entry.Addr] != nil })
	}
	if at < 0 {
		return nil, entries
	}
	return &entries[at], slices.Concat(entries[:at], entries[at+1:])
}

func (c coverage) coversDeposed(change *plan.Change, entries []record.PreviewChange) bool {
	if made := c.spent[change.Addr]; made != nil && made.Replaces() && bytes.Equal(plan.Open(made.Before).At("id"), plan.Open(change.Before).At("id")) {
		return true // the second half of a replacement
	}
	return slices.ContainsFunc(entries, func(entry record.PreviewChange) bool {
		return entry.Does() == change.Action() && (entry.Deposed == change.DeposedKey || entry.Deposed == "")
	})
}

// lesser is the actions that the approval of another stands for.
var lesser = map[plan.Action][]plan.Action{plan.Replace: {plan.Update, plan.Create}, plan.Update: {plan.Import}}

// difference says how a change of s differs from the preview's entry for its object, if it does.
func (c coverage) difference(change *plan.Change, entry *record.PreviewChange, s step.Step) string {
	switch {
	case c.spent[change.Addr] != nil:
		return "an earlier stage has changed it already"
	case entry == nil:
		return "it is not in the preview"
	case entry.Certainty == record.Unknown:
		return "it could not be planned for the preview"
	case entry.Does() != change.Action() && !slices.Contains(lesser[entry.Does()], change.Action()):
		return "the preview has " + entry.Action
	case change.Importing && c.known.Imports != nil && c.known.Imports[change.Addr] != c.key.digest(change.Addr.String(), change.Import):
		return "the preview does not import that id"
	}
	if changed := (comparison{c.key, change.Addr, s.IsSet}).changed(c.known, change); len(changed) > 0 {
		return "the preview has another value for " + strings.Join(changed, ", ")
	}
	return ""
}
