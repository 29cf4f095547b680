package state

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// WithdrawPlan empties the plan at path, if there is one, before another is made for it. Even a killed run then
// leaves nothing to apply. abandon is for a run that fails, and removes any plan.
//
// Only the review tells the next plan what the stage deletes, and what is pending where the state can hold no marker.
// So such a one is put beside the file until another plan is saved.
func WithdrawPlan(path string) (abandon func() error, err error) {
	// One that cannot be read passes nothing on.
	if review, _ := reviewInside(path, nil); review != nil && (review.WitnessPrint != "" || review.Stage.Removes()) {
		review.Shown = nil // it holds secrets
		err = write(path+besideSuffix, review)
	}
	wasPlan, unemptied := emptyPlan(path)
	return func() error {
		saved, err := emptyPlan(path)
		if info, missing := os.Lstat(path); (wasPlan || saved) && missing == nil && info.Mode().IsRegular() {
			os.Remove(path) // it is empty, or err says why not
		}
		return err
	}, errors.Join(err, unemptied)
}

// emptyPlan keeps the file, since its mode and its links are to hold for the next plan, as with the engine.
func emptyPlan(path string) (wasPlan bool, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false, nil
	}
	content, err := os.ReadFile(path)
	if wasPlan = err == nil && isPlan(content); wasPlan {
		if err = os.Truncate(path, 0); errors.Is(err, fs.ErrPermission) {
			err = os.Remove(path)
		}
	}
	if err != nil {
		err = fmt.Errorf("cannot take away the earlier plan: %w; remove it, or give -out another path", err)
	}
	return wasPlan, err
}

// isPlan knows each form of a saved plan, so that a slip in -out destroys nothing else.
func isPlan(content []byte) bool {
	if archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err == nil {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfplan" })
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(content, &fields) != nil {
		return bytes.HasPrefix(content, []byte("tfplan\x02")) // Terraform 0.11
	}
	// OpenTofu encrypts a state in the same form, but leaves its lineage in clear.
	return fields["remote_plan_format"] != nil || fields["encrypted_data"] != nil && fields["lineage"] == nil
}
