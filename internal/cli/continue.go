package cli

import (
	"os"
	"slices"
	"strconv"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/state"
)

// keptFlags returns the flags that the stages after a saved one have to keep.
// Of the user's commands, it has only those that were typed: one from the environment may hold a secret.
func (s *session) keptFlags() runner.Flags {
	kept := s.flags.Only("refresh", "minimal-refresh", "state", "parallelism", "lock", "lock-timeout", "policies")
	for _, name := range []string{"target", "exclude", "replace"} {
		kept = append(kept, runner.AddressFlags(name, s.engine.Addresses(name))...)
	}
	for _, name := range []string{"strategy", "max-stages", "allow-early-destroy", "until-empty"} {
		if s.settings.IsSet(name) {
			kept = append(kept, runner.NewFlag(name, s.settings.String(name)))
		}
	}
	first, _ := s.first() // a bad one stops the run before anything is saved
	typed, _ := s.sortedCommands()
	for _, command := range typed {
		kept = append(kept, runner.NewFlag(command.Flag, command.Text))
	}
	return slices.Concat(kept, runner.AddressFlags("first", first))
}

func (s *session) sortedCommands() (typed, others []record.Command) {
	for _, flag := range commandFlags {
		for _, text := range s.commands(flag) {
			if has(s.typed(), flag, text) {
				typed = append(typed, record.Command{Flag: flag, Text: text})
			} else {
				others = append(others, record.Command{Flag: flag, Text: text})
			}
		}
	}
	return typed, others
}

func has(flags runner.Flags, name, value string) bool {
	return slices.ContainsFunc(flags, func(f runner.Flag) bool { return f.Name == name && f.Value == value })
}

func (s *session) commandLineRecord() record.CommandLine {
	typed, others := s.sortedCommands()
	return record.CommandLine{Typed: withoutValues(s.typed()).Words(), Kept: s.keptFlags().Words(), Commands: slices.Concat(typed, others), Unkept: others}
}

// readKept finds the flags that an apply takes over from a saved stage.
func (inv *invocation) readKept(given runner.Flags) {
	file := given.Value("")
	if file == "" {
		return
	}
	note, _ := state.ReadSavedStage(runner.Resolve(inv.chdir, file)) // the apply reads it again, and says what is wrong
	if note == nil || note.Review == nil {
		return
	}
	byDefault, _ := strconv.ParseBool(os.Getenv(twin("continue")[0])) // a bad one is reported with the other flags
	inv.kept, inv.savedStage = runner.ParseFlags(note.Review.Flags, ownFlags()), note.Stage.Number
	if note.Stage.Early && !slices.Concat(inv.own, given).Bool("continue", byDefault) {
		inv.kept = inv.kept.Only("between")
		return
	}
	inv.unreviewed = unreviewed(given, inv.kept)
}

// unreviewed returns a flag that would make the later stages another run than the reviewed one, or nothing.
func unreviewed(given, kept runner.Flags) string {
	for _, name := range []string{"destroy", "refresh-only"} {
		if given.Bool(name, false) {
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
