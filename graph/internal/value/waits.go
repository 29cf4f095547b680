package value

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// OriginKind says what makes a value unknown.
type OriginKind uint8

// The kinds of origin.
const (
	Resource OriginKind = iota + 1 // a pending change
	Impure                         // a function that has no value until apply
	Volatile                       // a function that is known, but differs in each plan
	File                           // a file that is missing, which the engine does not wait for
	Untraced                       // something that could not be followed
)

// Origin is where an unknown value starts.
type Origin struct {
	Kind  OriginKind
	Addr  addr.Addr
	Name  string // the attribute, the function or the file
	Range hcl.Range
}

// Two kinds of hop make no more unknown than they were given, and so are no cause of a blocker.
const (
	Reference record.Cause = ""
	Instances record.Cause = "instances" // of a block whose own keys wait
)

// Waits is what a value waits for; nil is nothing. It is a shared, immutable
// graph, so joining and extending cost the same whatever it holds.
type Waits struct {
	origin *Origin
	hop    *record.Hop
	atMost record.Confidence
	parts  []*Waits
}

// WaitFor returns a wait for one origin.
func WaitFor(origin Origin) *Waits { return &Waits{origin: &origin} }

// Join returns a wait for all of parts.
func Join(parts ...*Waits) *Waits {
	var kept []*Waits
	for _, part := range parts {
		if part != nil && (len(kept) == 0 || kept[len(kept)-1] != part) {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return nil
	case 1:
		return kept[0]
	}
	return &Waits{parts: kept}
}

// Via puts a hop in front of every path in w.
func (w *Waits) Via(hop record.Hop) *Waits {
	if w == nil {
		return nil
	}
	return &Waits{hop: &hop, parts: []*Waits{w}}
}

// AtMost caps the confidence of everything in w.
func (w *Waits) AtMost(confidence record.Confidence) *Waits {
	if w == nil || confidence == record.Sure {
		return w
	}
	return &Waits{atMost: confidence, parts: []*Waits{w}}
}

// Wait is one origin with the surest path to it.
type Wait struct {
	Origin
	Confidence record.Confidence
	Path       []record.Hop // from the waiting value back to the origin
}

// Passes reports whether the path has a hop of one of kinds.
func (w Wait) Passes(kinds ...record.Cause) bool {
	return slices.ContainsFunc(w.Path, func(h record.Hop) bool { return slices.Contains(kinds, h.Kind) })
}

// Indirect reports whether the origin only steers the value, which may come out the same whatever the origin gives.
func (w Wait) Indirect() bool {
	return w.Passes(record.Condition, record.DataSource, record.DependsOn, record.Try)
}

// List returns each origin once, in the order met.
func (w *Waits) List() []Wait {
	type identity struct {
		kind OriginKind
		addr addr.Addr
		name string
		call hcl.Range
	}
	var found []Wait
	var path []record.Hop
	index, least := map[identity]int{}, map[*Waits]record.Confidence{}
	var visit func(*Waits, record.Confidence)
	visit = func(w *Waits, confidence record.Confidence) {
		confidence = max(confidence, w.atMost)
		if before, seen := least[w]; seen && before <= confidence {
			return
		}
		least[w] = confidence
		if w.hop != nil {
			path = append(path, *w.hop)
			defer func() { path = path[:len(path)-1] }()
		}
		if w.origin != nil {
			id := identity{kind: w.origin.Kind, addr: w.origin.Addr}
			if id.kind == File || id.kind == Impure {
				id.name = w.origin.Name
			}
			if id.kind == File {
				id.call = w.origin.Range
			}
			wait := Wait{*w.origin, confidence, append([]record.Hop(nil), path...)}
			if i, seen := index[id]; !seen {
				index[id], found = len(found), append(found, wait)
			} else if confidence < found[i].Confidence {
				found[i] = wait
			}
		}
		for _, part := range w.parts {
			visit(part, confidence)
		}
	}
	if w != nil {
		visit(w, record.Sure)
	}
	return found
}
