package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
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
	taken := func(f flag) bool { return f.takenBy(inv.Command) || inv.Command == "validate" && f.name == "settings" }
	for _, f := range list.Filter(ownFlags, taken) {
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

// commandLineRecord returns what a saved stage keeps of the command line, for the stages after it.
// addressesOf gives the addresses of one of the engine's flags, with those in its files.
func (inv Invocation) commandLineRecord(addressesOf func(flag string) []addr.Addr) record.CommandLine {
	kept := inv.Flags.Having(cmdline.Kept)
	for _, name := range []string{"target", "exclude", "replace"} {
		kept = append(kept, cmdline.AddressFlags(name, addressesOf(name))...)
	}
	var typed, others []record.Command
	for _, setting := range inv.Settings {
		f, command := flagNamed(setting.Name), record.Command{Flag: setting.Name, Text: setting.Value}
		switch _, given := inv.valuesOf(f); {
		case !f.kept || len(given) == 0:
		case !f.isCommand():
			kept = append(kept, setting)
		case has(inv.typed, f.name, setting.Value):
			kept, typed = append(kept, setting), append(typed, command)
		default:
			others = append(others, command) // one from the environment may hold a secret
		}
	}
	return record.CommandLine{
		Typed: cmdline.WithoutValues(inv.typed).Words(), Kept: kept.Words(),
		Commands: slices.Concat(typed, others), Unkept: others, Settings: inv.file.SettingsFile,
	}
}

// withReview returns inv with the flags that it takes over from a saved stage. What is given now wins over them.
func (inv Invocation) withReview(review *state.Review) Invocation {
	if inv.review = review; review == nil || review.Binding == nil {
		return inv
	}
	// A plan that was made without the settings must not switch off the stages and checks of the job that applies it.
	inv.kept = slices.DeleteFunc(cmdline.Parse(review.Binding.Flags, takesValue), func(f cmdline.Flag) bool {
		return f.Name == "settings" && f.Value == noSettings
	})
	followsUp := !review.Stage.Early && (inv.Settings.Bool("until-empty", false) || inv.kept.Bool("until-empty", false))
	if !inv.Settings.Bool("continue", false) && !followsUp {
		inv.kept = inv.kept.Only("between", "settings", "destroy", "refresh-only")
	} else {
		inv.unreviewed = unreviewed(inv.Flags, inv.kept)
	}
	inv.Flags = slices.Concat(inv.kept.Without(ownNames...), inv.Flags)
	return inv.withSettings()
}

func has(flags cmdline.Flags, name, value string) bool {
	return slices.Contains(flags.Values(name), value)
}

// unreviewed returns a flag that would make the later stages another run than the reviewed one, or nothing.
func unreviewed(given, kept cmdline.Flags) string {
	for _, name := range []string{"destroy", "refresh-only"} {
		if given.Bool(name, false) && !kept.Bool(name, false) {
			return name
		}
	}
	for _, flag := range given.Only("target", "target-file", "exclude", "exclude-file", "replace", "invoke", "state") {
		if a, err := addr.Parse(flag.Value); err == nil && flag.Name != "state" {
			flag.Value = a.String()
		}
		if !has(kept, flag.Name, flag.Value) {
			return flag.Name
		}
	}
	return ""
}
