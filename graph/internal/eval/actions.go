package eval

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/memo"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// ExpectedAction is what will happen to an object that the engine could not plan.
// Only a provider knows what most arguments do, so Stays means no more than that nothing else shows.
type ExpectedAction uint8

// The expected actions, mildest first.
const (
	Stays ExpectedAction = iota
	MayBeUpdated
	Updated
	Replaced
)

// ExpectedAction returns what will happen to an existing instance of b.
func (s *Scope) ExpectedAction(b *config.Block, key addr.Key) ExpectedAction {
	object := s.ev.Values.Object(s.Address(b, key))
	if object == nil || s.ev.Reached == nil {
		return Stays
	}
	return memo.Get(s.ev.expectedActions, object.Addr, func() ExpectedAction { return s.findAction(b, object) })
}

func (s *Scope) findAction(b *config.Block, object *plan.Object) ExpectedAction {
	if object.Tainted || slices.Contains(s.ev.Values.Replace, object.Addr) {
		return Replaced
	}
	if slices.ContainsFunc(s.Triggers(b, object.Addr.Key), s.fires) {
		return Replaced
	}
	compare := func(argument string) ExpectedAction {
		if b.Args[argument] == nil {
			return Stays
		}
		given := s.Eval(b, object.Addr.Key, b.Args[argument])
		return ignoredOf(b, argument).differ(given, plan.Open(object.Values).At(argument))
	}
	if argument, _ := s.replacingArgument(b); compare(argument) == Updated {
		return Replaced
	}
	if !isBuiltin(b) {
		return Stays
	}
	return compare("input")
}

// fires reports whether it is sure that an entry of replace_triggered_by will.
func (s *Scope) fires(t Trigger) bool {
	watched := s.module.Block(t.Addr.Name)
	if watched == nil {
		return false
	}
	return slices.ContainsFunc(s.Instances(watched).Keys, func(key addr.Key) bool {
		a := s.Address(watched, key)
		if !t.Addr.Contains(a) {
			return false
		}
		if c := s.ev.Values.Change(a); c != nil {
			return t.FiredBy(c)
		}
		action := s.ExpectedAction(watched, key)
		return action == Updated && len(t.Path) == 0 || action == Replaced && (len(t.Path) == 0 || t.Path[0] == "id")
	})
}

// differ returns the update that it takes to get from a stored value to a configured one.
func differ(v value.Value, stored json.RawMessage) ExpectedAction {
	items, sized := v.Items()
	if !sized || v.IsSet() {
		return differAsWhole(v, stored)
	}
	tree := plan.Open(stored)
	if len(items) != len(tree.Items)+len(tree.Members) {
		return Updated
	}
	most := Stays
	for i, item := range items {
		step := strconv.Itoa(i)
		if name, known := item.Key.Text(); known {
			step = name
		}
		// What the collection waits for may be what decides this element.
		most = max(most, differ(item.Value().After(v.Waits()), tree.At(step)))
	}
	return most
}

func differAsWhole(v value.Value, stored json.RawMessage) ExpectedAction {
	if known, ok := v.Cty(); ok && (known.IsNull() || known.Type().IsPrimitiveType()) {
		// Providers store a number in a map of strings as text.
		old, _ := fromJSON(stored).Cty()
		if text(known) == text(old) {
			return Stays
		}
		return Updated
	}
	result := Stays
	for _, wait := range v.Scan().Waits.List() {
		newID := wait.Kind == value.Resource && wait.Name == "id"
		if (newID || wait.Kind == value.Impure) && wait.Confidence < record.Possible && !wait.Indirect() {
			return Updated
		}
		result = MayBeUpdated
	}
	return result
}

func text(v cty.Value) string {
	if v.IsNull() {
		return "null"
	}
	if converted, err := convert.Convert(v, cty.String); err == nil {
		return strconv.Quote(converted.AsString())
	}
	return "a collection"
}

// Stays reports whether an existing instance is still configured, and whether that is known yet.
func (ev *Evaluator) Stays(a addr.Addr) (stays, sure bool) {
	sure = true
	among := func(x *Expansion, key addr.Key) bool {
		sure = sure && !x.Undecided
		return x.Undecided || slices.Contains(x.Keys, key)
	}
	scope := ev.root
	for _, step := range a.Module.Steps() {
		call := scope.module.Block("module." + step.Name)
		if call == nil || !among(scope.Instances(call), step.Key) {
			return false, true
		}
		scope = scope.Child(call, step.Key)
	}
	b := scope.module.Block(a.Name)
	if b == nil || !among(scope.Expand(b), a.Key) {
		return false, true
	}
	return true, sure
}

// FailsAt returns the place of an argument for which the engine will refuse to plan an instance, or nothing.
func (s *Scope) FailsAt(b *config.Block, key addr.Key) string {
	for _, trigger := range s.Triggers(b, key) {
		watched := s.module.Block(trigger.Addr.Name)
		if watched == nil || len(s.ev.Values.ObjectsOf(s.Addr.Path(), watched.Name)) > 0 {
			continue
		}
		if x := s.Expand(watched); len(x.Keys) == 0 && x.Waits == nil {
			return config.PlaceOf(b.Meta["replace_triggered_by"].Range).String()
		}
	}
	for _, condition := range b.Preconditions {
		v := s.Eval(b, key, condition)
		if holds, known := truth(v); known && !holds && v.Waits() == nil && !condition.ReadsFiles() {
			return config.PlaceOf(condition.Range).String()
		}
	}
	return ""
}

// documentedTriggers is the argument that forces a replacement, by the provider and the resource type.
// A provider alone stands for all of its types. Where the argument is empty, its triggers only update.
var documentedTriggers = map[string]string{
	"null": "triggers", "time": "triggers", "random": "keepers",
	"aws aws_api_gateway_deployment":  "triggers",
	"aws aws_apigatewayv2_deployment": "triggers",
	"aws aws_ecs_service":             "",
}

// conventionalTriggers often force a replacement in other types. Until an object exists, no plan shows whether they do.
var conventionalTriggers = []string{"triggers_replace", "triggers", "keepers"}

// replacingArgument returns the argument of b that is documented to force a replacement, if any,
// and whether its type is known.
func (s *Scope) replacingArgument(b *config.Block) (argument string, known bool) {
	if isBuiltin(b) {
		return "triggers_replace", true
	}
	resourceType, _, _ := strings.Cut(b.Name, ".")
	localName, _, _ := strings.Cut(resourceType, "_")
	if chosen := b.Meta["provider"]; chosen != nil {
		localName, _, _ = strings.Cut(strings.ReplaceAll(config.Dotted(chosen.Syntax), "[", "."), ".")
	}
	namespace, provider, _ := strings.Cut(s.module.ProviderSource(localName), "/")
	if !slices.Contains([]string{"hashicorp", "opentofu"}, namespace) {
		return "", false
	}
	if argument, known = documentedTriggers[provider]; known {
		return argument, true
	}
	argument, known = documentedTriggers[provider+" "+resourceType]
	return argument, known
}

// ignored is what ignore_changes covers of one argument. A member counts as covered if any part of it is.
type ignored struct {
	whole   bool
	members []string
}

func ignoredOf(b *config.Block, argument string) (found ignored) {
	for _, e := range b.Meta["ignore_changes"].Items() {
		switch path := pathOf(config.Dotted(e)); {
		case len(path) == 0:
		case len(path) == 1:
			found.whole = found.whole || path[0] == "all" || path[0] == argument
		case path[0] == argument:
			found.members = append(found.members, path[1])
		}
	}
	return found
}

// watched returns the members of an argument's value that are not ignored. It fails if they cannot be separated.
func (i ignored) watched(v value.Value) (map[string]value.Value, bool) {
	items, sized := v.Items()
	if !sized || v.Unkeyed() {
		return nil, false
	}
	members := map[string]value.Value{}
	for _, item := range items {
		if key, _ := item.Key.Text(); !slices.Contains(i.members, key) {
			members[key] = item.Value().After(v.Waits())
		}
	}
	return members, true
}

// differ compares what is not ignored.
func (i ignored) differ(v value.Value, stored json.RawMessage) (most ExpectedAction) {
	if i.whole {
		return Stays
	}
	if len(i.members) == 0 {
		return differ(v, stored)
	}
	members, _ := i.watched(v)
	old := plan.Open(stored)
	for name, member := range members {
		most = max(most, differ(member, old.At(name)))
	}
	return most
}

// pathOf splits a text such as tags["a.b"].c into its names and keys. It gives nothing for other text.
func pathOf(dotted string) []string {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(dotted), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	path := make([]string, len(steps))
	for i, step := range steps {
		path[i] = config.StepName(step)
		if index, isIndex := step.(hcl.TraverseIndex); isIndex {
			key, known := value.Of(index.Key).Convert(cty.String, nil).Cty()
			if !known {
				return nil
			}
			path[i] = textOf(key)
		}
	}
	return path
}

// Trigger is one entry of replace_triggered_by.
type Trigger struct {
	Addr addr.Addr // without a key if it names every instance
	Path []string  // the attribute that it watches, if any
}

// FiredBy reports whether a planned change sets the trigger off.
func (t Trigger) FiredBy(c *plan.Change) bool {
	return (c.Actions.Update() || c.Replaces()) && t.Addr.Contains(c.Addr) && (len(t.Path) == 0 || c.Alters(t.Path))
}

// Triggers returns the replace_triggered_by of one instance of b.
func (s *Scope) Triggers(b *config.Block, key addr.Key) []Trigger {
	var triggers []Trigger
	for _, entry := range b.Meta["replace_triggered_by"].Items() {
		a, rest, ok := addr.Cut(config.Dotted(entry))
		if !ok {
			continue
		}
		a.Module = s.Addr
		if relative, isRelative := entry.(*hclsyntax.RelativeTraversalExpr); isRelative {
			entry = relative.Source
		}
		if index, isIndex := entry.(*hclsyntax.IndexExpr); isIndex && a.Key == addr.NoKey {
			if computed, known := s.env(b, key).eval(index.Key).Cty(); known {
				a.Key = config.KeyOf(computed)
			}
		}
		triggers = append(triggers, Trigger{a, pathOf(strings.TrimPrefix(rest, "."))})
	}
	return triggers
}
