package record

import (
	"fmt"
	"slices"

	"tfstage/internal/model/addr"
)

// Blocker is a block, in one module instance, that cannot be planned yet.
type Blocker struct {
	Address  string `json:"address"`  // Addr as text, which is all that a stored blocker has
	Argument string `json:"argument"` // what cannot be worked out: count, for_each, settings and so on
	Place
	Expected bool `json:"forecast"` // found by looking ahead; the engine has not reached it

	// WaitsFor is its first prerequisite, Through the main cause of that wait, and Others how many more there are.
	WaitsFor    string `json:"waits_for,omitempty"`
	Through     string `json:"through,omitempty"`
	Others      int    `json:"other_sources,omitempty"`
	ByReference bool   `json:"by_reference,omitempty"` // of that prerequisite

	// Spares is set for a read that blocks nothing, and is only put off: the objects that look replaced until it is made.
	Spares []addr.Addr `json:"spares,omitempty"`

	// Proved is set if an edit removes it. Unproved is why the best one does not hold, if one was tried.
	Proved   bool   `json:"proved,omitempty"`
	Unproved string `json:"unproved,omitempty"`

	Addr          addr.Addr      `json:"-"`
	Block         addr.Addr      `json:"-"` // where Argument stands, without keys; for an import that is not Addr
	Kind          BlockerKind    `json:"-"`
	Prerequisites []Prerequisite `json:"-"`
	Flaw          *Flaw          `json:"-"` // set when no stage can help
}

// BlockerKind is what keeps a block from being planned.
type BlockerKind uint8

// The kinds of blocker.
const (
	OtherBlocker BlockerKind = iota // an error whose prerequisites no argument shows
	UnknownKeys
	UnknownImport
	UnknownProviderKey
	UnknownSettings
	UnknownArgument
	UnknownDynamic
	UnknownLifecycle
	// The engine plans past an action's condition or configuration, and only then fails.
	UnknownActionCondition
	UnknownActionConfig
	EmptyValue
	Cycle
)

// RestOfRun is the address under which reports list what waits for -first, a declared stage or a follow-up stage.
const RestOfRun = "the rest of the run"

// OptionalFile is the Argument of a block that can be planned, but only without a file that is yet to be written.
const OptionalFile = "optional file"

// IsDeclaredStage reports whether b is that entry for a stage block.
func (b Blocker) IsDeclaredStage() bool { return b.Address == RestOfRun && b.File != "" }

// IsSuspected reports whether b may as well be a mistake in the configuration.
func (b Blocker) IsSuspected() bool {
	return len(b.Prerequisites) > 0 && b.Prerequisites[0].Cause == Suspected
}

// Summarized returns b with the fields that a stage's record has in place of its prerequisites.
func (b Blocker) Summarized() Blocker {
	b.Address = b.Addr.String()
	if len(b.Prerequisites) == 0 {
		return b
	}
	first := b.Prerequisites[0]
	b.WaitsFor, b.Others, b.ByReference = first.Name(), len(b.Prerequisites)-1, first.ByReference
	cause := first.MainCause()
	if !first.ByReference && first.Cause == "" && cause.Kind != Direct && cause.Kind != ComputedKey {
		b.Through = fmt.Sprintf("%s at %s", cause.Name, cause.Place)
	}
	return b
}

// Flaw is a reason why a block stays invalid whatever is applied first. One field is set.
type Flaw struct {
	Sensitive, Null bool
	Call            *Call
}

// Call is a use of a function whose result differs in every run.
type Call struct {
	Function string
	Place    Place
}

// Prerequisite is a resource instance whose pending change a blocker waits for.
type Prerequisite struct {
	Addr      addr.Addr `json:"address"`   // a whole block where the instances are not known
	Attribute string    `json:"attribute"` // empty when any change to it matters
	Place
	Stage       int   `json:"stage"`    // among the stages to come, from 1; set by the schedule
	ByReference bool  `json:"fallback"` // the blocker is only known to refer to it
	Path        []Hop `json:"path"`

	Confidence Confidence `json:"-"`
	Via        Place      `json:"-"` // the count or for_each of the nearest block on the path that waits for it too
	Cause      Cause      `json:"-"` // set when the path does not show it
	Advice     Advice     `json:"-"` // set only for explain
}

// Name returns the address with the attribute.
func (p Prerequisite) Name() string { return addr.Join(p.Addr.String(), p.Attribute) }

// MainCause returns what did most to make the blocker wait. It is a hop of Path, or the prerequisite itself.
func (p Prerequisite) MainCause() Hop {
	if p.Cause != "" {
		return Hop{Name: p.Addr.String(), Place: p.Place, Kind: p.Cause}
	}
	for _, cause := range []Cause{DependsOn, Try, ReadCondition, DataSource, Function, Condition, ComputedKey} {
		for _, hop := range slices.Backward(p.Path) {
			if hop.Kind == cause {
				return hop
			}
		}
	}
	return Hop{Name: p.Name(), Place: p.Place, Kind: Direct}
}

// Reads returns the data sources on the path.
func (p Prerequisite) Reads() (reads []addr.Addr) {
	for _, hop := range p.Path {
		var data addr.Addr
		if hop.Kind == DataSource && data.UnmarshalText([]byte(hop.Name)) == nil {
			reads = append(reads, data)
		}
	}
	return reads
}

// Confidence says how sure it is that a value waits for something.
type Confidence uint8

// The levels, surest first.
const (
	Sure     Confidence = iota
	Likely              // unless a collection turns out empty, or a provider knows the value early
	Possible            // only if a branch is taken
)

// Hop is one step on the path from a blocked argument back to a prerequisite.
type Hop struct {
	Name string `json:"name"`
	Kind Cause  `json:"kind,omitempty"` // set if this step makes more unknown than it was given
	Place
}

// Explanation is why a configuration is blocked. Its text, JSON and diagram are all made from this.
type Explanation struct {
	Blockers   []Blocker
	Obstacle   string // why staging cannot succeed, if that is so
	Preview    Preview
	EarlyReads []EarlyRead // set when nothing is blocked
	Fixes      *Fixes      // nil unless edits have been looked for
}

// Cause is a way in which an unknown value comes to block a plan.
type Cause string

// The causes. The first seven are kinds of hop in the evaluator too.
const (
	Try              Cause = "try"
	DependsOn        Cause = "depends_on"
	DataSource       Cause = "data_source"
	ReadCondition    Cause = "read_condition"
	Function         Cause = "function"
	Condition        Cause = "condition"
	ComputedKey      Cause = "computed_key"
	Direct           Cause = "computed_value"
	Provider         Cause = "provider_settings"
	Definition       Cause = "custom_resource"
	File             Cause = "generated_file"
	LifecycleSetting Cause = "lifecycle_setting"
	Suspected        Cause = "early_read" // a typo would look the same
	Declared         Cause = "declared"   // no reference shows it: the user or an earlier plan has named it
)

// Advice is the facts behind a lasting fix for one prerequisite of a blocker.
// Unlike the rest of this package, it holds lines of the configuration.
type Advice struct {
	Edit Edit
	// Inside is the line of a downloaded or vendored module that loses the keys, if no edit of the user's own is known.
	Inside  Edit
	Rewrite Rewrite // set with the NewText of Edit or of Inside
	// Functions is those that Rewrite takes out.
	Functions []string
	// Fixable is set if there is an edit to prove, also one that is too long to show.
	Fixable bool
	// KeysUsedAt is a line that new keys would give another meaning, if that rules out the edits.
	KeysUsedAt Place
	// MayRepeat is set if they are ruled out since the set may be there to drop equal elements.
	MayRepeat bool
	// Downloaded is the call of someone else's module, if the cause lies inside one.
	Downloaded string
	// ByInput is set when that module gets the unknown value through Edit.Input.
	ByInput bool
	// OtherInputs is the inputs of that module which may serve in place of Edit.Input.
	OtherInputs []Input
	// Unpassed is an input that fix has added to the module for this purpose, and that this call leaves out.
	Unpassed Input
	// Reader is a data source that would be read too early if it were given known values, and
	// ComesAfter what its depends_on would then have to name.
	Reader, ComesAfter string
	UsesKey            bool // the blocked block reads each.key
	// Unmoved is the instances that lose their keys by the edit, and for which it has no moved block.
	Unmoved    []addr.Addr
	Reorders   bool // the new keys put instances that others use in another order
	HasObjects bool // it has objects, which new keys would replace
}

// Edit is a place to change.
type Edit struct {
	Place
	Text string `json:"text"`
	// NewText takes the place of Text where the fix is mechanical. Both can be several lines.
	NewText string `json:"new_text,omitempty"`
	// Moved is the moved blocks, for the root module, that keep the objects in the state through that change.
	Moved string `json:"moved,omitempty"`
	// Module and Input name the module input that carries the unknown value, if one does.
	Module string `json:"module,omitempty"`
	Input  string `json:"input,omitempty"`
}

// Input is a variable of a module.
type Input struct{ Name, Description string }

// Rewrite is a mechanical fix.
type Rewrite uint8

// The rewrites.
const (
	KeyByPosition Rewrite = iota + 1
	DropFunction
	DropTry
	UseLookup
	UseInput
	KeyByName
	MoveDependsOn
	ReadEarly
	PassPresence
)
