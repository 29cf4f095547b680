package graph

import (
	"cmp"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Confidence says how sure it is that a source is needed.
type Confidence = value.Confidence

// The levels of doubt, least first.
const (
	Sure     = value.Sure
	Likely   = value.Likely
	Possible = value.Possible
)

// Blocker is a block, in one module instance, that cannot be planned yet.
type Blocker struct {
	Addr          addr.Addr
	Argument      string // what cannot be worked out: count, for_each, id, settings and so on
	Kind          record.BlockerKind
	Place         Place
	Expected      bool // found by looking ahead; the engine has not reached it
	Prerequisites []Prerequisite
	Flaw          *Flaw // set when no stage can help

	node  Node
	exprs []*config.Expr
}

// Prerequisite is a resource instance whose pending change a blocker waits for.
type Prerequisite struct {
	Addr        addr.Addr // a whole block where the instances are not known
	Attribute   string    // empty when any change to it matters
	Place       Place
	Confidence  Confidence
	ByReference bool // found by reference, so perhaps not needed
	Round       int  // 1 if it can be planned now, 2 if after one more stage, and so on
	Path        []Hop
	Via         Place // the count or for_each of the nearest block on the path that waits for it too, if any
	Cause       Cause // set when the path does not tell it
}

// Hop is one step on the path from a blocked argument back to a source.
type Hop struct {
	Name  string
	Place Place
	Kind  Cause // how this step makes more unknown than it was given, if it does
}

// Cause is a way in which an unknown value comes to block a plan.
type Cause = record.Cause

// The causes.
const (
	Try         = record.Try
	DependsOn   = record.DependsOn
	DataSource  = record.DataSource
	Function    = record.Function
	Condition   = record.Condition
	ComputedKey = record.ComputedKey
	Direct      = record.Direct
	Provider    = record.Provider
	Definition  = record.Definition
	File        = record.File
)

// Spread returns what did most to turn the source into a blocker, and where.
func (s Prerequisite) Spread() Hop {
	if s.Cause != "" {
		return Hop{Name: s.Addr.String(), Place: s.Place, Kind: s.Cause}
	}
	for _, cause := range []Cause{DependsOn, Try, record.ReadCondition, DataSource, Function, Condition, ComputedKey} {
		for i := len(s.Path) - 1; i >= 0; i-- {
			if s.Path[i].Kind == cause {
				return s.Path[i]
			}
		}
	}
	return Hop{Name: addr.Join(s.Addr.String(), s.Attribute), Place: s.Place, Kind: Direct}
}

// Flaw is a reason why a block stays invalid whatever is applied first. One field is set.
type Flaw struct {
	Sensitive bool
	Null      bool
	Call      *Call
}

// Call is a use of a function whose result differs in every run.
type Call struct {
	Function string
	Place    Place
}

func callOf(origin value.Origin) *Call { return &Call{origin.Name, placeOf(origin.Range)} }

// waitFor fills in b's sources, and reports whether it waits for anything.
func (b *Blocker) waitFor(waits *value.Waits) (blocked bool) {
	var impure *Call
	for _, wait := range waits.List() {
		blocked = blocked || wait.Kind != value.Volatile
		switch {
		case wait.Kind == value.Impure && wait.Confidence < Possible:
			b.Flaw = &Flaw{Call: callOf(wait.Origin)}
		case wait.Kind == value.Impure:
			impure = callOf(wait.Origin)
		case wait.Kind == value.Resource:
			prerequisite := Prerequisite{Addr: wait.Addr, Attribute: wait.Name, Place: placeOf(wait.Range), Confidence: wait.Confidence}
			for _, h := range wait.Path {
				hop := Hop{Name: h.Name, Place: placeOf(h.Range)}
				if h.Kind == value.Instances {
					prerequisite.Via = cmp.Or(prerequisite.Via, hop.Place)
				} else if h.Kind != value.Reference {
					hop.Kind = Cause(h.Kind)
				}
				prerequisite.Path = append(prerequisite.Path, hop)
			}
			b.Prerequisites = append(b.Prerequisites, prerequisite)
		}
	}
	if impure != nil && len(b.Prerequisites) == 0 && !b.Expected {
		b.Flaw = &Flaw{Call: impure}
	}
	return blocked
}
