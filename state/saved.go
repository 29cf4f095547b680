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
	Targets  []record.Target  `json:"targets"`
	Blockers []record.Blocker `json:"blockers"`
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

const savedSuffix = ".tfstage"

// SavePlan copies a plan to path, with its review if it is an early stage. The
// review goes first, so that an early stage is never found without one.
func SavePlan(plan, path string, review *Review) error {
	content, err := os.ReadFile(plan)
	if err == nil && review != nil {
		review.FormatVersion, review.PlanSHA256 = formatVersion, digest(content)
		review.Stage = review.Stage.Filled()
		review.Targets, review.Blockers = review.Stage.Targets, review.Stage.Blockers
		review.Warnings = review.Stage.Warnings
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
	// A review of the first release has only the lists at the top.
	if !review.Stage.Early && review.Stage.Number == 0 {
		review.Stage = record.Stage{Number: 1, Early: true, Status: record.Planned}
		review.Stage.Targets, review.Stage.Blockers = review.Targets, review.Blockers
	}
	return &review, nil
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
