package cli

import (
	"errors"
	"fmt"
	"slices"

	"tfstage/state"
)

// layers is the values of one flag by where they come from, weakest first.
type layers struct{ file, variable, kept, given []string }

func (l layers) withoutFile() layers {
	l.file = nil
	return l
}

// merged returns the values that count.
func (f flag) merged(l layers) []string {
	if f.merge == nil {
		return l.last()
	}
	return f.merge(l)
}

func (l layers) last() []string {
	all := slices.Concat(l.file, l.variable, l.kept, l.given)
	return all[max(len(all)-1, 0):]
}

// lastUnlessEmpty lets an empty flag leave the choice to the variable.
func (l layers) lastUnlessEmpty() []string {
	if slices.Contains(l.last(), "") {
		return l.variable
	}
	return l.last()
}

// everyFlag is for a flag that can be repeated. The variable counts only without one, and the file only without either.
func (l layers) everyFlag() []string {
	if flags := slices.Concat(l.kept, l.given); len(flags) > 0 {
		return flags
	}
	if len(l.variable) > 0 {
		return l.variable
	}
	return l.file
}

// addedUp is for checks: each one given anywhere runs. An empty one takes back those before it, but not a saved plan's or the file's.
func (l layers) addedUp() []string {
	var added []string
	for _, check := range slices.Concat(l.variable, l.given) {
		if check == "" {
			added = nil
		} else {
			added = append(added, check)
		}
	}
	return slices.Concat(l.file, l.kept, added)
}

func (inv Invocation) layersOf(f flag) layers {
	l := layers{file: inv.file.values[f.name], kept: inv.kept.Values(f.name), given: inv.own.Values(f.name)}
	switch value, set := inv.env(f.variable()); {
	case !set, value == "" && (f.field.syntax == intSyntax || len(l.file) > 0):
	case value == "":
		l.variable = []string{f.field.initial}
	default:
		l.variable = []string{value}
	}
	return l
}

// withSettings returns inv with the Settings that its layers come to.
func (inv Invocation) withSettings() Invocation {
	var settings Settings
	inv.invalid = inv.unreadable
	for _, f := range flagsOf(&settings) {
		if !f.takenBy(inv.Command) {
			continue
		}
		values := f.merged(inv.layersOf(f))
		if len(values) == 0 {
			values = []string{f.field.initial}
		}
		for _, value := range values {
			if err := f.field.set(value); err != nil {
				inv.invalid = errors.Join(inv.invalid, fmt.Errorf("-%s (or %s) %w", f.name, f.variable(), err))
			}
		}
	}
	inv.Settings = settings
	return inv
}

// withFile returns inv with its settings file. Unless it names another, that is the one of the saved stage's plan.
func (inv Invocation) withFile(review *state.Review) Invocation {
	inv.file, inv.unreadable = readSettings(inv.withReview(review).Settings.File, inv.Chdir)
	return inv.withSettings()
}

// checkSyntax rejects a flag of another command, and a malformed value even if a later one overrules it.
func (inv Invocation) checkSyntax() error {
	for _, f := range flagsOf(new(Settings)) {
		given, variable := inv.own.Values(f.name), inv.env.get(f.variable())
		if !f.takenBy(inv.Command) {
			if len(given) > 0 {
				return fmt.Errorf("flag provided but not defined: -%s", f.name)
			}
			continue
		}
		syntax := f.field.syntax
		if err := syntax.check(variable); err != nil && variable != "" {
			return fmt.Errorf("could not parse %q as %s value from environment variable %q for flag %s: %w", variable, syntax, f.variable(), f.name, err)
		}
		for _, value := range given {
			if err := syntax.check(value); err != nil && syntax == boolSyntax {
				return fmt.Errorf("invalid boolean value %q for -%s: parse error", value, f.name)
			} else if err != nil {
				return fmt.Errorf("invalid value %q for flag -%s: parse error", value, f.name)
			}
		}
	}
	return nil
}
