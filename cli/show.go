package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tfstage/cli/ui"
	"tfstage/internal/model/cmdline"
	"tfstage/runner"
	"tfstage/state"
)

// runShow prints every stage of an early stage's plan, and leaves all else to the engine.
func runShow(inv Invocation, streams ui.Streams) (int, error) {
	review, err := shownStage(inv)
	if err != nil {
		return exitFailed, fmt.Errorf("this plan may be only an early stage, so it is not shown: %w", err)
	} else if review == nil {
		return handOver(inv)
	}
	words, err := cmdline.EnvironmentWords("show", inv.env.get)
	if err != nil {
		return exitFailed, err
	}
	flags := cmdline.Parse(append(words, inv.EngineArgs[slices.Index(inv.EngineArgs, "show")+1:]...), nil)
	others := flags.Without("", "plan", "json", "no-color").Lacking(cmdline.Variables)
	const stageAlone = "The engine's own show gives its first stage alone"
	switch shown := review.Shown; {
	case len(others) > 0:
		return exitFailed, fmt.Errorf("show does not take -%s for a plan with stages. %s", others[0].Name, stageAlone)
	case shown == nil:
		return exitFailed, fmt.Errorf("this plan is stage %d of several, and does not hold the later ones. That takes a "+
			"plan of this release, run locally, with Terraform 1.5 or later or OpenTofu. %s", review.Stage.Number, stageAlone)
	case flags.Bool("json", false):
		_, err = fmt.Fprintf(streams.Out, "%s\n", shown.Plan)
		return exitOK, errors.Join(err, ui.WriteTotalNotes(streams.Err, *review.Preview))
	case shown.Text == "":
		return exitFailed, fmt.Errorf("this plan was made with -json or -show-sensitive, so it holds no text of its "+
			"later stages; use show -json, or plan again without that flag. %s", stageAlone)
	default:
		return exitOK, ui.WriteRendered(streams.Out, shown.Text, !flags.Bool("no-color", false))
	}
}

// shownStage returns the review of the early stage that a show command names, or nil.
func shownStage(inv Invocation) (*state.Review, error) {
	for _, word := range inv.EngineArgs[slices.Index(inv.EngineArgs, "show")+1:] {
		// OpenTofu also takes -plan=FILE.
		word = strings.TrimPrefix(strings.TrimPrefix(word, "-plan="), "--plan=")
		if strings.HasPrefix(word, "-") {
			continue
		}
		file := runner.Resolve(inv.Chdir, word)
		review, err := state.ReadReview(file, inv.unseal)
		if err != nil || review != nil && review.Stage.Early && review.Describes(file) {
			return review, err
		}
	}
	return nil, nil
}

// unseal has the engine of a show command decrypt a review.
func (inv Invocation) unseal(sealed []byte) ([]byte, error) {
	path, err := findEngine(inv)
	if err != nil {
		return nil, err
	}
	variables := cmdline.Parse(inv.EngineArgs, nil).Having(cmdline.Variables)
	engine, err := runner.New(runner.Config{Path: path, Chdir: inv.Chdir, Flags: variables})
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	return engine.Unseal(context.Background(), sealed)
}
