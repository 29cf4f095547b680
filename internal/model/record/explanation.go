package record

import "tfstage/internal/model/addr"

// Explanation is why a configuration is blocked. Its text, JSON and diagram are all made from this.
type Explanation struct {
	Blockers   []TracedBlocker
	Obstacle   string // why staging cannot succeed, if that is so
	Preview    Preview
	EarlyReads []EarlyRead // set when nothing is blocked
}

// TracedBlocker is a blocker with all that it waits for.
type TracedBlocker struct {
	Blocker
	Prerequisites []Prerequisite
}

// Prerequisite is a resource instance whose pending change a blocker waits for.
type Prerequisite struct {
	Addr        addr.Addr
	Attribute   string // empty when any change to it matters
	Place       Place
	Stage       int  // the first that can plan it
	Expected    bool // it is not sure to be needed
	ByReference bool // the blocker is only known to refer to it
	Path        []Hop
	Via         Place // of another blocker, if this one waits only through that
	// Cause is what did most to make the blocker wait. It is a hop of Path, or the prerequisite itself.
	Cause Hop
	// Untraced is set when the kind of blocker tells the cause, and Path does not.
	Untraced bool
	Advice   Advice
}

// Name returns the address with the attribute.
func (p Prerequisite) Name() string { return addr.Join(p.Addr.String(), p.Attribute) }

// Hop is one step on the path from a blocked argument back to a prerequisite.
type Hop struct {
	Name string `json:"name"`
	Kind Cause  `json:"kind,omitempty"` // set if this step makes more unknown than it was given
	Place
}
