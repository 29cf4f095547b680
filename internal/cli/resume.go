package cli

import (
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/stop"
	"tfstage/runner"
	"tfstage/stage"
)

// resume returns the command that goes on from a result: the user's own, less
// the replacements that are done, with those that are owed.
func (inv *invocation) resume(r *stage.Result) string {
	command, flags := inv.command, inv.typed().Without("replace")
	applied := slices.ContainsFunc(r.Stages, func(s *stage.Stage) bool { return s.Applied != nil })
	if applied {
		flags = flags.AfterApply()
	}
	if lacksConsent(r) {
		flags = slices.Concat(flags.Without(""), runner.ParseFlags([]string{"-allow-early-destroy"}, ownFlags()), flags.Only(""))
	}
	saved := inv.flags.Value("")
	if saved != "" && lacksConsent(r) && !applied {
		return inv.commandLine(command, flags)
	}
	if saved != "" {
		command, flags = "plan", nextPlanFlags(runner.ParseFlags(r.Typed, ownFlags()), flags, saved)
	}
	replace := slices.Concat(r.Replace, r.Owed)
	slices.SortFunc(replace, addr.Addr.Compare)
	if inv.destroys() || inv.flags.Bool("refresh-only", false) {
		replace = nil
	}
	return inv.commandLine(command, slices.Concat(flags, runner.AddressFlags("replace", slices.Compact(replace))))
}

// lacksConsent reports whether a run was refused only for destroying early with nobody there.
func lacksConsent(r *stage.Result) bool { return stoppedBy(r, stop.EarlyDestroy) }

func stoppedBy(r *stage.Result, cause stop.Cause) bool {
	return r.Stop != nil && stop.Is(r.Stop, cause)
}

// nextPlanFlags returns the flags of the plan that follows a saved stage: those
// that it was planned with, and then any others that its apply was given.
func nextPlanFlags(planned, applied runner.Flags, out string) runner.Flags {
	applied = withoutValues(applied.Without("", "auto-approve", "continue", "backup", "state-out"))
	flags := planned.Without("out", "replace", "generate-config-out")
	for _, flag := range applied {
		repeated := slices.ContainsFunc(flags, func(other runner.Flag) bool { return other.Name == flag.Name && other.Value == flag.Value })
		if !repeated {
			flags = append(flags, flag)
		}
	}
	return append(flags, runner.NewFlag("out", out))
}

// withoutValues returns flags with a placeholder for the value of each -var.
func withoutValues(flags runner.Flags) runner.Flags {
	flags = slices.Clone(flags)
	for i, flag := range flags {
		if name, _, named := strings.Cut(flag.Value, "="); flag.Name == "var" && named {
			flags[i] = runner.NewFlag("var", name+"=<value>")
		} else if flag.Name == "var" {
			flags[i] = runner.NewFlag("var", "<value>")
		}
	}
	return flags
}

// applyOut returns the command that applies the file of -out.
func (inv *invocation) applyOut() string {
	kept := inv.typed().Only("engine", "state", "lock", "lock-timeout", "parallelism", "check", "between", "timings")
	return inv.commandLine("apply", slices.Concat(kept, runner.Positional(inv.flags.Value("out"))))
}

// typed returns the flags of the command line alone. Those in the environment will apply again by themselves.
func (inv *invocation) typed() runner.Flags {
	return slices.Concat(inv.leading, runner.ParseFlags(inv.words, ownFlags()))
}

func (inv *invocation) commandLine(command string, flags runner.Flags) string {
	return cmdline.Tfstage(inv.chdir, append(runner.Positional(command), flags...))
}
