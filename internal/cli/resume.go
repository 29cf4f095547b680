package cli

import (
	"slices"

	"tfstage/internal/addr"
	"tfstage/runner"
	"tfstage/stage"
)

// resume returns the command that goes on from a result: the user's own, less
// the replacements that are done, with those that are owed.
func (inv *invocation) resume(r *stage.Result) string {
	command, flags := inv.command, inv.typed().Without("replace")
	if slices.ContainsFunc(r.Stages, func(s *stage.Stage) bool { return s.Applied != nil }) {
		flags = flags.AfterApply()
	}
	if saved := inv.flags.Value(""); saved != "" {
		command, flags = "plan", append(flags.Without("", "auto-approve", "backup", "state-out"), runner.NewFlag("out", saved))
	}
	replace := slices.Concat(r.Replace, r.Owed)
	slices.SortFunc(replace, addr.Addr.Compare)
	if inv.destroys() || inv.flags.Bool("refresh-only", false) {
		replace = nil
	}
	return inv.commandLine(command, slices.Concat(flags, runner.AddressFlags("replace", slices.Compact(replace))))
}

// typed returns the flags of the command line alone. Those in the environment will apply again by themselves.
func (inv *invocation) typed() runner.Flags {
	return slices.Concat(inv.leading, runner.ParseFlags(inv.words, ownFlags()))
}

func (inv *invocation) commandLine(command string, flags runner.Flags) string {
	line := runner.Positional("tfstage")
	if inv.chdir != "" {
		line = append(line, runner.NewFlag("chdir", inv.chdir))
	}
	return slices.Concat(line, runner.Positional(command), flags).String()
}
