package runner

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/runner/internal/output"
)

func TestARecordedApplyIsCounted(t *testing.T) {
	recorded, err := os.ReadFile("internal/output/testdata/apply-failed.stdout")
	if err != nil {
		t.Fatal(err)
	}
	a := newApplied()
	events := &output.Machine{Applying: true, Narrator: output.NewNarrator(nil, true), Emit: a.record}
	for line := range strings.Lines(string(recorded)) {
		events.Line(line)
	}
	const want = "map[terraform_data.swap:replace] [terraform_data.login terraform_data.swap]"
	if done := fmt.Sprint(a.Done, slices.SortedFunc(maps.Keys(a.Begun), addr.Addr.Compare)); done != want {
		t.Errorf("got  %s\nwant %s", done, want)
	}
	if took := a.Took[addr.Addr{Name: "terraform_data.swap"}]; took <= 0 || took > time.Second {
		t.Errorf("by its events the replacement took %s", took)
	}
}
