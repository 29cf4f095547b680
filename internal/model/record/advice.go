package record

import "tfstage/internal/model/addr"

// Advice is the facts behind a lasting fix for one prerequisite of a blocker.
// Unlike the rest of this package, it holds lines of the configuration.
type Advice struct {
	Edit    Edit
	Rewrite Rewrite // set with Edit.NewText
	// Function is the one that Rewrite takes out.
	Function string
	// Downloaded is the call of someone else's module, if the cause lies inside one.
	Downloaded string
	// ByInput is set when that module gets the unknown value through Edit.Input.
	ByInput bool
	// OtherInputs is the inputs of that module which may serve in place of Edit.Input.
	OtherInputs []Input
	// Reader is a data source that would be read too early if it were given known values, and
	// ComesAfter what its depends_on would then have to name.
	Reader, ComesAfter string
	UsesKey            bool // the blocked block reads each.key
	// Unmoved is the instances that lose their keys by the edit, and for which it has no moved block.
	Unmoved    []addr.Addr
	Reorders   bool // the new keys put instances that others use in another order
	HasObjects bool // it has objects, which new keys would replace
}

// Edit is the place to change in the user's own code.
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
)
