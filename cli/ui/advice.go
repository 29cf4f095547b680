package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// wait is one prerequisite of one blocker.
type wait struct {
	record.Prerequisite
	kind      record.BlockerKind
	argument  string // of the blocker
	name      string // of the prerequisite, as the text has it
	instances int    // of the prerequisite, if it stands for several
}

func waitsOf(b record.Blocker) []wait {
	return list.Map(b.Prerequisites, func(p record.Prerequisite) wait {
		return wait{p, b.Kind, b.Argument, p.Name(), 1}
	})
}

// wording is the sentences for one cause. They can name {hop}, {place}, {prerequisite} and {block}, which is the prerequisite's.
type wording struct {
	why, fix string
	// inModule says what a downloaded module does with the value, if the cause can lie in one.
	inModule string
}

const (
	afterApply = "{prerequisite}, which is known only after apply."
	handOver   = "What exists goes over with a removed block that does not destroy, and an import block."
	// Known arguments would only move the read to a time when there is nothing to find.
	fixRead = "Take the keys from what {block} is given, and not from reading it back. Do not just let the read happen at plan time: " +
		"it would come too early. If you keep the data source for other values, give it a depends_on for {block}."
)

var wordings = map[record.Cause]wording{
	record.Try: {
		why:      "{hop} at {place} has no result while any part of its argument is unknown, and that holds " + afterApply,
		fix:      "Use lookup(), or a typed variable with optional() attributes, in its place; or keep computed values out of what it is given.",
		inModule: "passes it through {hop}, where one unknown part makes all of it unknown",
	},
	record.DependsOn: {
		why: "The {hop} at {place} puts off a data source for as long as {block} has a change pending.",
		fix: "Move that depends_on to the resources that have to come after {block}, or have them refer to one of its attributes. " +
			"If the data source looks for what {block} creates, it has to keep its depends_on; then take the keys from somewhere else.",
		inModule: "puts off a data source with a depends_on",
	},
	record.DataSource: {
		why:      "{hop} at {place} is read only during apply, because it refers to {block}, which has a change pending.",
		fix:      fixRead,
		inModule: "gives it to a data source, which then cannot be read before apply",
	},
	record.ReadCondition: {
		why:      "The {hop} at {place} makes the read wait for all that it depends on, and {block} has a change pending.",
		fix:      fixRead,
		inModule: "gives it to a data source, whose {hop} puts off the read",
	},
	record.Function: {
		why:      "{hop} at {place} has no result until all elements are known, and one is " + afterApply,
		fix:      "Call it on names that are written in the configuration, and look the computed values up by those names afterwards.",
		inModule: "passes it to {hop}, which needs every element",
	},
	record.Condition: {
		why:      "The condition at {place} tests " + afterApply,
		fix:      "Test a separate true or false variable, which you set yourself, and not the computed value. If the test always holds, leave it out.",
		inModule: "tests it to decide what to create",
	},
	record.ComputedKey: {
		why:      "The keys at {place} are made from " + afterApply,
		fix:      "Make it a map whose keys are written in the configuration, with the computed values as its values.",
		inModule: "makes keys of it",
	},
	record.Direct: {
		why:      "The instances are decided by " + afterApply,
		fix:      "Derive them from the same input that {block} is given, and not from its result.",
		inModule: "decides its instances by it",
	},
	record.Provider: {
		why: "The provider's settings come from " + afterApply,
		fix: "Move what runs on this provider into a configuration of its own, and apply that after the one with {block}. " + handOver,
	},
	record.Definition: {
		why: "{block} defines this kind, and the provider cannot plan it before the server has the definition.",
		fix: "Move {block} into a configuration of its own, and apply that before this one. " + handOver,
	},
	record.LifecycleSetting: {
		why: "A lifecycle setting has to be known at plan time, and this one comes from " + afterApply,
		fix: "Decide with a variable, or with an argument that {block} is given, and not with its result.",
	},
	record.Suspected: {
		why: "This is worked out at plan time, while {block} has yet to change. tfstage cannot tell this error from a typo.",
		fix: "Use the attributes of {block} in place of looking it up; or give the data source, or its module, a depends_on for {block}.",
	},
	record.Declared: {
		why: "{block} is declared to come first.",
		fix: "If something reads it, refer to it there, or give that block a depends_on for it.",
	},
	record.File: {
		why: "{block} writes the file during apply, but it is read at plan time.",
		fix: "Use the content attribute of {block}, or read the file with a local_file data source that has a depends_on for it.",
	},
}

const newKeys = "Whatever else looks these up by key, or takes a name from the key, changes with it. " +
	"An object with no moved block, in this or any other state, is destroyed and made again."

var rewriteFixes = map[record.Rewrite]string{
	record.KeyByPosition: "Key by position, as below, or better by names of your own: an element in front would shift the others. " + newKeys,
	record.KeyByName:     "Key by name, as below. " + newKeys,
	record.DropTry:       "Leave out the try(): its argument cannot fail.",
	record.UseLookup:     "Use lookup(), which leaves the other values alone.",
	record.UseInput:      "Use the input of {block}. Its output will be the same.",
	record.ReadEarly:     "Give the data source the input of {block} through a local. It looks for nothing that the run makes.",
	record.PassPresence:  "Tell the module that the input is set, so that it need not test the value.",
	record.MoveDependsOn: "Move the depends_on to what uses the data source, which looks for nothing that the run makes.",
}

var droppedIf = map[string]string{"distinct": "no two elements are equal", "compact": "no element is empty or null", "sort": "the order does not matter"}

// otherArgument is for an argument that is given the unknown value itself, and decides no instances.
var otherArgument = wording{
	why:      "This has to be known at plan time, but it comes from " + afterApply,
	fix:      "Give it a value that is known at plan time, such as an argument of {block}. Or add it in a later change, once {block} exists.",
	inModule: "needs it at plan time",
}

// suspicions is for the suspected blockers that are no reads.
var suspicions = map[record.BlockerKind]wording{
	record.EmptyValue: {
		why: "This is given an empty string or a null, which {block} may fill in when it changes. tfstage cannot tell this error from a mistake.",
		fix: "Make it two changes: first {block}, then what uses the new value. If a data source gives the value, a depends_on for {block} there is enough.",
	},
	record.Cycle: {
		why: "The engine finds no order for this change and the deletion of {block}. The state may have a create_before_destroy for that, which the configuration no longer passes on.",
		fix: "Make it two changes: first remove {block}, then change the rest.",
	},
}

func (w wait) wording() wording {
	cause := w.MainCause().Kind
	if words, found := suspicions[w.kind]; found && cause == record.Suspected {
		return words
	}
	if cause == record.Direct && !slices.Contains([]string{"count", "for_each", "enabled"}, w.argument) {
		return otherArgument
	}
	return wordings[cause]
}

func (w wait) filled(text string) string {
	block := withoutKeys(w.Addr.String())
	return strings.NewReplacer("{hop}", withoutKeys(w.MainCause().Name), "{place}", w.MainCause().Place.String(), "{prerequisite}", w.name, "{block}", block).Replace(text)
}

func (w wait) why() string {
	a, words := w.Advice, w.wording()
	switch {
	case w.ByReference:
		return w.filled("It was found by reference: the blocked expression leads to {prerequisite}, but what is unknown there was not traced.")
	case a.ByInput && words.inModule != "":
		return fmt.Sprintf("The input %s at %s comes from %s The module %s.", a.Edit.Input, a.Edit.Place, w.filled(afterApply), w.filled(words.inModule))
	case a.Downloaded != "" && words.inModule != "":
		return fmt.Sprintf("%s is known only after apply, and %s %s.", w.name, a.Downloaded, w.filled(words.inModule))
	}
	return w.filled(words.why)
}

func (w wait) fix() string {
	a, cause, words := w.Advice, w.MainCause().Kind, w.wording()
	var text string
	switch {
	case w.ByReference:
		return "If it is the cause, derive the instances from values that are written in the configuration."
	case a.Inside.NewText != "":
		return fmt.Sprintf("The keys are lost inside %s, at %s. %s tfstage never edits that module: "+
			"look for a release with this change, or make it in a fork.%s", a.Downloaded, a.Inside.Place, w.rewriteFix(), w.otherInputs())
	case a.Rewrite != 0:
		text = w.rewriteFix()
	case a.Unpassed.Name != "":
		text = fmt.Sprintf("Pass %s to %s. %s", a.Unpassed.Name, a.Edit.Module, a.Unpassed.Description)
		if a.HasObjects && strings.HasSuffix(a.Unpassed.Name, "_keys") {
			text += " " + newKeys
		}
	case a.Downloaded != "" && (cause == record.DataSource || cause == record.ReadCondition || cause == record.DependsOn):
		return w.filled(fmt.Sprintf("%s takes keys from a read that has to come after {block}, so a known input would only make that read come too early. "+
			"Use an input of the module that gives those keys directly, or apply it from a configuration of its own.", a.Downloaded))
	case a.ByInput && words.inModule != "":
		text = w.inputFix() + w.earlyReadWarning()
	case a.Downloaded != "" && words.inModule != "":
		return fmt.Sprintf("The keys are lost inside %s, at %s. Look for a release, a setting or an output of it without that. "+
			"Until then it needs stages.", a.Downloaded, w.MainCause().Place)
	case cause == record.ComputedKey && a.UsesKey:
		text = words.fix + " Then use each.value where the block has each.key."
	case w.Cause == "" && (cause == record.Condition || cause == record.Direct || cause == record.Try):
		text = w.filled(words.fix) + w.earlyReadWarning()
	default:
		text = w.filled(words.fix)
	}
	if a.HasObjects && (cause == record.ComputedKey || cause == record.Function) && a.Rewrite == 0 {
		text += " This block has objects already: add a moved block for each, or new keys replace them."
	}
	if a.Reorders {
		text += " The new keys also put the instances in another order. Whatever makes a list of them, as values() does, changes with that and may be replaced, so read the plan."
	}
	if len(a.Unmoved) > 0 {
		text += fmt.Sprintf(" No new key can be told for %s, such as %s. Add a moved block for each that is to stay.", plural(len(a.Unmoved), "existing instance"), a.Unmoved[0])
	}
	if a.KeysUsedAt.File != "" {
		text += fmt.Sprintf(" New keys alone could change what %s means, so tfstage offers no edit. "+
			"That line has to get the old value in another way.", a.KeysUsedAt)
	} else if a.MayRepeat {
		text += " With other variables two elements may be equal. A set counts those once and a map twice, so tfstage offers no edit. " +
			"Choose keys that are equal whenever the elements are."
	}
	if a.Fixable {
		text += ` "tfstage fix" has an edit for this, and writes it if the engine proves that it changes no object.`
	}
	return text
}

func (w wait) rewriteFix() string {
	if names := w.Advice.Functions; w.Advice.Rewrite == record.DropFunction {
		conditions := list.Map(names, func(name string) string { return droppedIf[name] })
		return fmt.Sprintf("Leave out %s(). The result is the same as long as %s.",
			strings.Join(names, "() and "), strings.Join(conditions, ", and "))
	}
	return w.filled(rewriteFixes[w.Advice.Rewrite])
}

func (w wait) inputFix() string {
	a := w.Advice
	return fmt.Sprintf("The keys are lost inside %s, at %s.%s Build what %s gives that line from names that you choose, "+
		"or create that part outside the module.", a.Downloaded, w.MainCause().Place, w.otherInputs(), a.Edit.Input)
}

func (w wait) otherInputs() string {
	a := w.Advice
	if len(a.OtherInputs) == 0 {
		return ""
	}
	others := list.Map(a.OtherInputs, func(input record.Input) string {
		if input.Description == "" {
			return input.Name
		}
		return fmt.Sprintf("%s (%q)", input.Name, strings.Join(strings.Fields(input.Description), " "))
	})
	return fmt.Sprintf(" In place of %s, try the module's input %s.", a.Edit.Input, strings.Join(others, ", or "))
}

func (w wait) earlyReadWarning() string {
	a := w.Advice
	if a.Reader == "" {
		return ""
	}
	return fmt.Sprintf(" With known values, %s would be read before %s exists, so also add depends_on = [%s] to %s.",
		a.Reader, withoutKeys(w.Addr.String()), cmp.Or(a.ComesAfter, "what passes it in"), a.Edit.Module)
}
