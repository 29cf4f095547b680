package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/list"
	"tfstage/state"
)

// valuesOf returns the values of a flag that count: those from the settings file, and the others.
// The command line wins over a saved plan, that over the variable, and that over the file.
func (inv Invocation) valuesOf(f flag) (fromFile, others []string) {
	file, kept, given := inv.file.values[f.name], inv.kept.Values(f.name), inv.own.Values(f.name)
	var variable []string
	if value, set := inv.env(f.variable()); value != "" || set && f.kind != number && len(file) == 0 {
		variable = []string{value}
	}
	switch all := slices.Concat(variable, kept, given); {
	case len(all) == 0:
		return file, nil
	case f.kind == checkCommand:
		// Every check runs. An empty one takes back those before it, but not a saved plan's or the file's.
		added := slices.Concat(variable, given)
		for len(added) > 0 && slices.Contains(added[1:], "") {
			added = added[1:]
		}
		return file, slices.Concat(kept, added)
	case f.kind == addresses && len(all) > len(variable):
		return nil, slices.Concat(kept, given)
	case f.name == "engine" && all[len(all)-1] == "":
		return nil, variable
	default:
		return nil, all[len(all)-1:]
	}
}

// withSettings returns inv with its Settings worked out anew.
func (inv Invocation) withSettings() Invocation {
	inv.Settings, inv.invalid = nil, inv.unreadable
	for _, f := range list.Filter(ownFlags, func(f flag) bool { return f.takenBy(inv.Command) }) {
		texts := slices.Concat(inv.valuesOf(f))
		if len(texts) == 0 && f.initial != "" {
			texts = []string{f.initial}
		}
		for _, text := range texts {
			values, err := f.parse(text)
			if err != nil {
				inv.invalid = errors.Join(inv.invalid, fmt.Errorf("-%s (or %s) %w", f.name, f.variable(), err))
			}
			for _, value := range values {
				if !f.isCommand() || !has(inv.Settings, f.name, value) {
					inv.Settings = append(inv.Settings, cmdline.NewFlag(f.name, value))
				}
			}
		}
	}
	return inv
}

// withFile returns inv with its settings file. Unless it names another, that is the one of the saved stage's plan.
func (inv Invocation) withFile(review *state.Review) Invocation {
	inv.file, inv.unreadable = readSettings(inv.withReview(review).Settings.Value("settings"), inv.Chdir)
	return inv.withSettings()
}

// checkSyntax rejects a flag of another command, and a malformed value even if a later one overrules it.
func (inv Invocation) checkSyntax() error {
	for _, f := range ownFlags {
		given, variable := inv.own.Values(f.name), inv.env.get(f.variable())
		if !f.takenBy(inv.Command) && len(given) > 0 {
			return fmt.Errorf("flag provided but not defined: -%s", f.name)
		}
		if want, err := f.kind.check(variable); err != nil && variable != "" && f.takenBy(inv.Command) {
			return fmt.Errorf("could not parse %q as %s value from environment variable %q for flag %s: %w",
				variable, want, f.variable(), f.name, err)
		}
		for _, value := range given {
			if _, err := f.kind.check(value); err != nil && f.kind == toggle {
				return fmt.Errorf("invalid boolean value %q for -%s: parse error", value, f.name)
			} else if err != nil {
				return fmt.Errorf("invalid value %q for flag -%s: parse error", value, f.name)
			}
		}
	}
	return nil
}

// check returns the type that a value has to have, and why it does not.
func (k kind) check(value string) (want string, err error) {
	if k == toggle {
		_, err = strconv.ParseBool(value)
		return "bool", err
	}
	if k == number {
		_, err = strconv.ParseInt(value, 0, 64)
	}
	return "int", err
}
