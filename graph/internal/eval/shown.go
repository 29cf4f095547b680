package eval

import (
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/internal/model/addr"
)

// Evaluation goes by the real keys, so that a private one costs no precision.
// They are taken out of an address only on its way to being printed or stored.

// Shown returns a with addr.AnyKey for each key that may give a sensitive value away.
func (ev *Evaluator) Shown(a addr.Addr) addr.Addr {
	if ev.recorded(a) {
		return a
	}
	scope, b := ev.Find(a)
	if scope == nil {
		return a
	}
	a.Module = scope.Shown()
	if b != nil && scope.hides(b, a.Key) {
		a.Key = addr.AnyKey
	}
	return a
}

// Shown returns the scope's address as Evaluator.Shown has it.
func (s *Scope) Shown() addr.Module {
	if s.parent == nil {
		return s.Addr
	}
	if s.shown == (addr.Module{}) {
		key := s.key
		if s.parent.hides(s.call, key) {
			key = addr.AnyKey
		}
		s.shown = s.parent.Shown().Child(s.call.Label(), key)
	}
	return s.shown
}

// hides reports whether a key of b is private, and the engine has not shown it itself.
func (s *Scope) hides(b *config.Block, key addr.Key) bool {
	if key == addr.NoKey || key == addr.AnyKey || s.ev.recorded(s.Address(b, key)) {
		return false
	}
	x := s.Expand(b)
	if !x.Private || s.ev.reached(s.node(b)) && x.Waits == nil {
		return false
	}
	return b.Kind != config.Call || !slices.Contains(s.remainingKeys(b), key)
}

func (ev *Evaluator) recorded(a addr.Addr) bool {
	return ev.Values.Change(a) != nil || ev.Values.Object(a) != nil
}
