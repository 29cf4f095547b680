package preview

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Seen is the changes that the user's check of the preview has passed, with their values.
type Seen map[[sha256.Size]byte]bool

func contentsOf(values *plan.Plan) Seen {
	contents := Seen{}
	for _, c := range values.Changes {
		if c.Addr.Managed() && c.Verb() != "no-op" {
			contents[sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q", c.Addr, c.DeposedKey, c.Actions, c.Import, c.Before, c.After, c.AfterUnknown))] = true
		}
	}
	for _, invocation := range values.Invocations {
		contents[sha256.Sum256(fmt.Append(nil, invocation))] = true
	}
	return contents
}

// With adds the changes of a plan.
func (s Seen) With(values *plan.Plan) Seen {
	all := contentsOf(values)
	maps.Copy(all, s)
	return all
}

// Without takes out the changes of a stage, since one look does not stand for the same change twice.
func (s Seen) Without(stage *plan.Plan) Seen {
	rest := maps.Clone(s)
	for content := range contentsOf(stage) {
		delete(rest, content)
	}
	return rest
}

// Has reports whether every change of a stage was seen as it is now.
func (s Seen) Has(stage *plan.Plan) bool { return len(s.With(stage)) == len(s) }

// object names what an entry of resource_changes is about.
type object struct {
	addr    addr.Addr
	deposed string
}

// PlanJSON returns the JSON of a whole plan, with the changes that a stage's own plan has in place of
// its own, and an entry without values for each of others that both lack.
// An Unknown object has the action "unknown", unless one is expected.
func PlanJSON(whole, stage []byte, others []record.PreviewChange) ([]byte, error) {
	var document map[string]json.RawMessage
	if err := json.Unmarshal(whole, &document); err != nil {
		return nil, err
	}
	entries, places := []json.RawMessage{}, map[object]int{}
	put := func(o object, entry json.RawMessage) {
		if _, listed := places[o]; !listed {
			places[o], entries = len(entries), append(entries, nil)
		}
		entries[places[o]] = entry
	}
	changing := map[object]bool{}
	for _, data := range [][]byte{whole, stage} {
		listed, err := plan.Entries(data)
		if err != nil {
			return nil, err
		}
		for _, entry := range listed {
			if o := (object{entry.Addr, entry.DeposedKey}); entry.Verb() != "no-op" || !changing[o] {
				changing[o] = entry.Verb() != "no-op"
				put(o, entry.JSON)
			}
		}
	}
	for _, c := range slices.DeleteFunc(slices.Clone(others), func(c record.PreviewChange) bool { return changing[object{c.Addr, c.Deposed}] }) {
		entry, err := json.Marshal(jsonChangeOf(c))
		if err != nil {
			return nil, err
		}
		put(object{c.Addr, c.Deposed}, entry)
	}
	var err error
	document["errored"] = json.RawMessage("false")
	if document["resource_changes"], err = json.Marshal(entries); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

type jsonChange struct {
	Address   addr.Addr        `json:"address"`
	Module    string           `json:"module_address,omitempty"`
	Mode      string           `json:"mode"`
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	Deposed   string           `json:"deposed,omitempty"`
	Certainty record.Certainty `json:"tfstage_certainty"`
	Change    struct {
		Actions []string `json:"actions"`
	} `json:"change"`
}

var actionsOf = map[string][]string{"replace": {"delete", "create"}, "import": {"no-op"}, "move": {"no-op"}}

func jsonChangeOf(c record.PreviewChange) jsonChange {
	entry := jsonChange{Address: c.Addr, Module: c.Addr.Module.String(), Mode: "managed", Deposed: c.Deposed, Certainty: c.Certainty}
	entry.Type, entry.Name, _ = strings.Cut(c.Addr.Name, ".")
	action := cmp.Or(c.Expected, c.Action)
	if entry.Change.Actions = actionsOf[action]; entry.Change.Actions == nil {
		entry.Change.Actions = []string{action}
	}
	return entry
}
