package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
	"tfstage/runner"
)

// read is what a trial plan has beyond the full one, under the original's addresses.
type read struct {
	changes []*plan.Change
	actions []plan.Invocation
	diffs   []printed.Section
	json    []byte
	gaps    []gap
}

const showsTheCopy = "one of its values would come from the copy"

// document is the parts of a plan's JSON that a trial adds to.
type document struct {
	Changes []json.RawMessage          `json:"resource_changes"`
	Outputs map[string]json.RawMessage `json:"output_changes"`
	Planned struct {
		Outputs map[string]json.RawMessage `json:"outputs"`
		Root    json.RawMessage            `json:"root_module"`
	} `json:"planned_values"`
}

type object struct {
	addr    addr.Addr
	deposed string
}

func (r reading) read(tried *runner.Tried) (found read, err error) {
	if tried.JSON == nil {
		return found, errors.New("no plan of its copy was saved")
	}
	var doc document
	entries, unlisted := plan.Entries(tried.JSON)
	values, undecoded := plan.Decode(tried.JSON)
	if err := errors.Join(unlisted, undecoded, json.Unmarshal(tried.JSON, &doc)); err != nil {
		return found, err
	}
	reached := map[object]bool{}
	for _, c := range r.View.Values().Changes {
		reached[object{c.Addr, c.DeposedKey}] = true
	}
	doc.Changes, found.gaps = nil, r.misreadFiles(values)
	var misread []graph.Node
	for _, g := range found.gaps {
		misread = append(misread, g.nodes...)
	}
	distrusted := r.View.DependingOn(misread)
	byCopy := map[addr.Addr]*plan.Change{}
	for _, entry := range entries {
		c, inCopy := entry.Change, entry.Addr
		if reached[object{c.Addr, c.DeposedKey}] || r.copy.Adds(c.Addr.Name) || strings.HasPrefix(c.Addr.Name, "ephemeral.") || distrusted(graph.NodeOf(c.Addr)) {
			continue
		}
		if r.copy.Reveals(string(c.After)) {
			found.gaps = append(found.gaps, gap{[]graph.Node{graph.NodeOf(c.Addr)}, showsTheCopy})
			continue
		}
		var presence plan.Presence
		c.Addr, presence = r.copy.Original(inCopy)
		c.Predicted, c.Trial, c.MayBeDeleted = true, true, presence == plan.IfKeyRemains && c.Addr.Exact() && !c.Removes()
		text, err := readdressed(entry.JSON, c)
		if err != nil {
			return found, err
		}
		found.changes, doc.Changes = append(found.changes, c), append(doc.Changes, text)
		if !c.Deposed || byCopy[inCopy] == nil {
			byCopy[inCopy] = c
		}
	}
	found.diffs, found.actions = r.diffs(tried.Rendering, byCopy), r.actions(values, byCopy)
	own := func(name string, output json.RawMessage) bool {
		return r.copy.Adds(name) || r.copy.Reveals(string(output))
	}
	maps.DeleteFunc(doc.Outputs, own)
	maps.DeleteFunc(doc.Planned.Outputs, own)
	found.json, err = json.Marshal(doc)
	return found, err
}

// misreadFiles returns the archives that came out otherwise in the copy, where most files are links.
func (r reading) misreadFiles(tried *plan.Plan) (gaps []gap) {
	for _, o := range r.View.Values().Objects {
		if again := tried.Object(o.Addr); strings.HasPrefix(o.Addr.Name, "data.archive_file.") && !r.View.Blocked(o.Addr) && again != nil && !bytes.Equal(o.Values, again.Values) {
			gaps = append(gaps, gap{[]graph.Node{graph.NodeOf(o.Addr)}, showsTheCopy})
		}
	}
	return gaps
}

// readdressed returns an entry of resource_changes under the address of c.
func readdressed(entry json.RawMessage, c *plan.Change) (json.RawMessage, error) {
	members := plan.Open(entry).Members
	var err error
	if members["address"], err = json.Marshal(c.Addr); err != nil {
		return nil, err
	}
	if members["module_address"] != nil {
		if members["module_address"], err = json.Marshal(c.Addr.Module.String()); err != nil {
			return nil, err
		}
	}
	if c.Addr.Key == addr.AnyKey {
		delete(members, "index")
	}
	members["tfstage_certainty"] = json.RawMessage(strconv.Quote(string(record.EntryOf(c, 0).Certainty)))
	return json.Marshal(members)
}

func (r reading) diffs(rendering string, byCopy map[addr.Addr]*plan.Change) (diffs []printed.Section) {
	for _, s := range printed.Split(rendering).Sections {
		c := byCopy[s.Addr]
		if c == nil {
			continue
		}
		heading, rest, _ := strings.Cut(strings.Replace(s.Text, s.Addr.String(), c.Addr.String(), 1), "\n")
		if c.MayBeDeleted {
			heading += "\n  # (if its key remains)"
		}
		diffs = append(diffs, printed.Section{Heading: strings.Replace(s.Heading, s.Addr.String(), c.Addr.String(), 1), Addr: c.Addr, Text: r.copy.WithoutStandIn(heading + "\n" + rest)})
	}
	return diffs
}

// actions returns the invocations that the trial's own changes trigger.
func (r reading) actions(values *plan.Plan, byCopy map[addr.Addr]*plan.Change) (actions []plan.Invocation) {
	for _, action := range values.Invocations {
		trigger := byCopy[action.Trigger]
		if trigger == nil {
			continue
		}
		action.Action, action.Trigger, action.Config.Addr = r.copy.WithoutStandIn(action.Action), trigger.Addr, trigger.Addr
		if r.copy.Reveals(string(action.Config.After)) {
			action.Config.After = nil
		}
		actions = append(actions, action)
	}
	return actions
}
