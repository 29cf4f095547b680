package cli

import (
	"errors"
	"fmt"
	"slices"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/list"
	"tfstage/internal/model/stop"
	"tfstage/stage"
)

// rejects reports whether a command that plans does not take one of the engine's flags, or an argument.
func rejects(command string, flag cmdline.Flag) bool {
	switch {
	case flag.Name == "":
		return command != "apply"
	case command == "fix" && (flag.Is(cmdline.InPlan) || flag.Name == "json"):
		return true // its proof takes plans of everything
	case command == "plan":
		return flag.Name == "auto-approve"
	case command == "explain" && flag.Name == "detailed-exitcode":
		return false
	}
	return flag.Is(cmdline.PlanOnly)
}

func plans(command string) bool { return applies(command) || command == "plan" || advises(command) }

func advises(command string) bool { return command == "explain" || command == "fix" }

func applies(command string) bool { return command == "apply" || command == "destroy" }

// validate rejects what the engine would. It never sees these flags where the user put them.
func validate(inv Invocation) error {
	flags, positional := inv.Flags, inv.Flags.Only("")
	rejected := list.Filter(flags, func(flag cmdline.Flag) bool { return rejects(inv.Command, flag) })
	switch extra := slices.Concat(rejected, positional[min(len(positional), 1):]); {
	case len(extra) > 0:
		// A stray word is often the rest of a -var value, so it is not repeated.
		what := "that many arguments"
		if extra[0].Name != "" {
			what = "-" + extra[0].Name
		}
		return fmt.Errorf("%s does not take %s; see \"tfstage %[1]s -help\"", inv.Command, what)
	case inv.unreviewed != "":
		return fmt.Errorf("this -%s is not one that the saved plan was made with, so the later stages would not be the reviewed ones; leave it out, or plan again", inv.unreviewed)
	case flags.Malformed() != "":
		return fmt.Errorf("the value of -%s is missing or invalid; see \"tfstage %s -help\"", flags.Malformed(), inv.Command)
	case inv.invalid != nil:
		return inv.invalid
	case flags.Bool("json", false) && !flags.Bool("auto-approve", false) && len(positional) == 0 && applies(inv.Command):
		return errors.New("-json cannot ask for approval; pass -auto-approve, or a saved plan")
	}
	return nil
}

func exitCode(inv Invocation, r *stage.Result) int {
	planned, incomplete := inv.Command == "plan", r.Outcome == stop.Incomplete
	switch {
	case r.Stop != nil && !leftPreview(r):
		return exitFailed
	case planned && inv.Flags.Bool("detailed-exitcode", false) && (r.CommandDue > 0 || len(r.Stages) > 0 && r.Stages[0].Plan.HasChanges):
		return exitChanges
	case !applies(inv.Command) && r.Preview != nil && r.Preview.Optional:
		return exitOK // nothing is blocked
	case incomplete && (applies(inv.Command) || inv.Command == "fix" || inv.Settings.Bool("fail-if-blocked", false)):
		return exitMoreStages
	}
	return exitOK
}

// needsEarlyDestroy reports whether a run was refused only for lack of -allow-early-destroy.
func needsEarlyDestroy(r *stage.Result) bool {
	return r.Stop != nil && stop.Is(r.Stop, stop.EarlyDestroy)
}

// leftPreview reports whether a run stopped at a stage outside the preview, with nobody there to ask.
func leftPreview(r *stage.Result) bool { return r.Stop != nil && stop.Is(r.Stop, stop.OutsidePreview) }
