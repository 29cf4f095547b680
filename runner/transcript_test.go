package runner

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// replay feeds testdata/NAME.stdout and NAME.stderr, which engines once printed, to a reader.
func replay(t *testing.T, name, command string, code int, version Version, stdout reader) transcript {
	t.Helper()
	r := newRecorder(stdout, func(Line) {})
	for suffix, to := range map[string]io.Writer{".stdout": &r.Stdout, ".stderr": &r.Stderr} {
		content, err := os.ReadFile("testdata/" + name + suffix)
		if err != nil && suffix == ".stdout" {
			t.Fatal(err)
		}
		if _, err := to.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	return r.Finish(command, code, version.Has(framedDiagnostics))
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
		code    int
		version string
		want    outcome
		shows   string
	}{
		"plan-empty":     {0, "1.15.5", outcome{SaysNoChanges: true}, "No changes."},
		"plan-forged-id": {0, "1.15.5", outcome{Whole: true, Diagnostics: []string{"forged", "forged"}}, "terraform_data.db will be destroyed"},
		"plan-blocked":   {0, "tofu 1.11.5", outcome{Failed: true, Diagnostics: []string{"Invalid for_each argument main.tf:2"}}, "terraform_data.seed will be created"},
	} {
		got := replay(t, name, "plan", tc.code, release(tc.version), &humanReader{emit: func(Line) {}, private: "tfstage-run-1"})
		if diff := cmp.Diff(tc.want, outcome{got.failed, got.whole, got.saysNoChanges, summaries(got.diagnostics)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if body := diag.Plain(got.body); !strings.Contains(body, tc.shows) || strings.Contains(body, "tfstage-run") {
			t.Errorf("%s: the rendering lacks %q, or names the private file:\n%s", name, tc.shows, body)
		}
	}
}

func TestARecordedApplyIsCountedAndPutInWords(t *testing.T) {
	a := newApplied()
	var words strings.Builder
	got := replay(t, "apply-failed", "apply", 1, release("1.15.5"), &machineReader{applying: true, narrator: newNarrator(nil, release("1.15.5")), emit: func(line Line) {
		a.record(line)
		words.WriteString(diag.Plain(line.Text))
	}})
	done := fmt.Sprint(a.Done, slices.SortedFunc(maps.Keys(a.Begun), addr.Addr.Compare), got.unhooked, summaries(got.diagnostics))
	const want = "map[terraform_data.swap:replace] [terraform_data.login terraform_data.swap] map[terraform_data.db:forget] [local-exec provisioner error main.tf:11]"
	if done != want {
		t.Errorf("got  %s\nwant %s", done, want)
	}
	if took := a.Took[addr.Addr{Name: "terraform_data.swap"}]; took <= 0 || took > time.Second {
		t.Errorf("by its events the replacement took %s", took)
	}
	for _, line := range []string{"terraform_data.swap (deposed object): Destroying...", "terraform_data.login (local-exec): terraform_data.ghost: Creation complete\n"} {
		if !strings.Contains(words.String(), line) {
			t.Errorf("%q is missing from:\n%s", line, &words)
		}
	}
}

func TestAnEphemeralResourceIsNoChange(t *testing.T) {
	events := &machineReader{emit: func(Line) {}, announced: new(sync.Once)}
	events.line(`{"type":"planned_change","change":{"resource":{"addr":"ephemeral.random_password.login"},"action":"open"}}` + "\n")
	events.line(`{"type":"change_summary","changes":{"operation":"plan"}}` + "\n")
	if got := events.finish(diag.Only{}); !got.saysNoChanges || got.notOnlyCreates {
		t.Errorf("the events are taken for a change: %+v", got)
	}
	text := &humanReader{emit: func(Line) {}}
	text.line("  # ephemeral.random_password.login will be opened during apply\n")
	if got := text.finish(diag.Only{}); len(got.outline) > 0 || got.notOnlyCreates {
		t.Errorf("the text is taken for a change: %+v", got)
	}
}
