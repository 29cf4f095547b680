package state

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/record"
)

// zipOf takes pairs of a name and a content.
func zipOf(t *testing.T, entries ...string) string {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(entries); i += 2 {
		entry, err := archive.Create(entries[i])
		check(t, err)
		_, err = entry.Write([]byte(entries[i+1]))
		check(t, err)
	}
	check(t, archive.Close())
	return content.String()
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stage.tfplan")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// A sealed stands in for the engine's encrypted plan. JSON has its bytes in base64.
type sealed struct {
	Data []byte `json:"encrypted_data"`
}

func seal(text []byte) ([]byte, error) { return json.Marshal(sealed{text}) }

func unseal(content []byte) ([]byte, error) {
	var s sealed
	err := json.Unmarshal(content, &s)
	return s.Data, err
}

// withSecret saves a plan with a review that names x.secret.
func withSecret(t *testing.T, plan string) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "out")
	review := &Review{Stage: record.Stage{Number: 2, Early: true}, Pending: Pending{Replaced: addrs(t, "x.secret")}}
	check(t, SavePlan(fileWith(t, plan), path, review, seal))
	content, err := os.ReadFile(path)
	check(t, err)
	return path, content
}

func TestEachFormOfAPlanHoldsItsReview(t *testing.T) {
	for name, tc := range map[string]struct{ plan, starts string }{
		"a zip":          {zipOf(t, "tfplan", "changes"), "PK"},
		"remote":         {`{"remote_plan_format":1,"hostname":"h"}` + "\n", `{"remote_plan_format":1,"hostname":"h",`},
		"encrypted":      {`{"meta":{},"encrypted_data":"eA=="}`, `{"meta":{},"encrypted_data":"eA==",`},
		"Terraform 0.11": {"tfplan\x02gob", "tfplan\x02gob"},
	} {
		t.Run(name, func(t *testing.T) {
			if review, err := ReadReview(fileWith(t, tc.plan), unseal); review != nil || err != nil {
				t.Errorf("the engine's own plan has the review %+v (%v)", review, err)
			}
			path, content := withSecret(t, tc.plan)
			if !isPlan(content) || !bytes.HasPrefix(content, []byte(tc.starts)) {
				t.Errorf("it is no longer the engine's plan: %q", content)
			}
			review, err := ReadReview(path, unseal)
			check(t, err)
			if review.Stage.Number != 2 || addr.List(review.Replaced) != "x.secret" || review.Beside || !review.Describes(path) {
				t.Errorf("the review is %+v", review)
			}
			if _, err := os.Stat(path + besideSuffix); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the file beside it gives %v", err)
			}
		})
	}
}

func TestTheReviewOfAnEncryptedPlanIsSealed(t *testing.T) {
	path, content := withSecret(t, `{"encrypted_data":"eA=="}`)
	if _, err := ReadReview(path, nil); !errors.Is(err, ErrSealed) || bytes.Contains(content, []byte("secret")) {
		t.Errorf("reading %s without a cipher gave %v", content, err)
	}
}

func TestAnUnreadableReviewIsNotTakenForNone(t *testing.T) {
	for text, want := range map[string]string{`{"format_version": 99}`: "upgrade tfstage", `{"format_`: "plan again", "": "plan again"} {
		_, err := ReadReview(fileWith(t, zipOf(t, "tfplan", "changes", reviewEntry, text)), nil)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// The names are spelt out, since they are part of the format.
func TestAFormatOneReviewOpensInsideEachForm(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1/tfstage-review.json")
	check(t, err)
	for name, plan := range map[string]string{
		"a zip":          zipOf(t, "tfplan", "changes", "tfstage-review.json", string(text)),
		"JSON":           fmt.Sprintf(`{"remote_plan_format":1,"tfstage_review":%s}`, text),
		"Terraform 0.11": "tfplan\x02gob\x00tfstage review\x00" + string(text),
	} {
		review, err := ReadReview(fileWith(t, plan), nil)
		check(t, err)
		if !review.Stage.Early || addr.List(review.Addrs()) != "terraform_data.cache" || len(review.Markers) != 2 ||
			len(review.Preview.Changes) == 0 || review.Binding.Workspace != "default" {
			t.Errorf("%s: the review is %+v", name, review)
		}
	}
}

func TestAWithdrawnReviewLeavesItsValuesBehind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan")
	review := &Review{WitnessPrint: "print", Shown: &Shown{Plan: []byte(`{"password": "swordfish"}`), Text: "swordfish"}}
	if err := SavePlan(fileWith(t, zipOf(t, "tfplan", "content")), path, review, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := WithdrawPlan(path); err != nil {
		t.Fatal(err)
	}
	if beside, err := os.ReadFile(path + besideSuffix); err != nil || strings.Contains(string(beside), "swordfish") {
		t.Errorf("beside the plan is %s (%v), want a review with no value", beside, err)
	}
}
