package record

import (
	"slices"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Preview is all that is known of a blocked run before its first apply.
type Preview struct {
	// Stages is the early stages expected, and LastStage the number of the one after them.
	Stages    []Stage `json:"-"`
	LastStage int     `json:"last_stage"`
	// Partial is set when the engine saved no failed plan, so that only the first stage's changes are known.
	Partial  bool            `json:"partial,omitempty"`
	Changes  []PreviewChange `json:"changes"`
	Actions  []Action        `json:"actions,omitempty"`
	Commands []After         `json:"after,omitempty"`
	// Spared is the objects that one apply would replace, and that this run expects to keep.
	Spared []addr.Addr `json:"spared,omitempty"`
	// Optional is set if the stages are only there for that, and the full plan could be applied as it is.
	Optional bool   `json:"-"`
	Times    *Times `json:"times,omitempty"`
	// Unattended is why the run would be refused with nobody at a terminal, if it would.
	Unattended string `json:"unattended_refusal,omitempty"`
	Needs      Needs  `json:"apply_needs,omitzero"`
	// ContinueStops is why one approval of the preview will not carry the run to its end, if that is known.
	ContinueStops string `json:"continue_stops,omitempty"`
	// Untried is the parts that a trial plan was wanted for, and could not plan.
	Untried []Untried `json:"untried,omitempty"`
}

// Needs is the flags that an apply of a preview needs, and that the run was not given.
type Needs struct {
	AllowEarlyDestroy bool `json:"allow_early_destroy,omitempty"` // unless it is approved at a terminal
	MaxStages         int  `json:"max_stages,omitempty"`
}

// Untried is a block, with all that depends on it, that a trial plan has left out.
type Untried struct {
	Address string `json:"address,omitempty"` // empty for everything
	Reason  string `json:"reason"`
}

// Copy returns a preview whose lists are its own.
func (p Preview) Copy() Preview {
	p.Stages, p.Changes, p.Actions = slices.Clone(p.Stages), slices.Clone(p.Changes), slices.Clone(p.Actions)
	return p
}

// Times is how long a preview's stages are expected to take, without the time for planning.
type Times struct {
	Seconds []float64 `json:"seconds"` // of each stage, the last included
	// Measured and Defaulted count the changes with and without an earlier one to go by.
	Measured  int `json:"measured"`
	Defaulted int `json:"guessed"`
}

// Certainty is how a change of a preview is known.
type Certainty string

// The certainties.
const (
	ByEngine Certainty = "planned"  // the engine planned it
	Foreseen Certainty = "forecast" // it is behind a blocker
	Unknown  Certainty = "unknown"  // an existing object there that has no trial plan, or may lose its key
)

// PreviewChange is what is known to happen to one instance, or to all that a [*] stands for.
type PreviewChange struct {
	Addr addr.Addr `json:"address"`
	// Deposed is the key of an old object that a create-before-destroy has left, if the change is to that.
	Deposed    string      `json:"deposed,omitempty"`
	Action     plan.Action `json:"action"`
	Stage      int         `json:"stage"`
	Certainty  Certainty   `json:"certainty"`
	Attributes []string    `json:"attributes"` // the names of those that change
	// Varies is the attributes with a part that differs in every plan, and that the preview leaves unknown.
	Varies []string `json:"varies,omitempty"`
	// Expected is the action that tfstage predicts for an Unknown object, if any.
	Expected plan.Action `json:"expected_action,omitempty"`
	// KeepsOld is set for a replacement whose old object goes in the last stage.
	KeepsOld bool `json:"keeps_old,omitempty"`
	Particulars
	// OrCreate is set if it is not known whether an import names the instance.
	OrCreate bool `json:"or_create,omitempty"`
	// Trial is set if a trial plan has the change. For an Unknown object it holds if the key remains.
	Trial bool `json:"trial,omitempty"`
}

// Unplanned reports whether the object exists, and no plan tells what becomes of it.
func (c PreviewChange) Unplanned() bool { return c.Certainty == Unknown && !c.Trial }

// ImportsUnseen reports whether the instance is expected to be imported, and no plan tells what its object is like.
func (c PreviewChange) ImportsUnseen() bool {
	return c.Action == plan.Import && c.Certainty == Foreseen && !c.Trial
}

// EntryOf returns a change as a preview lists it.
func EntryOf(c *plan.Change, stage int) PreviewChange {
	entry := PreviewChange{
		Addr: c.Addr, Deposed: c.DeposedKey, Action: c.Action(), Stage: stage, Attributes: c.Attributes(),
		Trial: c.Origin == plan.Tried, Particulars: particularsOf(c), OrCreate: c.MayBeCreated,
	}
	switch {
	case c.Origin == plan.Planned:
		entry.Certainty = ByEngine
	case c.Actions.Create() || entry.Trial && !c.MayBeDeleted:
		entry.Certainty = Foreseen
	default:
		entry.Certainty = Unknown
		if c.Pending() {
			entry.Expected = c.Action()
		}
		if !entry.Trial {
			entry.Action = plan.Unknown
		}
	}
	return entry
}

// Binding is what a later run needs to tell whether it stays inside a saved stage's preview.
// Only someone who can read the plan's own values can guess anything from its digests.
type Binding struct {
	Workspace string `json:"workspace"`
	// Backend has a digest of each setting of the backend. It is nil in a review of an earlier release.
	Backend map[string]string `json:"backend,omitempty"`
	// Files has a digest of each configuration file, and for a remote plan of each automatic variable file.
	Files map[string]string `json:"files"`
	// Settings is a digest of the settings file, if there was one.
	Settings string `json:"settings,omitempty"`
	Digests
	// Guarded is what any expected stage destroys early without having been allowed to.
	Guarded []addr.Addr `json:"needs_allow_early_destroy,omitempty"`
	// Variables names those that a remote plan was given here. Its others are the workspace's own.
	Variables []string `json:"variables,omitempty"`
	// Ephemeral names the ephemeral variables that the plan was given.
	Ephemeral []string `json:"ephemeral_variables,omitempty"`
	// Commands is those that the plan had from the environment, with a digest for their text, which may hold a secret.
	Commands []Command `json:"commands,omitempty"`
	// Flags is those of the plan that later stages have to keep, other than variables.
	Flags []string `json:"flags,omitempty"`
}

// Digests is what the planned changes of a preview are known to be. It holds no value.
type Digests struct {
	// Values has a digest of each known value, whatever its place in a list.
	Values map[addr.Addr][]string `json:"values"`
	// Layouts has those places, for each attribute with a list that is known only in part.
	Layouts map[addr.Addr]map[string]Layout `json:"layouts,omitempty"`
	// Imports has a digest of what each import names. It is nil in a review of an earlier release.
	Imports map[addr.Addr]string `json:"imports,omitzero"`
	// Further has the second, third and later changes of a [*] address. An instance may be any one of them.
	Further []Digests `json:"further,omitempty"`
	// Actions has the same for the arguments of each action, by its address and event.
	Actions map[string]Digests `json:"actions,omitempty"`
}

// Layout is where the known parts of a value stand. At most one field is set; with none, the value is unknown.
type Layout struct {
	Digest  string            `json:"digest,omitempty"`
	Members map[string]Layout `json:"members,omitempty"` // by a digest of the name
	Items   []Layout          `json:"items,omitempty"`
	Open    bool              `json:"open,omitempty"` // there may be any number of items besides
}

// CommandLine is the words that a run was asked for with. A saved stage keeps them.
type CommandLine struct {
	Typed []string // without the values of variables
	Kept  []string // as in Binding.Flags
	// Commands is all of the run's commands, and Unkept those of them that Kept lacks.
	Commands, Unkept []Command
	Settings         SettingsFile
}

// Command is the value of -check, -check-preview or -between.
type Command struct {
	Flag string `json:"flag"`
	Text string `json:"text"`
}

// IsCheck reports whether the command judges plans.
func (c Command) IsCheck() bool { return c.Flag != "between" }

// EarlyRead is a data source that is read at plan time, below resources that the same run changes.
type EarlyRead struct {
	Addr  addr.Addr   `json:"address"`
	After []addr.Addr `json:"below"`
}

// Estimate is how long a stage is expected to take.
type Estimate struct {
	Total       time.Duration
	Changes     map[addr.Addr]Span
	Defaulted   int // of Changes, those that no earlier change tells of
	Parallelism int
}

// Span is how long one change is expected to take, and the longest chain of changes that waits for it.
type Span struct{ Own, After time.Duration }

// Left returns how much longer the stage should take. running has how long each unfinished change has run.
func (e Estimate) Left(running map[addr.Addr]time.Duration, done map[addr.Addr]bool) time.Duration {
	var chain, work time.Duration
	for a, span := range e.Changes {
		if !done[a] {
			own := max(span.Own-running[a], 0)
			chain, work = max(chain, own+span.After), work+own
		}
	}
	return max(chain, work/time.Duration(max(e.Parallelism, 1)))
}
