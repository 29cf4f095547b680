package cmdline

// Trait is something that is true of some of the engine's flags.
type Trait uint16

// The traits. A flag without TakesValue is a switch.
const (
	TakesValue Trait = 1 << iota
	AddsUp           // every one counts, and not only the last
	Targeting        // it limits a plan to a part of the configuration
	Variables        // it sets variables
	InputFile        // it names a file that the engine would read again at every call
	Owned            // tfstage carries it out, or sets it for each call
	PlanOnly         // an apply rejects it
	ApplyOnly        // a plan rejects it
	InPlan           // a saved plan has fixed it, so the apply of that does without
	Kept             // a saved stage keeps it, as it was typed, for the stages after it
	Repeated         // the command that applies a saved plan needs it again
)

// known is the flags of the engine's plan and apply. Any other is passed on as it is.
var known = map[string]Trait{
	"auto-approve":           Owned,
	"backup":                 TakesValue | ApplyOnly,
	"compact-warnings":       0,
	"concise":                0,
	"consolidate-errors":     Owned,
	"consolidate-warnings":   0,
	"deprecation":            TakesValue,
	"destroy":                InPlan | Kept,
	"detailed-exitcode":      Owned | PlanOnly,
	"exclude":                TakesValue | AddsUp | InPlan | Targeting,
	"exclude-file":           TakesValue | AddsUp | InPlan | Targeting | InputFile,
	"force":                  0,
	"generate-config-out":    TakesValue | InPlan | PlanOnly,
	"h":                      0,
	"help":                   0,
	"input":                  Owned,
	"invoke":                 TakesValue | AddsUp | InPlan,
	"json":                   0,
	"json-into":              TakesValue,
	"lock":                   Kept | Repeated,
	"lock-timeout":           TakesValue | Kept | Repeated,
	"minimal-refresh":        InPlan | Kept,
	"module-depth":           TakesValue | InPlan,
	"no-color":               Owned, // colour is taken out afterwards, since only it marks where a diagnostic ends
	"out":                    TakesValue | Owned | PlanOnly,
	"parallelism":            TakesValue | Kept | Repeated,
	"policies":               TakesValue | AddsUp | Kept,
	"refresh":                InPlan | Kept,
	"refresh-only":           InPlan | Kept,
	"replace":                TakesValue | AddsUp | InPlan,
	"show-sensitive":         0,
	"state":                  TakesValue | Kept | Repeated,
	"state-out":              TakesValue | ApplyOnly,
	"suppress-forget-errors": ApplyOnly,
	"target":                 TakesValue | AddsUp | InPlan | Targeting,
	"target-file":            TakesValue | AddsUp | InPlan | Targeting | InputFile,
	"var":                    TakesValue | AddsUp | Variables,
	"var-file":               TakesValue | AddsUp | Variables | InputFile,
}

// Is reports whether a flag is one of the engine's with any of some traits.
func (f Flag) Is(traits Trait) bool { return known[f.Name]&traits != 0 }

// IsKnown reports whether a flag is in the table of the engine's.
func (f Flag) IsKnown() bool {
	_, found := known[f.Name]
	return found
}
