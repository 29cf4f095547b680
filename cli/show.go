package cli

import (
	"slices"
	"strings"

	"tfstage/cli/ui"
	"tfstage/runner"
	"tfstage/state"
)

// runShow runs the engine's show. For an early stage it then says, on the error stream, what the plan lacks.
func runShow(inv Invocation, streams ui.Streams) (int, error) {
	review, err := shownStage(inv)
	if review == nil && err == nil {
		return handOver(inv)
	}
	path, missing := findEngine(inv)
	if missing != nil {
		return exitFailed, missing
	}
	code, failure := runner.Relay(path, inv.EngineArgs, streams.In, streams.Out, streams.Err)
	switch {
	case failure != nil || code != exitOK:
		return code, failure
	case err != nil:
		return code, ui.WriteText(streams.Err, "\ntfstage: this plan may be only an early stage: "+err.Error()+"\n")
	}
	return code, ui.WriteWhatFollows(streams.Err, review.Stage, review.Preview)
}

// shownStage returns the note of the early stage that a show command names, or nil.
func shownStage(inv Invocation) (*state.Review, error) {
	for _, word := range inv.EngineArgs[slices.Index(inv.EngineArgs, "show")+1:] {
		// OpenTofu also takes -plan=FILE.
		word = strings.TrimPrefix(strings.TrimPrefix(word, "-plan="), "--plan=")
		if strings.HasPrefix(word, "-") {
			continue
		}
		file := runner.Resolve(inv.Chdir, word)
		if review, err := state.ReadReview(file); err != nil || review != nil && review.Stage.Early && review.Describes(file) {
			return review, err
		}
	}
	return nil, nil
}
