package cli

import (
	"slices"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/record"
	"tfstage/state"
)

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
	if review == nil || review.Binding == nil {
		return inv
	}
	inv.kept, inv.savedStage = cmdline.Parse(review.Binding.Flags, takesValue), review.Stage.Number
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
