package eval

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// Doubts makes values wait although the engine takes them for known. The zero value is none.
type Doubts struct {
	// FileCalls is the calls of file functions that wait for their file, if it is missing.
	FileCalls map[hcl.Range]bool
	// Varying is what has been seen to differ in every plan. Unless it is nil, a planned argument passes doubts on.
	Varying plan.Gaps
}

// missingFile returns what a doubted call waits for, or nil. For fileset() the path is a pattern.
func (ev *Evaluator) missingFile(name string, arguments []value.Value, place hcl.Range) *value.Waits {
	if !ev.Doubts.FileCalls[place] {
		return nil
	}
	file, known := arguments[0].Text()
	probe, absent := ev.function("fileexists"), cty.False
	if name == "fileset" {
		pattern, _ := arguments[1].Text()
		file, probe, absent = path.Join(file, pattern), ev.function(name), cty.SetValEmpty(cty.String)
	} else {
		arguments = arguments[:1]
	}
	if found, sure := value.Compute(arguments, probe).Cty(); !known || !sure || !found.RawEquals(absent) {
		return nil
	}
	return value.WaitFor(value.Origin{Kind: value.File, Name: path.Clean(file), Range: place})
}

// varying returns the parts of an instance that have been seen to vary, in the form of after_unknown.
func (r *instance) varying(values json.RawMessage) json.RawMessage {
	return plan.Change{After: values}.WithGaps(r.scope.ev.Doubts.Varying[r.addr]).AfterUnknown
}

// doubtsOf returns the waits that the engine does not have, and that are sure to count.
func doubtsOf(waits *value.Waits) []value.Wait {
	return list.Filter(waits.List(), func(w value.Wait) bool {
		return (w.Kind == value.Volatile || w.Kind == value.File) && w.Confidence < record.Possible
	})
}

// withoutVarying returns the waits that try() spreads. The engine knows what varies, so that stays where it is.
func (ev *Evaluator) withoutVarying(waits *value.Waits) *value.Waits {
	if ev.Doubts.Varying == nil {
		return waits
	}
	others := list.Filter(waits.List(), func(w value.Wait) bool { return w.Kind != value.Volatile })
	return joined(others)
}

func joined(waits []value.Wait) *value.Waits {
	again := func(w value.Wait) *value.Waits { return value.WaitFor(w.Origin).AtMost(w.Confidence) }
	return value.Join(list.Map(waits, again)...)
}

// doubted returns what a known part of a planned object waits for nevertheless.
func (r *instance) doubted(at planNode, configured func() value.Value) *value.Waits {
	if plan.Flagged(at.varying) {
		return value.WaitFor(value.Origin{Kind: value.Volatile, Addr: r.addr})
	} else if r.scope.ev.Doubts.Varying == nil || configured == nil {
		return nil
	}
	return joined(doubtsOf(configured().Waits()))
}

// Gaps returns the parts of a change that come from a doubted value, or stand for an unknown number of blocks.
func (s *Scope) Gaps(b *config.Block, c *plan.Change) []plan.Gap {
	gaps := bodyGaps([]content{{s.env(b, c.Addr.Key), b.Body}}, c.Planned())
	isIgnored := func(gap plan.Gap) bool { return c.Actions.Update() && ignoredOf(b, gap.Path[0]).whole }
	return slices.DeleteFunc(gaps, isIgnored)
}

// Waits returns what the keys of a block wait for, and what the arguments of its instances do.
func (s *Scope) Waits(b *config.Block) (keys, arguments *value.Waits) {
	x := s.Expand(b)
	if b.Kind == config.Call {
		return x.Waits, nil // an input counts where the module uses it
	}
	return x.Waits, value.Join(list.Map(x.Keys, func(key addr.Key) *value.Waits { return s.BodyWaits(b, key) })...)
}

// gapFor returns all of p as a gap, if there is a doubt among some waits.
func gapFor(p plan.Part, waits *value.Waits) []plan.Gap {
	switch doubts := doubtsOf(waits); {
	case len(doubts) == 0 || plan.Flagged(p.Unknown):
		return nil
	case doubts[0].Kind == value.File:
		return []plan.Gap{{Path: p.Path, Cause: plan.Unwritten}}
	}
	return []plan.Gap{{Path: p.Path, Cause: plan.Varies}}
}

// content is a body with the names that are bound in it.
type content struct {
	*env
	config.Body
}

// bodyGaps returns the gaps of an object that comes from one of some bodies. A set does not show which.
func bodyGaps(bodies []content, p plan.Part) (gaps []plan.Gap) {
	given, nested := map[string][]value.Value{}, map[string][]dynamic{}
	for _, body := range bodies {
		for name, argument := range body.Args {
			given[name] = append(given[name], body.eval(argument.Syntax))
		}
		for _, block := range body.Nested {
			nested[block.Type] = append(nested[block.Type], body.expanded(block))
		}
	}
	// Providers copy an argument such as tags into an attribute that also has their own defaults.
	for _, name := range plan.MemberNames(plan.Open(p.Value)) {
		if argument, isCopy := strings.CutSuffix(name, "_all"); isCopy && given[name] == nil {
			given[name] = given[argument]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		gaps = append(gaps, valueGaps(given[name], p.At(name))...)
	}
	for _, name := range slices.Sorted(maps.Keys(nested)) {
		gaps = append(gaps, blockGaps(nested[name], p.At(name))...)
	}
	return gaps
}

// dynamic is what one nested block comes to.
type dynamic struct {
	bodies []content
	number *value.Waits
}

func (e *env) expanded(block *config.Nested) dynamic {
	if block.ForEach == nil {
		return dynamic{bodies: []content{{e, block.Body}}}
	}
	collection := e.eval(block.ForEach.Syntax)
	items, _ := iterate(collection)
	inside := func(item value.Item) content { return content{e.iterating(block, item), block.Body} }
	return dynamic{list.Map(items, inside), collection.Waits()}
}

// blockGaps returns the gaps of the nested blocks of one type.
func blockGaps(blocks []dynamic, p plan.Part) (gaps []plan.Gap) {
	if whole := gapFor(p, value.Join(list.Map(blocks, func(d dynamic) *value.Waits { return d.number })...)); whole != nil {
		return whole
	}
	bodies := list.FlatMap(blocks, func(d dynamic) []content { return d.bodies })
	if plan.Open(p.Value).Members != nil {
		return bodyGaps(bodies, p)
	}
	_, items := p.Open()
	for _, item := range items {
		if slices.ContainsFunc(blocks, func(d dynamic) bool { return standsFor(item, d) }) {
			gaps = append(gaps, plan.Gap{Path: item.Path, Cause: plan.Placeholder})
		} else if !plan.Flagged(item.Unknown) {
			gaps = append(gaps, bodyGaps(bodies, item)...)
		}
	}
	return gaps
}

// standsFor reports whether p is what the engine plans for an unknown for_each: one block with no known argument.
// A trial plan may know a for_each that waits, so the wait alone does not show that.
func standsFor(p plan.Part, d dynamic) bool {
	if d.number == nil || len(d.bodies) == 0 || !plan.AnyFlagged(p.Unknown) {
		return false
	}
	isKnown := func(name string) bool { return !plan.Flagged(p.At(name).Unknown) }
	return !slices.ContainsFunc(slices.Collect(maps.Keys(d.bodies[0].Args)), isKnown)
}

// valueGaps returns the gaps of a part that comes from one of some values.
func valueGaps(given []value.Value, p plan.Part) (gaps []plan.Gap) {
	all := value.SequenceOf(given).Scan().Waits
	if gapFor(p, all) == nil || slices.ContainsFunc(given, func(v value.Value) bool { return isSurely(p, v) }) {
		return nil
	}
	planned := plan.Open(p.Value)
	if whole := gapFor(p, value.Join(list.Map(given, value.Value.Waits)...)); whole != nil {
		return whole
	} else if planned.Members == nil && planned.Items == nil {
		return gapFor(p, all)
	}
	for _, name := range plan.MemberNames(planned) {
		members := list.Map(given, func(v value.Value) value.Value { return v.Attr(name) })
		gaps = append(gaps, valueGaps(members, p.At(name))...)
	}
	_, items := p.Open()
	for _, item := range items {
		elements := list.FlatMap(given, func(v value.Value) []value.Value {
			own, _ := iterate(v)
			return list.Map(own, func(item value.Item) value.Value { return item.Value() })
		})
		gaps = append(gaps, valueGaps(elements, item)...)
	}
	return gaps
}

// isSurely reports whether p has the value v, and that is in no doubt.
func isSurely(p plan.Part, v value.Value) bool {
	given := v.Scan()
	planned, known := fromJSON(p.Value).Cty()
	return known && given.Concrete && given.Waits == nil && given.Value.RawEquals(planned)
}
