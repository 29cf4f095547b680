package state

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/durations"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The files in testdata were written in format 1. They must keep opening, so never edit them.
func TestFormatOneOpensWhole(t *testing.T) {
	store := &Store{dir: "testdata/format-1"}
	journal, err := store.History()
	check(t, err)
	if run := journal.Runs[1]; run.Outcome != "incomplete" || run.Stages[0].Applied[0] != (durations.Entry{Addr: addr.Addr{Name: "terraform_data.image"}, Action: "replace"}) {
		t.Errorf("the second run is %+v", run)
	}
	ledger, err := store.Unstored()
	check(t, err)
	saved, err := ReadReview("testdata/format-1/stage.tfplan", nil)
	check(t, err)
	if ledger.Replacements[0].Addr.String() != "terraform_data.cache[0]" || !slices.Equal(ledger.Replacements, saved.Replacements) || !slices.Equal(ledger.Replaced, saved.Replaced) ||
		saved.Targets[0].Reason != "needed" || saved.Stage.Targets[0].Reason != "needed" || saved.Stage.Blockers[0].Line != 3 ||
		saved.Blockers[0].Line != 3 || len(saved.PlanSHA256) != 64 || saved.WitnessPrint == "" {
		t.Errorf("the ledger is %+v and the saved stage %+v", ledger, saved)
	}
}

func TestTheJournalIsBounded(t *testing.T) {
	store := Open(t.TempDir(), "default", "")
	stage := Stage{Targets: []string{"a.b"}, Applied: slices.Repeat([]durations.Entry{{Addr: addr.Addr{Name: "a.b"}, Action: "create"}}, 500)}
	for i := range maxRuns + 2 {
		check(t, store.Record(Run{Started: time.Unix(int64(i), 0), Stages: slices.Repeat([]Stage{stage}, 1+i/(maxRuns+1)*9)}))
	}
	journal, err := store.History()
	check(t, err)
	kept, omitted := 0, 0
	for _, s := range journal.Runs[len(journal.Runs)-1].Stages {
		kept, omitted = kept+len(s.Targets)+len(s.Applied), omitted+s.Omitted
	}
	if len(journal.Runs) != maxRuns || journal.Runs[0].Started.Unix() != 2 || kept != maxInRun || kept+omitted != 5010 {
		t.Errorf("%d runs, the last with %d entries kept and %d omitted", len(journal.Runs), kept, omitted)
	}
}

func TestANewerJournalIsLeftAlone(t *testing.T) {
	const newer = `{"format_version": 99, "runs": {}}`
	store := &Store{dir: t.TempDir()}
	check(t, os.WriteFile(store.journalFile(), []byte(newer), 0o600))
	err := store.Record(Run{})
	if after, _ := os.ReadFile(store.journalFile()); err == nil || !strings.Contains(err.Error(), "newer tfstage") || string(after) != newer {
		t.Errorf("error %v, and the file holds %s", err, after)
	}
}

func TestALockIsRefusedOrWaitedFor(t *testing.T) {
	store := Open(t.TempDir(), "default", "")
	release, err := store.Lock(t.Context(), 0)
	check(t, err)
	if _, err := store.Lock(t.Context(), 0); !errors.Is(err, ErrBusy) {
		t.Errorf("a second lock gave %v", err)
	}
	time.AfterFunc(50*time.Millisecond, release)
	release, err = store.Lock(t.Context(), time.Minute)
	check(t, err)
	release()
}

func TestAWorkspaceNameStaysInsideTheDataFolder(t *testing.T) {
	if store := Open("data", "../../x", ""); filepath.Dir(store.dir) != filepath.Join("data", "tfstage") {
		t.Errorf("the records are in %s", store.dir)
	}
}

func TestACutListKeepsTheSlowChanges(t *testing.T) {
	changes := append(make([]durations.Entry, maxListed), durations.Entry{Addr: addr.Addr{Name: "a.slow"}, Seconds: 60})
	if kept := bounded(Run{Stages: []Stage{{Applied: changes}}}).Stages[0]; kept.Applied[0].Addr.Name != "a.slow" || kept.Omitted != 1 {
		t.Errorf("kept %v first, and left out %d", kept.Applied[0], kept.Omitted)
	}
}
