// Package plan indexes the JSON form of a saved plan or a state. Values stay
// undecoded until someone asks, which keeps a plan of any size cheap.
package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// Change is what a plan does to one resource instance.
type Change struct {
	Addr         addr.Addr
	MovedFrom    addr.Addr // zero unless a move is pending
	Actions      tfjson.Actions
	Deposed      bool
	DeposedKey   string // tells the deposed objects of one instance apart
	Importing    bool
	Import       string   // the id or the identity that is imported, as JSON
	Triggered    bool     // replace_triggered_by caused it
	Requested    bool     // -replace caused it
	Tainted      bool     // a tainted object caused it
	ForcedBy     []string // the arguments that force a replacement
	Before       json.RawMessage
	After        json.RawMessage
	AfterUnknown json.RawMessage
	Sensitive    json.RawMessage
	Gaps         []Gap // the parts that tfstage has made unknown

	Origin Origin
	// MayBeDeleted is set when it is not known whether a blocked instance keeps its key.
	MayBeDeleted bool
	// MayBeCreated is set when it is not known whether an import names a blocked instance.
	// Until the engine has planned an import, its Actions are those of a creation: nothing of its object is known.
	MayBeCreated bool
	// FailsAt is the place of a precondition that such an instance will not meet, or of
	// a replace_triggered_by that names a resource with no instance. The engine rejects both.
	FailsAt string
}

// Origin is how a change is known.
type Origin uint8

// The origins, surest first.
const (
	Planned   Origin = iota // by the engine, from the configuration as it is
	Tried                   // by a trial plan, since the instance is blocked
	Predicted               // by tfstage, since the instance is blocked
	Presumed                // as the worst case, where the engine saves no failed plan
)

// Presence is how sure it is that an instance of a trial plan will exist.
type Presence uint8

// The levels, surest first.
const (
	Certain      Presence = iota
	IfKeyRemains          // it exists now
	Perhaps               // it may never exist
)

// AddrsOf returns the instance of each of the changes that pass a test.
func AddrsOf(changes []*Change, passes func(*Change) bool) (addrs []addr.Addr) {
	for _, c := range list.Filter(changes, passes) {
		addrs = append(addrs, c.Addr)
	}
	return addrs
}

// Subject tells an instance's current object from its old ones.
type Subject struct {
	Addr    addr.Addr
	Deposed bool
}

// Subject returns what the change is to.
func (c *Change) Subject() Subject { return Subject{c.Addr, c.Deposed} }

// ObjectID names one object of an instance: the current one, or a deposed one by its key.
type ObjectID struct {
	Addr       addr.Addr
	DeposedKey string
}

// ID returns the object that the change is to.
func (c *Change) ID() ObjectID { return ObjectID{c.Addr, c.DeposedKey} }

// Pending reports whether the change alters a real object.
func (c *Change) Pending() bool { return c.Addr.Managed() && !c.Actions.NoOp() }

// Destroys reports whether the change deletes or replaces an object.
func (c *Change) Destroys() bool { return slices.Contains(c.Actions, tfjson.ActionDelete) }

// Replaces reports whether a new object takes the place of the old, which is deleted or forgotten.
func (c *Change) Replaces() bool {
	return len(c.Actions) == 2 && slices.Contains(c.Actions, tfjson.ActionCreate)
}

// Removes reports whether the instance is gone afterwards.
func (c *Change) Removes() bool { return c.Actions.Delete() || c.Actions.Forget() }

// Moves reports whether the instance gets a new address.
func (c *Change) Moves() bool { return c.MovedFrom != addr.Addr{} }

// SameValues reports whether both changes plan the same object.
func (c *Change) SameValues(other *Change) bool {
	return bytes.Equal(c.After, other.After) && bytes.Equal(c.AfterUnknown, other.AfterUnknown)
}

// Object is a resource instance in a state.
type Object struct {
	Addr      addr.Addr
	Values    json.RawMessage
	Sensitive json.RawMessage
	Tainted   bool
	DependsOn []string // the blocks that it was applied after, directly or not, without keys
}

// Invocation is a planned run of an action block.
type Invocation struct {
	Action  string    // its address
	Trigger addr.Addr // the resource instance whose lifecycle starts it; zero if the user asked for it
	Event   string
	// Config is its arguments as a creation of the trigger, so that they can be compared like any object's values.
	Config *Change

	json json.RawMessage
}

// Name tells the invocations of a plan apart.
func (i Invocation) Name() string { return i.Action + " " + i.Event + " " + i.Trigger.String() }

// Basis says how much of a configuration a Plan's values cover.
type Basis uint8

// The bases.
const (
	// Partial is a state, or a plan of a part. What else is pending is unknown, so references must do.
	Partial Basis = iota
	// FullPlan is a plan of everything, failed or not.
	FullPlan
	// ExpectedPlan is an older full plan with the results of later stages laid over it.
	ExpectedPlan
	// StateToDestroy is a state whose instances are all that there will be.
	StateToDestroy
)

// CoversAll reports whether the values tell what is pending in every block that the engine can reach.
func (b Basis) CoversAll() bool { return b == FullPlan || b == ExpectedPlan }

// Plan is a plan's changes with the state that it starts from. The zero value is empty.
type Plan struct {
	Basis         Basis
	Changes       []*Change
	Objects       []*Object
	Deposed       []*Object   // old objects that a create-before-destroy has yet to delete
	Replace       []addr.Addr // what the plan was asked to replace
	Drifted       []addr.Addr // changed or gone since the last refresh
	Drift         []*Change   // how, with what has only moved
	ListsDrift    bool        // Terraform does from 0.15.4 on, with the format 0.2
	Variables     map[string]json.RawMessage
	AtDefault     map[string]bool // the variable has the value that it would have if it were not given
	Complete      bool            // by the engine: it has no targets, and leaves nothing for later
	HasOutputs    bool            // the state has some
	OutputsChange bool
	NewOutputs    map[string]*Change // the values of those that change
	// SettledOutputs is the outputs that get a new value which the plan knows, as output.NAME.
	SettledOutputs []string
	Invocations    []Invocation
	// Markers is those of the state, and MarkersAfter those that an apply leaves. No other field has them.
	Markers, MarkersAfter Markers
	// NoJSON is set when Changes was read from text, and is all that is known.
	NoJSON *NoJSON

	changes   map[addr.Addr]*Change
	objects   map[addr.Addr]*Object
	changesOf map[block][]*Change
	objectsOf map[block][]*Object
}

type block struct{ path, name string }

// New indexes changes and objects. Of two entries for one instance the first counts.
func New(changes []*Change, objects []*Object) *Plan {
	p := &Plan{
		changes: make(map[addr.Addr]*Change, len(changes)), changesOf: map[block][]*Change{},
		objects: make(map[addr.Addr]*Object, len(objects)), objectsOf: map[block][]*Object{},
	}
	for _, c := range changes {
		if !c.Deposed {
			if p.changes[c.Addr] != nil {
				continue
			}
			p.changes[c.Addr] = c
		}
		b := block{c.Addr.Module.Path(), c.Addr.Name}
		p.Changes, p.changesOf[b] = append(p.Changes, c), append(p.changesOf[b], c)
	}
	for _, o := range objects {
		if p.objects[o.Addr] == nil {
			b := block{o.Addr.Module.Path(), o.Addr.Name}
			p.Objects, p.objects[o.Addr], p.objectsOf[b] = append(p.Objects, o), o, append(p.objectsOf[b], o)
		}
	}
	return p
}

// NoJSON is why a plan cannot be had as JSON.
type NoJSON struct {
	OldEngine string // the release that has none at all; empty if a service withholds it
}

func (n *NoJSON) Error() string {
	if n.OldEngine != "" {
		return n.OldEngine + " cannot give a plan as JSON"
	}
	return "the service would not give the plan's JSON, which takes admin access to the workspace"
}

// ErrWithheld is a remote plan whose JSON the service would not give.
var ErrWithheld = &NoJSON{}

// Withheld reports whether the plan has only its text because of a service. With an engine that has
// no JSON at all, tfstage goes by the text, and treats all but creations as early destroys.
func (p *Plan) Withheld() bool { return p.NoJSON != nil && p.NoJSON.OldEngine == "" }

// FromOutline returns what stands in for a plan without JSON.
func FromOutline(changes []*Change, why *NoJSON) *Plan {
	p := New(changes, nil)
	p.NoJSON = why
	return p
}

// As returns the same values with another basis.
func (p *Plan) As(basis Basis) *Plan {
	same := *p
	same.Basis = basis
	return &same
}

// With returns the same values, with some changes in place of those to the same instances.
func (p *Plan) With(changes []*Change) *Plan {
	return p.withChanges(slices.Concat(changes, p.Changes))
}

// Adding returns the same values, with changes for some instances that have none.
func (p *Plan) Adding(changes []*Change) *Plan {
	return p.withChanges(slices.Concat(p.Changes, changes))
}

// Without returns the same values, less some changes.
func (p *Plan) Without(dropped func(*Change) bool) *Plan {
	return p.withChanges(slices.DeleteFunc(slices.Clone(p.Changes), dropped))
}

func (p *Plan) withChanges(changes []*Change) *Plan {
	same, indexed := *p, New(changes, nil)
	same.Changes, same.changes, same.changesOf = indexed.Changes, indexed.changes, indexed.changesOf
	return &same
}

// Replacing returns the same values, as of a plan that was asked to replace these instances.
func (p *Plan) Replacing(addrs []addr.Addr) *Plan {
	same := *p
	same.Replace = addrs
	return &same
}

// Change returns the change to an instance's current object, or nil.
func (p *Plan) Change(a addr.Addr) *Change { return p.changes[a] }

// Object returns an instance as the state has it, or nil.
func (p *Plan) Object(a addr.Addr) *Object { return p.objects[a] }

// ChangesOf returns the changes to a block, in every instance of its module.
func (p *Plan) ChangesOf(modulePath, name string) []*Change {
	return p.changesOf[block{modulePath, name}]
}

// ObjectsOf returns the objects of a block, in every instance of its module.
func (p *Plan) ObjectsOf(modulePath, name string) []*Object {
	return p.objectsOf[block{modulePath, name}]
}

// Pending returns the changes that alter real objects.
func (p *Plan) Pending() []*Change { return list.Filter(p.Changes, (*Change).Pending) }

// GuardVariable is a root variable that tfstage adds to a plan with its other files.
const GuardVariable = "tfstage_guard"

// NewHelpers returns tfstage's own resources that the plan creates.
func (p *Plan) NewHelpers() []addr.Addr {
	return AddrsOf(p.Changes, func(c *Change) bool { return c.IsHelper() && c.Actions.Create() })
}

// DestroysAll reports whether the plan may be that of a destroy.
func (p *Plan) DestroysAll() bool { return !slices.ContainsFunc(p.Remaining(), addr.Addr.Managed) }

// Unplanned returns the managed objects for which there is no change.
func (p *Plan) Unplanned() []*Object {
	return list.Filter(p.Objects, func(o *Object) bool { return o.Addr.Managed() && p.Change(o.Addr) == nil })
}

// RemovalsIn returns the instances that are deleted or forgotten in the module at a path, or in one inside it.
func (p *Plan) RemovalsIn(modulePath string) []addr.Addr {
	return AddrsOf(p.Changes, func(c *Change) bool {
		return c.Pending() && c.Removes() && strings.HasPrefix(c.Addr.Module.Path()+".", modulePath+".")
	})
}

// Remaining returns the instances that there are after the plan, in order.
func (p *Plan) Remaining() []addr.Addr {
	remaining := AddrsOf(p.Changes, func(c *Change) bool { return !c.Removes() })
	for _, o := range p.Objects {
		if p.Change(o.Addr) == nil {
			remaining = append(remaining, o.Addr)
		}
	}
	slices.SortFunc(remaining, addr.Addr.Compare)
	return remaining
}

// Advance returns what is left of p once the instances in applied are as in
// state. The changes in newer, from a later plan, take the place of older ones.
func (p *Plan) Advance(state *Plan, applied map[addr.Addr]bool, newer []*Change) *Plan {
	left := slices.DeleteFunc(slices.Clone(p.Changes), func(c *Change) bool {
		return applied[c.Addr] || c.Removes() && state.Object(c.Addr) == nil
	})
	// A targeted apply stores only the data sources that it needed.
	reads := list.Filter(p.Objects, func(o *Object) bool { return !o.Addr.Managed() })
	advanced := New(slices.Concat(newer, left), slices.Concat(state.Objects, reads))
	advanced.Basis, advanced.Variables = ExpectedPlan, p.Variables
	return advanced
}

// Mode is what a run's plans are to do, and to what.
type Mode struct {
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Excludes, Replace      []addr.Addr
	Generates                       string // the file that the first plan writes configuration to, if any
	Parallelism                     int
}

// Targeted reports whether the user has limited the run to a part of the configuration.
func (m Mode) Targeted() bool { return len(m.Targets)+len(m.Excludes) > 0 }

// Converges reports whether the run is to make the objects match the configuration.
func (m Mode) Converges() bool { return !m.Destroy && !m.RefreshOnly }
