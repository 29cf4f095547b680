package state

import (
	"errors"
	"fmt"
	"os"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Review is the file beside the saved plan of an early stage, or of a last one that a follow-up plan comes after.
type Review struct {
	header
	Planned    time.Time `json:"planned"`
	PlanSHA256 string    `json:"plan_sha256"`
	// Stage is the stage's record. SavePlan repeats its targets, blockers and warnings at the top of the file.
	Stage    record.Stage     `json:"stage"`
	Warnings []record.Warning `json:"cautions"`
	Targets  []Target         `json:"targets"`
	Blockers []Blocker        `json:"blockers"`
	Guarded  []addr.Addr      `json:"needs_allow_early_destroy,omitempty"`
	// Preview and Binding let a later run go on from the stage. A review of the first release has neither.
	Preview *record.Preview `json:"preview,omitempty"`
	Binding *record.Binding `json:"review,omitempty"`
	// Flags is the words that the plan was asked for with, without the values of variables.
	Flags []string `json:"flags,omitempty"`
	// Pending is what is passed on once the plan is applied.
	Pending
	// Before is what was passed on when the plan was made. It holds until then.
	Before Pending `json:"before"`
	// Witnesses change when the plan is applied, and with them WitnessPrint, their Fingerprint.
	Witnesses    []addr.Addr `json:"witnesses,omitempty"`
	WitnessPrint string      `json:"witness_fingerprint,omitempty"`
}

// Target is an address of a saved stage, with why it is there.
type Target struct {
	Addr   addr.Addr `json:"address"`
	Reason string    `json:"reason"`
}

// Blocker is what a saved stage unblocks.
type Blocker struct {
	Address  string `json:"address"`
	Argument string `json:"argument"`
	record.Place
}

const savedSuffix = ".tfstage"

// SavePlan copies a plan to path, with its review if it is an early stage. The
// review goes first, so that an early stage is never found without one.
func SavePlan(plan, path string, review *Review) error {
	content, err := os.ReadFile(plan)
	if err == nil && review != nil {
		review.FormatVersion, review.PlanSHA256 = formatVersion, digest(content)
		review.repeatRecord()
		err = write(path+savedSuffix, review)
	}
	if err == nil {
		err = os.WriteFile(path, content, 0o644)
	}
	if err == nil && review == nil {
		err = remove(path + savedSuffix)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w; check the path given to -out", err)
	}
	return nil
}

// ReadReview returns the review beside the plan at path, or nil if there is none.
func ReadReview(path string) (*Review, error) {
	review, found, err := read[Review](path + savedSuffix)
	switch {
	case errors.Is(err, errNewer):
		return nil, fmt.Errorf("%w; upgrade tfstage", err)
	case err != nil:
		return nil, fmt.Errorf("%w; plan again", err)
	case !found:
		return nil, nil
	}
	review.rebuildRecord()
	return &review, nil
}

// repeatRecord fills in the fields that readers of the first release know.
func (s *Review) repeatRecord() {
	s.rebuildRecord()
	s.Stage = s.Stage.Filled()
	s.Targets, s.Blockers, s.Warnings = nil, nil, s.Stage.Warnings
	for _, t := range s.Stage.Targets {
		s.Targets = append(s.Targets, Target{t.Addr, string(t.Reason)})
	}
	for _, b := range s.Stage.Blockers {
		s.Blockers = append(s.Blockers, Blocker{b.Address, b.Argument, b.Place})
	}
}

// rebuildRecord gives a review of the first release the record that it lacks.
func (s *Review) rebuildRecord() {
	if s.Stage.Early || s.Stage.Number > 0 {
		return
	}
	s.Stage = record.Stage{Number: 1, Early: true, Status: record.Planned}
	for _, t := range s.Targets {
		s.Stage.Targets = append(s.Stage.Targets, record.Target{Addr: t.Addr, Reason: record.Reason(t.Reason)})
	}
	for _, b := range s.Blockers {
		blocker := record.Blocker{Address: b.Address, Argument: b.Argument, Place: b.Place}
		s.Stage.Blockers = append(s.Stage.Blockers, blocker)
	}
}

// Describes reports whether the review was written for the plan in that file.
func (s *Review) Describes(plan string) bool {
	content, err := os.ReadFile(plan)
	return err == nil && digest(content) == s.PlanSHA256
}

// Triggers returns what the saved stage triggers. Any of its changes counts as the trigger.
func (s *Review) Triggers() Triggers {
	triggers := Triggers{}
	for _, replacement := range s.Replacements {
		triggers[replacement] = s.Witnesses
	}
	return triggers
}
