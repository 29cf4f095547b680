package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/addr"
	"tfstage/internal/plan"
)

// triggerArguments force a replacement by convention. Until an object exists,
// no plan tells which other arguments do.
var triggerArguments = []string{"triggers_replace", "triggers", "keepers"}

type perpetualKey struct {
	addr     addr.Addr
	replaced bool
}

// AlwaysReplaced returns the call, such as timestamp(), that makes every plan replace an instance, or nil.
func (ev *Evaluator) AlwaysReplaced(a addr.Addr) *value.Origin {
	return ev.always(perpetualKey{a, true})
}

// always finds what makes every plan replace an instance or, short of that, change it.
func (ev *Evaluator) always(question perpetualKey) *value.Origin {
	cause, done := ev.perpetual[question]
	if !done {
		ev.perpetual[question] = nil
		if scope, b := ev.Find(question.addr); b != nil && b.Managed() {
			if cause = scope.alwaysByArgument(b, question); cause == nil {
				cause = scope.alwaysByTrigger(b, question.addr.Key)
			}
		}
		ev.perpetual[question] = cause
	}
	return cause
}

func (s *Scope) alwaysByArgument(b *config.Block, question perpetualKey) *value.Origin {
	forcing := triggerArguments
	if change := s.ev.Values.Change(question.addr); change != nil {
		forcing = slices.Concat(forcing, change.ForcedBy)
	}
	harmless := func(name string) bool {
		return question.replaced && !slices.Contains(forcing, name) || ignores(b, name)
	}
	body := config.Body{Args: maps.Clone(b.Args), Nested: slices.Clone(b.Nested)}
	maps.DeleteFunc(body.Args, func(name string, _ *config.Expr) bool { return harmless(name) })
	body.Nested = slices.DeleteFunc(body.Nested, func(nested *config.Nested) bool { return harmless(nested.Type) })
	for _, wait := range (&env{scope: s, block: b, key: question.addr.Key}).bodyWaits(body).List() {
		switch {
		case wait.Doubt == value.Possible:
		case wait.Kind == value.Impure || wait.Kind == value.Volatile:
			return &wait.Origin
		case wait.Kind == value.Resource:
			// An update keeps computed attributes, but for the output that copies an input.
			copied := wait.Name == "output" && strings.HasPrefix(wait.Addr.Name, "terraform_data.")
			if cause := s.ev.always(perpetualKey{wait.Addr, !copied}); cause != nil {
				return cause
			}
		}
	}
	return nil
}

func (s *Scope) alwaysByTrigger(b *config.Block, key addr.Key) *value.Origin {
	for _, trigger := range s.Triggers(b, key) {
		whole := len(trigger.Path) == 0 || trigger.Path[0] != "id"
		_, watched := s.ev.Find(trigger.Addr)
		if watched == nil {
			continue
		}
		for _, watchedKey := range s.Instances(watched).Keys {
			a := addr.Addr{Module: s.Addr, Name: watched.Name, Key: watchedKey}
			if cause := s.ev.always(perpetualKey{a, !whole}); cause != nil && trigger.Addr.Contains(a) {
				return cause
			}
		}
	}
	return nil
}

func ignores(b *config.Block, argument string) bool {
	return slices.ContainsFunc(b.Meta["ignore_changes"].Items(), func(e hclsyntax.Expression) bool {
		name := config.Dotted(e)
		return name == "all" || name == argument || strings.HasPrefix(name, argument+".") || strings.HasPrefix(name, argument+"[")
	})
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
			if computed, known := (&env{scope: s, block: b, key: key}).eval(index.Key).Cty(); known {
				a.Key = config.KeyOf(computed)
			}
		}
		triggers = append(triggers, Trigger{a, strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })})
	}
	return triggers
}
