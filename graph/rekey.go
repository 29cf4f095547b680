package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/memo"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
)

// This file works out what an edit of the keys means for the objects that exist.

func (v *View) objects() []*plan.Object { return cmp.Or(v.state, v.facts.Values).Objects }

// asApplied returns g with the values in the state, as if nothing were pending.
func (v *View) asApplied(g *Graph) *View {
	stored := plan.New(nil, v.objects())
	stored.Variables = v.facts.Values.Variables
	return g.View(Facts{Values: stored.As(plan.FullPlan)})
}

// arePositions reports whether keys only count from 0.
func arePositions(keys []addr.Key) bool {
	return !slices.ContainsFunc(keys, func(key addr.Key) bool {
		name, _ := key.AsName()
		position, err := strconv.Atoi(name)
		return err != nil || position >= len(keys)
	})
}

// hasName reports whether an instance, or one of its modules, is keyed by a name.
func hasName(a addr.Addr) bool {
	_, named := a.Key.AsName()
	return named || strings.Contains(a.Module.String(), `["`)
}

// renaming is the new key for each old one, in the module instances where that was seen.
type renaming map[addr.Key]map[addr.Module]addr.Key

// renamingIn reads it from a configuration in which the for_each of n gives each new key the old one as its value.
func (v *View) renamingIn(probe *Graph, n Node) renaming {
	found := renaming{}
	// A value that is about to change is known only in the state, and a new instance only to the plan.
	for _, view := range []*View{probe.View(v.facts), v.asApplied(probe)} {
		view.ask(func() {
			for _, scope := range list.FlatMap(v.callsLike(n.Path), view.ev.Scopes) {
				items, _ := scope.Eval(nil, addr.NoKey, probe.deps.Block(n).Repetition()).Items()
				for _, item := range items {
					key, _ := item.Key.Cty()
					if text, known := item.Value().Convert(cty.String, nil).Text(); known {
						old := addr.Name(text)
						if found[old] == nil {
							found[old] = map[addr.Module]addr.Key{}
						}
						found[old][scope.Addr] = config.KeyOf(key)
					}
				}
			}
		})
	}
	return found
}

// newKey returns the one of keys that takes the place of an old one in a module instance.
func (r renaming) newKey(old addr.Key, module addr.Module, keys map[addr.Key]bool) (addr.Key, bool) {
	if own, seen := r[old][module]; seen {
		return own, keys[own]
	}
	var fitting []addr.Key
	for _, key := range r[old] {
		if keys[key] && !slices.Contains(fitting, key) {
			fitting = append(fitting, key)
		}
	}
	return append(fitting, old)[0], len(fitting) == 1
}

// rekeying is what new keys mean for the state.
type rekeying struct {
	after    *View
	renaming renaming
	reached  func(Node) bool // by the edit
	keys     map[addr.Addr]map[addr.Key]bool

	moves   map[addr.Addr]addr.Addr
	unmoved map[addr.Addr]bool // their keys are gone, and no new one is known
}

// rekey follows each object in the state to its address after an edit of some blocks.
func (v *View) rekey(after *View, edited []Node, r renaming) *rekeying {
	k := &rekeying{
		after: after, renaming: r, reached: after.DependingOn(edited), keys: map[addr.Addr]map[addr.Key]bool{},
		moves: map[addr.Addr]addr.Addr{}, unmoved: map[addr.Addr]bool{},
	}
	after.ask(func() {
		for _, o := range v.objects() {
			if o.Addr.Managed() && v.Blocked(o.Addr) {
				k.follow(o.Addr)
			}
		}
	})
	return k
}

func (k *rekeying) follow(a addr.Addr) {
	var module addr.Module
	for _, step := range a.Module.Steps() {
		key, stays := k.keyOf(module, "module."+step.Name, step.Key)
		if !stays {
			return
		}
		module = module.Child(step.Name, key)
	}
	k.keyOf(module, a.Name, a.Key)
}

// keyOf returns the key that an instance of a block has after the edit, and notes a move if that is another.
func (k *rekeying) keyOf(module addr.Module, name string, old addr.Key) (_ addr.Key, stays bool) {
	block := addr.Addr{Module: module, Name: name}
	if _, named := old.AsName(); !named || !k.reached(NodeOf(block)) {
		return old, true
	}
	keys := memo.Get(k.keys, block, func() map[addr.Key]bool { return keysOf(k.after.ev.Find(block)) })
	if keys == nil || keys[old] {
		return old, true
	}
	address := func(key addr.Key) addr.Addr {
		if call, isCall := strings.CutPrefix(name, "module."); isCall {
			return addr.Addr{Module: module.Child(call, key)}
		}
		return addr.Addr{Module: module, Name: name, Key: key}
	}
	key, found := k.renaming.newKey(old, module, keys)
	if found {
		k.moves[address(old)] = address(key)
	} else {
		k.unmoved[address(old)] = true
	}
	return key, found
}

// keysOf returns nil for keys that are not known, or may not be shown.
func keysOf(scope *eval.Scope, b *config.Block) map[addr.Key]bool {
	if b == nil || scope.Expand(b).Undecided || scope.Expand(b).Private {
		return nil
	}
	return list.Set(scope.Expand(b).Keys)
}

// Move is one moved block of the root module.
type Move struct{ From, To addr.Addr }

// listed returns the moves in order. The engine takes only one for each new address.
func (k *rekeying) listed() []Move {
	olds := slices.SortedFunc(maps.Keys(k.moves), addr.Addr.Compare)
	moves := list.Map(olds, func(from addr.Addr) Move { return Move{from, k.moves[from]} })
	return list.UniqueBy(moves, func(m Move) addr.Addr { return m.To })
}

// MovedBlocks returns moves as text.
func MovedBlocks(moves []Move) string {
	var text strings.Builder
	for _, m := range moves {
		fmt.Fprintf(&text, "\nmoved {\n  from = %s\n  to   = %s\n}\n", m.From, m.To)
	}
	return text.String()
}

// reorders reports whether the new keys of a block that others use sort otherwise than the old ones.
func (k *rekeying) reorders() bool {
	last := map[addr.Addr]addr.Addr{}
	for _, from := range slices.SortedFunc(maps.Keys(k.moves), addr.Addr.Compare) {
		block, to := from.Block(), k.moves[from]
		if from.Name == "" {
			block = from.Unkeyed()
		}
		if before, seen := last[block]; seen && before.Compare(to) > 0 && len(k.after.Dependents(NodeOf(block))) > 0 {
			return true
		}
		last[block] = to
	}
	return false
}
