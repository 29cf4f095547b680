package stage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tfstage/internal/addr"
	"tfstage/internal/inputs"
	"tfstage/internal/plan"
	"tfstage/runner"
)

// errStartOver means that what the current stage was worked out from is out of date.
var errStartOver = errors.New("the inputs or the state keep changing between two plans; wait for whoever changes them, then run again")

// checkInputs stops the run if the files that it started with have changed.
// A person is told instead, and the run reads them afresh.
func (r *run) checkInputs() error {
	now, err := inputs.Take(r.Engine.Dir(), runner.DataDir(r.Engine.Chdir))
	if err != nil {
		return err
	}
	// The engine writes this one itself.
	delete(now.Files, path.Clean(filepath.ToSlash(r.Engine.Flags.Value("generate-config-out"))))
	old := r.inputs
	r.inputs = &now
	if old == nil {
		return nil
	}
	changed := now.ChangedSince(*old)
	switch {
	case now.Backend != old.Backend:
		return refusal("the folder was initialised for another backend during the run, so nothing more is applied; check which state is meant, then run again")
	case len(changed) == 0:
		return nil
	case !r.Attended:
		return refusal("%s changed during the run, so nothing more is applied; review the change, then run again", strings.Join(changed, ", "))
	}
	r.changedFiles = slices.Compact(slices.Sorted(slices.Values(append(r.changedFiles, changed...))))
	r.reportBugs()
	r.graph, r.previous, r.bugsReported = nil, nil, 0
	clear(r.applied)
	return errStartOver
}

// checkStatePushed refuses to plan from a state that lacks what an earlier apply did.
func (r *run) checkStatePushed(ctx context.Context) error {
	// A run that applied something has made this check already.
	var checked time.Time
	journal, _ := r.Store.History() // without one, the check is made again
	for _, run := range journal.Runs {
		if len(run.Stages) > 0 {
			checked = run.Started
		}
	}
	if r.Engine.HasUnpushedState(ctx, checked) {
		return refusal("errored.tfstate holds a state that the backend did not take, and an apply now would fork the state. %s "+
			"If it is pushed already or of no use, move it away", r.pushAdvice())
	}
	return nil
}

func (r *run) pushAdvice() string {
	line := runner.Positional("tfstage", "state", "push", "errored.tfstate")
	if r.Engine.Chdir != "" {
		line = slices.Insert(line, 1, runner.NewFlag("chdir", r.Engine.Chdir))
	}
	return fmt.Sprintf("Push it first, with \"%s\", then run again.", line)
}

// afresh works a stage out again for as long as others change what it rests on, within reason.
func (r *run) afresh(next func() (*Stage, error)) (s *Stage, err error) {
	const mostAttempts = 5
	for range mostAttempts {
		if s, err = next(); !errors.Is(err, errStartOver) {
			break
		}
	}
	return s, err
}

// surprised is for a stage's plan that disagrees with the whole one. Not every plan
// tells whether the state has changed in between, so the first time it starts over.
func (r *run) surprised(stop error) error {
	number := len(r.result.Stages) + 1
	if r.surprisedAt == number {
		return stop
	}
	r.surprisedAt = number
	return errStartOver
}

// forgetUndone lets a change be made again, once, if someone else has undone it in the state.
func (r *run) forgetUndone(whole *plan.Plan) {
	var undone []addr.Addr
	for a, change := range r.made {
		if change != nil && whole.Undoes(change) {
			undone, r.made[a] = append(undone, a), nil
			delete(r.applied, a)
		}
	}
	if len(undone) > 0 {
		r.note("Someone else has undone the change to %s since it was applied, so it is planned again.", list(sortedAddrs(undone)))
	}
}
