package output

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/diag"
	"tfstage/internal/model/printed"
)

// replay feeds testdata/NAME.stdout and NAME.stderr, which engines once printed, to a reader.
func replay(t *testing.T, name, command string, code int, stdout Reader) Transcript {
	t.Helper()
	r := NewRecorder(stdout, func(printed.Line) {})
	for suffix, to := range map[string]io.Writer{".stdout": &r.Stdout, ".stderr": &r.Stderr} {
		content, err := os.ReadFile("testdata/" + name + suffix)
		if err != nil && suffix == ".stdout" {
			t.Fatal(err)
		}
		if _, err := to.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	return r.Finish(command, code, true)
}

func summaries(all []diag.Diagnostic) (list []string) {
	for _, d := range all {
		list = append(list, strings.TrimSpace(d.Summary+" "+d.Place()))
	}
	return list
}

func TestRecordedPlans(t *testing.T) {
	type outcome struct {
		Failed, Whole, SaysNoChanges bool
		Diagnostics                  []string
	}
	for name, tc := range map[string]struct {
		code  int
		want  outcome
		shows string
	}{
		"plan-empty":     {0, outcome{SaysNoChanges: true}, "No changes."},
		"plan-forged-id": {0, outcome{Whole: true, Diagnostics: []string{"forged", "forged"}}, "terraform_data.db will be destroyed"},
		"plan-blocked":   {0, outcome{Failed: true, Diagnostics: []string{"Invalid for_each argument main.tf:2"}}, "terraform_data.seed will be created"},
	} {
		got := replay(t, name, "plan", tc.code, &Human{Emit: func(printed.Line) {}, Private: "tfstage-run-1"})
		if diff := cmp.Diff(tc.want, outcome{got.Failed, got.Whole, got.SaysNoChanges, summaries(got.Diagnostics)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if body := diag.Plain(got.Body); !strings.Contains(body, tc.shows) || strings.Contains(body, "tfstage-run") {
			t.Errorf("%s: the rendering lacks %q, or names the private file:\n%s", name, tc.shows, body)
		}
	}
}

func TestARecordedApplyIsPutInWords(t *testing.T) {
	var words strings.Builder
	got := replay(t, "apply-failed", "apply", 1, &Machine{Applying: true, Narrator: NewNarrator(nil, true), Emit: func(line printed.Line) {
		words.WriteString(diag.Plain(line.Text))
	}})
	const want = "map[terraform_data.db:forget] [local-exec provisioner error main.tf:11]"
	if told := fmt.Sprint(got.Unhooked, summaries(got.Diagnostics)); told != want {
		t.Errorf("got  %s\nwant %s", told, want)
	}
	for _, line := range []string{"terraform_data.swap (deposed object): Destroying...", "terraform_data.login (local-exec): terraform_data.ghost: Creation complete\n"} {
		if !strings.Contains(words.String(), line) {
			t.Errorf("%q is missing from:\n%s", line, &words)
		}
	}
}

func TestAnEphemeralResourceIsNoChange(t *testing.T) {
	events := &Machine{Emit: func(printed.Line) {}, Announced: new(sync.Once)}
	events.Line(`{"type":"planned_change","change":{"resource":{"addr":"ephemeral.random_password.login"},"action":"open"}}` + "\n")
	events.Line(`{"type":"change_summary","changes":{"operation":"plan"}}` + "\n")
	if got := events.Finish(diag.Only{}); !got.SaysNoChanges || got.NotOnlyCreates {
		t.Errorf("the events are taken for a change: %+v", got)
	}
	text := &Human{Emit: func(printed.Line) {}}
	text.Line("  # ephemeral.random_password.login will be opened during apply\n")
	if got := text.Finish(diag.Only{}); len(got.Outline) > 0 || got.NotOnlyCreates {
		t.Errorf("the text is taken for a change: %+v", got)
	}
}
