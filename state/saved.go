package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// Review is what a saved plan holds for tfstage, if a later command may plan again after it.
type Review struct {
	header
	Planned time.Time `json:"planned"`
	// PlanSHA256 is the digest of the plan's file. Only a review that an earlier release wrote beside it stores that.
	PlanSHA256 string       `json:"plan_sha256,omitempty"`
	Beside     bool         `json:"-"`
	Stage      record.Stage `json:"stage"`
	// Targets and Blockers are the stage's, in a review of the first release.
	Targets  []record.Target  `json:"targets,omitempty"`
	Blockers []record.Blocker `json:"blockers,omitempty"`
	Guarded  []addr.Addr      `json:"needs_allow_early_destroy,omitempty"`
	// Preview and Binding let a later run go on from the stage. A review of the first release has neither.
	Preview *record.Preview `json:"preview,omitempty"`
	Binding *record.Binding `json:"review,omitempty"`
	// Flags is the words that the plan was asked for with, without the values of variables.
	Flags   []string    `json:"flags,omitempty"`
	Markers []addr.Addr `json:"markers,omitempty"` // those that the plan writes or deletes
	// Shown is nil unless the plan's file may hold values, and every stage could be previewed.
	Shown *Shown `json:"shown,omitempty"`
	// Pending is what is passed on once the plan is applied.
	Pending
	// Before is what was passed on when the plan was made. It holds until then.
	Before Pending `json:"before"`
	// Witnesses change when the plan is applied. Where the state can hold no marker, WitnessPrint is their Fingerprint.
	Witnesses    []addr.Addr `json:"witnesses,omitempty"`
	WitnessPrint string      `json:"witness_fingerprint,omitempty"`
}

// Shown is what "show" prints: the whole preview, with its values.
type Shown struct {
	Plan json.RawMessage `json:"plan"`
	Text string          `json:"text,omitempty"`
}

// Cipher has the engine encrypt or decrypt a review.
type Cipher func([]byte) ([]byte, error)

// ErrSealed is for an encrypted review that is read without a Cipher.
var ErrSealed = errors.New("its review is encrypted")

// besideSuffix names the file in which earlier releases kept a review.
const besideSuffix = ".tfstage"

// SavePlan copies a plan to path, with its review inside if it has one.
func SavePlan(plan, path string, review *Review, seal Cipher) error {
	content, err := os.ReadFile(plan)
	if err == nil && review != nil {
		review.FormatVersion, review.Stage = formatVersion, review.Stage.Filled()
		if content, err = withReview(content, review, seal); err != nil {
			return err
		}
	}
	if err == nil {
		err = os.WriteFile(path, content, 0o644)
	}
	if err == nil {
		err = remove(path + besideSuffix)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w; check the path given to -out", err)
	}
	return nil
}

// ReadReview returns the review of the plan at path, or nil if there is none. unseal may be nil.
func ReadReview(path string, unseal Cipher) (*Review, error) {
	review, err := reviewInside(path, unseal)
	if review == nil && err == nil {
		review, err = reviewBeside(path)
	}
	if errors.Is(err, errNewer) {
		err = fmt.Errorf("%w; upgrade tfstage", err)
	}
	return review, err
}

func reviewBeside(path string) (*Review, error) {
	review, found, err := read[Review](path + besideSuffix)
	if err != nil && !errors.Is(err, errNewer) {
		err = fmt.Errorf("%w; plan again", err)
	}
	if err != nil || !found {
		return nil, err
	}
	if review.Beside = true; !review.Stage.Early && review.Stage.Number == 0 {
		review.Stage = record.Stage{Number: 1, Early: true, Status: record.Planned}
		review.Stage.Targets, review.Stage.Blockers = review.Targets, review.Blockers
	}
	return &review, nil
}

// Describes reports whether the review belongs to the plan in that file.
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
