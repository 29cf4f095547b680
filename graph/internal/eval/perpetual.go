package eval

import (
	"maps"
	"slices"
	"strings"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/memo"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// perpetualKey asks what makes every plan change an instance.
type perpetualKey struct {
	addr     addr.Addr
	replaced bool   // only a replacement counts
	argument string // if set, only a change to this argument counts
	suspect  bool   // an argument's name is enough to take it for a trigger
}

// AlwaysReplaced returns the call, such as timestamp(), that makes every plan replace an instance, or nil.
// It is not sure if only the name of an argument suggests that, or if the call may be ignored.
func (ev *Evaluator) AlwaysReplaced(a addr.Addr) (call *value.Origin, sure bool) {
	if call = ev.always(perpetualKey{addr: a, replaced: true, suspect: true}); call == nil {
		return nil, true
	}
	if certain := ev.always(perpetualKey{addr: a, replaced: true}); certain != nil {
		return certain, true
	}
	return call, false
}

// AlwaysChanges reports whether a call such as timestamp() makes every plan change an instance.
func (ev *Evaluator) AlwaysChanges(a addr.Addr) bool { return ev.always(perpetualKey{addr: a}) != nil }

// always finds what makes every plan replace an instance or, short of that, change it.
func (ev *Evaluator) always(question perpetualKey) *value.Origin {
	return memo.Get(ev.perpetual, question, func() (cause *value.Origin) {
		if scope, b := ev.Find(question.addr); b != nil && b.Managed() {
			if cause = scope.alwaysByArgument(b, question); cause == nil && question.argument == "" {
				cause = scope.alwaysByTrigger(b, question)
			}
		}
		return cause
	})
}

// forcing returns the arguments whose change replaces an instance.
func (s *Scope) forcing(b *config.Block, question perpetualKey) []string {
	documented, known := s.replacingArgument(b)
	forcing, change := []string{documented}, s.ev.Values.Change(question.addr)
	if change != nil {
		forcing = append(forcing, change.ForcedBy...)
	}
	updatedInPlace := change != nil && change.Actions.Update()
	if question.suspect && !known && !updatedInPlace {
		forcing = append(forcing, conventionalTriggers...)
	}
	return forcing
}

// watchedWaits returns what the chosen arguments of an instance wait for, less what ignore_changes covers.
// An argument whose ignored members cannot be separated from the others counts only as a suspect.
func (e *env) watchedWaits(chosen func(argument string) bool, suspect bool) *value.Waits {
	var waits []*value.Waits
	body := config.Body{Args: map[string]*config.Expr{}}
	for _, name := range slices.Sorted(maps.Keys(e.block.Args)) {
		switch ignored := ignoredOf(e.block, name); {
		case !chosen(name) || ignored.whole:
		case len(ignored.members) == 0:
			body.Args[name] = e.block.Args[name]
		default:
			members, known := ignored.watched(e.eval(e.block.Args[name].Syntax))
			if !known && suspect {
				body.Args[name] = e.block.Args[name]
			}
			for _, member := range slices.Sorted(maps.Keys(members)) {
				waits = append(waits, members[member].Scan().Waits)
			}
		}
	}
	for _, nested := range e.block.Nested {
		ignored := ignoredOf(e.block, nested.Type)
		if chosen(nested.Type) && !ignored.whole && len(ignored.members) == 0 {
			body.Nested = append(body.Nested, nested)
		}
	}
	return value.Join(append(waits, e.bodyWaits(body))...)
}

func (s *Scope) alwaysByArgument(b *config.Block, question perpetualKey) *value.Origin {
	forcing := s.forcing(b, question)
	counts := func(name string) bool {
		if question.argument != "" {
			return name == question.argument
		}
		return !question.replaced || slices.Contains(forcing, name)
	}
	for _, wait := range s.env(b, question.addr.Key).watchedWaits(counts, question.suspect).List() {
		switch {
		case wait.Confidence == record.Possible:
		case wait.Kind == value.Impure || wait.Kind == value.Volatile:
			return &wait.Origin
		case wait.Kind == value.Resource:
			// An update keeps computed attributes, but for the output that copies an input.
			copied := wait.Name == "output" && strings.HasPrefix(wait.Addr.Name, "terraform_data.")
			upstream := perpetualKey{addr: wait.Addr, replaced: !copied, suspect: question.suspect}
			if cause := s.ev.always(upstream); cause != nil {
				return cause
			}
		}
	}
	return nil
}

func (s *Scope) alwaysByTrigger(b *config.Block, question perpetualKey) *value.Origin {
	for _, trigger := range s.Triggers(b, question.addr.Key) {
		_, watched := s.ev.Find(trigger.Addr)
		if watched == nil {
			continue
		}
		fires := perpetualKey{suspect: question.suspect}
		if len(trigger.Path) > 0 {
			name := trigger.Path[0]
			if watched.Sets(name) {
				fires.argument = name
			} else {
				fires.replaced = name != "output" || !isBuiltin(watched)
			}
		}
		for _, watchedKey := range s.Instances(watched).Keys {
			fires.addr = s.Address(watched, watchedKey)
			if cause := s.ev.always(fires); cause != nil && trigger.Addr.Contains(fires.addr) {
				return cause
			}
		}
	}
	return nil
}
