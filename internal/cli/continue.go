package cli

import (
	"os"
	"slices"
	"strconv"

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
	for _, name := range []string{"strategy", "max-stages", "allow-early-destroy"} {
		if s.settings.IsSet(name) {
			kept = append(kept, runner.NewFlag(name, s.settings.String(name)))
		}
	}
	first, _ := s.first() // a bad one stops the run before anything is saved
	return slices.Concat(kept, runner.AddressFlags("first", first), s.typed().Only("check", "between"))
}

// continuedFlags returns the flags that apply -continue takes over from a saved stage.
func (inv *invocation) continuedFlags(given runner.Flags) runner.Flags {
	byDefault, _ := strconv.ParseBool(os.Getenv(twin("continue")[0])) // a bad one is reported with the other flags
	file := given.Value("")
	if file == "" || !slices.Concat(inv.own, given).Bool("continue", byDefault) {
		return nil
	}
	note, _ := state.ReadSavedStage(runner.Resolve(inv.chdir, file)) // the apply reads it again, and says what is wrong
	if note == nil || note.Review == nil {
		return nil
	}
	return runner.ParseFlags(note.Review.Flags, ownFlags())
}
