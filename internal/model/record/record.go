// Package record is the one account of a stage. The terminal, the report, the
// summary, the event stream, the journal and a saved stage are all made from
// it. It holds addresses and places, and never a value.
package record

import (
	"fmt"
	"slices"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// Stage is one saved plan. An early one has targets; the last has only the user's own.
type Stage struct {
	Number   int       `json:"number"`
	Early    bool      `json:"early"`
	Status   Status    `json:"status"`
	Targets  []Target  `json:"targets"`
	Blockers []Blocker `json:"blockers"` // those that it unblocks, or brings nearer to that
	Changes  []Change  `json:"changes"`
	Warnings []Warning `json:"cautions"`
	Actions  []Action  `json:"actions,omitempty"`
	// RefreshOnly is set if it only makes the pending moves, and changes no object.
	RefreshOnly bool `json:"refresh_only,omitempty"`
	// Helpers is tfstage's own resources that it creates, to keep create_before_destroy. The last stage deletes them.
	Helpers []addr.Addr `json:"helpers,omitempty"`
	// Declared is the stage block that it is all or part of, if any.
	Declared *Declaration `json:"declared,omitempty"`
	// Commands is those of declared stages that are due once it is applied.
	Commands []After `json:"after,omitempty"`
	// Covered is set when the approval of the preview stands for this stage.
	Covered bool `json:"covered_by_preview,omitempty"`
	// Approves is what a yes to this stage stands for.
	Approves Scope `json:"-"`
	// Expected is the number of the last stage, as far as can be told.
	Expected int     `json:"stages_expected,omitempty"`
	Seconds  float64 `json:"seconds"`
}

// Scope is what one approval stands for.
type Scope uint8

// The scopes.
const (
	ThisStage    Scope = iota // the next one is asked about
	WholePreview              // every stage that stays inside it
	Exception                 // this stage, after which an earlier approval of the preview holds again
)

// Filled returns s with an empty list in place of each missing one, since JSON would show null.
func (s Stage) Filled() Stage {
	s.Targets, s.Blockers = append([]Target{}, s.Targets...), append([]Blocker{}, s.Blockers...)
	s.Changes, s.Warnings = append([]Change{}, s.Changes...), append([]Warning{}, s.Warnings...)
	for i, warning := range s.Warnings {
		s.Warnings[i].Dependents = append([]addr.Addr{}, warning.Dependents...)
	}
	return s
}

// Removes reports whether it is an early stage that deletes or forgets an object.
func (s Stage) Removes() bool {
	removes := func(c Change) bool { return c.Action == plan.Delete || c.Action == plan.Forget }
	return s.Early && slices.ContainsFunc(s.Changes, removes)
}

// WarningsOf returns the warnings of one kind.
func (s Stage) WarningsOf(kind WarningKind) []Warning {
	return list.Filter(s.Warnings, func(w Warning) bool { return w.Kind == kind })
}

// Status is how far a stage got.
type Status string

// The statuses.
const (
	Planned       Status = "planned"
	PartlyApplied Status = "partly_applied"
	Applied       Status = "applied"
)

// Reason is why an address is a target.
type Reason string

// The reasons, strongest first.
const (
	AsDeclared  Reason = "declared"   // a stage block names it, or -first in a destroy
	Undeclared  Reason = "undeclared" // no stage block needs it, so a destroy starts with it
	Needed      Reason = "needed"     // the engine or the plan's values prove it
	Expected    Reason = "forecast"   // expected to be needed
	ByReference Reason = "fallback"   // referred to, so perhaps needed
	Safety      Reason = "safety"     // leaving it out would change the outcome
	Optional    Reason = "eager"      // optional
)

// Target is an address that a stage is limited to.
type Target struct {
	Addr   addr.Addr `json:"address"`
	Reason Reason    `json:"reason"`
	Why    string    `json:"why,omitempty"` // set for Safety
}

// Place is a line in a configuration file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Change is what a stage does to one instance.
type Change struct {
	Addr    addr.Addr   `json:"address"`
	Deposed string      `json:"deposed,omitempty"` // as in PreviewChange
	Action  plan.Action `json:"action"`
	// KeepsOld is set if the old object is to outlive the stage, although the plan lists its deletion.
	KeepsOld bool    `json:"keeps_old,omitempty"`
	Applied  bool    `json:"applied"`
	Seconds  float64 `json:"seconds,omitempty"` // how long the engine took over it
	// Attributes is the names of those that an update changes.
	Attributes []string `json:"attributes,omitempty"`
	Particulars
}

// Particulars is what a reviewer has to know of a change besides its action.
type Particulars struct {
	// ForcedBy is the names of the arguments that force a replacement, and ReplacedFor any other reason for one.
	ForcedBy    []string      `json:"forced_by,omitempty"`
	ReplacedFor ReplaceReason `json:"replaced_for,omitempty"`
	MovedFrom   addr.Addr     `json:"moved_from,omitzero"`
	// Imports is set if the object is imported, whatever else is done to it.
	Imports bool `json:"imports,omitempty"`
}

// ReplaceReason is why an object is replaced, whatever its arguments are.
type ReplaceReason string

// The reasons for a replacement.
const (
	Requested ReplaceReason = "requested" // by -replace
	Tainted   ReplaceReason = "tainted"
	Triggered ReplaceReason = "triggered" // by replace_triggered_by
)

func particularsOf(c *plan.Change) Particulars {
	p := Particulars{ForcedBy: list.Unique(c.ForcedBy), MovedFrom: c.MovedFrom, Imports: c.Importing}
	switch {
	case c.Tainted:
		p.ReplacedFor = Tainted
	case c.Triggered:
		p.ReplacedFor = Triggered
	case c.Requested:
		p.ReplacedFor = Requested
	}
	return p
}

// Counts returns what the change adds to the tally of its stage.
func (c Change) Counts() plan.Counts {
	counts := plan.Counts{}.With(c.Action)
	if c.Imports && c.Action != plan.Import {
		counts = counts.With(plan.Import)
	}
	if c.KeepsOld && !c.Applied {
		counts.Remove = 0
	}
	return counts
}

// Seconds returns a duration as files keep it.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// ChangesIn lists what a plan does.
func ChangesIn(values *plan.Plan) []Change {
	var changes []Change
	for _, c := range values.Changes {
		if !c.Acts() {
			continue
		}
		change := Change{Addr: c.Addr, Deposed: c.DeposedKey, Action: c.Action(), Particulars: particularsOf(c)}
		if change.Action == plan.Update {
			change.Attributes = c.Attributes()
		}
		changes = append(changes, change)
	}
	return changes
}

// Action is one run of an action block.
type Action struct {
	Address string    `json:"address"`
	Trigger addr.Addr `json:"trigger"` // the instance whose lifecycle starts it, if any
	Event   string    `json:"event,omitempty"`
}

// ActionsIn lists the actions that a plan invokes.
func ActionsIn(values *plan.Plan) []Action {
	return list.Map(values.Invocations, func(i plan.Invocation) Action { return Action{i.Action, i.Trigger, i.Event} })
}

// WarningKind is a way in which a stage differs from a plain apply.
type WarningKind string

// The kinds of warning.
const (
	EarlyDestroy     WarningKind = "early_destroy"     // deleted or replaced before the rest can be planned
	Repeats          WarningKind = "repeats"           // replaced in every plan, so it runs in several stages
	Unanswered       WarningKind = "unanswered"        // one of those two, for all that tfstage can tell
	ChangedFile      WarningKind = "changed_file"      // an input that changed during the run
	LaterDestroy     WarningKind = "later_destroy"     // deleted or replaced in a later stage
	OutsidePreview   WarningKind = "outside_preview"   // a change that the approved preview does not cover
	SuspectedBlocker WarningKind = "guess"             // a blocker that may as well be a mistake in the configuration
	MayDestroy       WarningKind = "may_destroy"       // deleted in a later early stage if its key turns out to change
	Unrefreshed      WarningKind = "unrefreshed"       // a destroy that was planned without refresh
	SplitValue       WarningKind = "split_value"       // an ephemeral value or a uuid that would differ between its users
	MadeByRun        WarningKind = "made_by_run"       // deleted or replaced, although an earlier stage made it
	Flipped          WarningKind = "flipped"           // destroyed or left out, against an earlier plan of the run
	ChangedByOthers  WarningKind = "changed_by_others" // changed, although someone else did so between two stages
	Drift            WarningKind = "drift"             // an outside change that a refresh-only stage writes to the state
)

// Warning is something to know before approving a stage.
type Warning struct {
	Kind       WarningKind `json:"kind"`
	Addr       addr.Addr   `json:"address"`           // empty for a file, or for the stage as a whole
	Deposed    string      `json:"deposed,omitempty"` // as in PreviewChange
	Action     plan.Action `json:"action,omitempty"`
	Dependents []addr.Addr `json:"dependents"`       // they use the old object until a later stage
	Stage      int         `json:"stage,omitempty"`  // set if that is a later early stage
	Detail     string      `json:"detail,omitempty"` // how it differs from the preview
	Function   string      `json:"function,omitempty"`
	File       string      `json:"file,omitempty"`
	Line       int         `json:"line,omitempty"`
	// NotKept is why an old object cannot stay until its Dependents have moved on.
	NotKept string `json:"not_kept_because,omitempty"`
	// OutOfOrder is set if one apply would delete the object only after its Dependents have moved on.
	OutOfOrder bool `json:"-"`
	// Harmless is set if the object goes early only to spare others, and nothing is left using it.
	Harmless bool `json:"-"`
}

// MayRunAgain reports whether the warning is of a replacement that may come in several stages.
func (c Warning) MayRunAgain() bool { return c.Kind == Repeats || c.Kind == Unanswered }

// Declaration names a stage block of the settings file.
type Declaration struct {
	Name string `json:"name"`
	Place
}

// DeclaredStage is a stage block. It takes more than one stage if it holds a blocker.
type DeclaredStage struct {
	Declaration
	Targets []DeclaredTarget
	After   string // a shell command, or empty
}

// DeclaredTarget is one of its targets.
type DeclaredTarget struct {
	Addr  addr.Addr
	Place Place
}

// Addrs returns the addresses of its targets.
func (d DeclaredStage) Addrs() []addr.Addr {
	return list.Map(d.Targets, func(t DeclaredTarget) addr.Addr { return t.Addr })
}

// After is the command of a declared stage, and the stage that it is expected to follow.
type After struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	Stage   int    `json:"stage"`
}

// SettingsFile is the file that a command has read. The zero value is none.
type SettingsFile struct{ Name, Content string }
