package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"tfstage/internal/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/runner"
	"tfstage/stage"
)

// validate rejects what the engine would. It never sees these flags where the user put them.
func (s *session) validate() error {
	positional := s.flags.Only("")
	switch extra := slices.Concat(s.flags.Only(s.rejects...), positional[min(len(positional), 1):]); {
	case len(extra) > 0:
		// A stray word is often the rest of a -var value, so it is not repeated.
		what := "that many arguments"
		if extra[0].Name != "" {
			what = "-" + extra[0].Name
		}
		return fmt.Errorf("%s does not take %s; see \"tfstage %[1]s -help\"", s.command, what)
	case s.unreviewed != "":
		return fmt.Errorf("this -%s is not one that the saved plan was made with, so the later stages would not be the reviewed ones; leave it out, or plan again", s.unreviewed)
	case s.flags.Malformed() != "":
		return fmt.Errorf("the value of -%s is missing or invalid; see \"tfstage %s -help\"", s.flags.Malformed(), s.command)
	case s.settings.Int("max-stages") < 1:
		return errors.New("-max-stages (or TFSTAGE_MAX_STAGES) must be 1 or more")
	case s.flags.Bool("json", false) && !s.flags.Bool("auto-approve", false) && len(positional) == 0 && s.applies:
		return errors.New("-json cannot ask for approval; pass -auto-approve, or a saved plan")
	}
	return nil
}

// readOptions turns the flags and the environment into what the loop is asked for.
// The mode and the addresses stay in the engine's flags, where the loop finds them.
func (s *session) readOptions() (stage.Options, error) {
	flags := s.engine.Flags
	strategy, strategyErr := oneOf(s.settings, "strategy", "minimal", "eager", "fastest")
	format, formatErr := oneOf(s.settings, "format", "text", "json", "mermaid", "tftest")
	s.format = format
	if s.flags.Bool("json", false) {
		s.format = "json"
	}
	inputByDefault, err := strconv.ParseBool(os.Getenv("TF_INPUT"))
	prompter := &ui.Prompter{
		Console: s.console, AutoApprove: flags.Bool("auto-approve", false), Workspace: runner.Workspace(s.chdir),
		Input:   flags.Bool("input", true) && (inputByDefault || err != nil) && !flags.Bool("json", false) && s.format == "text",
		Destroy: flags.Bool("destroy", false), RefreshOnly: flags.Bool("refresh-only", false),
	}
	patience, _ := time.ParseDuration(flags.Value("lock-timeout")) // the engine reports a bad one
	first, firstErr := s.first()
	options := stage.Options{
		Engine: s.engine, Store: s.store(), Events: s.display.Event, Approver: prompter,
		Attended: s.console.Interactive() && !prompter.AutoApprove, AllowEarlyDestroy: s.settings.Bool("allow-early-destroy"),
		Eager: strategy == "eager", Fastest: strategy == "fastest", Timings: s.timings, Timed: s.console.DrawsProgress(),
		Detailed:  s.settings.String("report")+s.settings.String("summary") != "",
		MaxStages: s.settings.Int("max-stages"), LockTimeout: patience, Continue: s.settings.Bool("continue"),
		CommandLine: s.commandLineRecord(),
		First:       first, Between: s.between(), UntilEmpty: s.settings.Bool("until-empty"),
		Check: s.check("check"), CheckPreview: s.check("check-preview"),
	}
	return options, errors.Join(strategyErr, formatErr, firstErr)
}

// first returns the addresses of every -first, or else those in its variable, which commas or spaces keep apart.
func (s *session) first() ([]addr.Addr, error) {
	lists := []string{s.settings.String("first")}
	if given := s.own.Only("first"); len(given) > 0 {
		lists = nil
		for _, flag := range given {
			lists = append(lists, flag.Value)
		}
	}
	const separators = ", \t\r\n"
	var addrs []addr.Addr
	for _, list := range lists {
		for rest := strings.Trim(list, separators); rest != ""; rest = strings.TrimLeft(rest, separators) {
			a, after, ok := addr.Cut(rest)
			if !ok {
				return nil, fmt.Errorf("-first (or TFSTAGE_FIRST) is %q; give the address of a resource or a module, as for -target", list)
			}
			addrs, rest = append(addrs, a), after
		}
	}
	return addrs, nil
}
