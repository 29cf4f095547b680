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
// leaves nothing to apply. Its review stays, since it passes pending replacements on to the next plan.
// abandon is for a run that fails: it removes any plan, and puts that review back.
func WithdrawPlan(path string) (abandon func() error, err error) {
	review, unread := os.ReadFile(path + savedSuffix) // one that cannot be read passes nothing on
	wasPlan, err := emptyPlan(path)
	return func() error {
		saved, err := emptyPlan(path)
		if info, missing := os.Lstat(path); (wasPlan || saved) && missing == nil && info.Mode().IsRegular() {
			os.Remove(path) // it is empty, or err says why not
		}
		if now, _ := os.ReadFile(path + savedSuffix); unread == nil && !bytes.Equal(now, review) {
			err = errors.Join(err, writeAtomically(path+savedSuffix, review))
		}
		return err
	}, err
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
