package durations

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"tfstage/internal/model/addr"
)

const report = `{"format_version": 1, "outcome": "converged", "stages": [{"changes": [
  {"address": "module.m[\"a\"].t.x[0]", "action": "create", "seconds": 99},
  {"address": "module.m[\"a\"].t.x[0]", "action": "create", "seconds": 10},
  {"address": "module.m[\"a\"].t.x[1]", "action": "create", "seconds": 20},
  {"address": "module.m[\"b\"].t.x[0]", "action": "create", "seconds": 30},
  {"address": "t.y", "action": "create", "seconds": 40},
  {"address": "t.z", "action": "create", "seconds": 50},
  {"address": "u.swapped", "action": "replace", "seconds": 7},
  {"address": "v.gone", "action": "delete", "seconds": 60},
  {"address": "w.untimed", "action": "create"}
]}]}`

func TestACreationIsMatchedByAddressThenBlockThenType(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(report)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{report, "\ufeff" + strings.ReplaceAll(report, "\n", "\r\n"), wide} {
		table, err := FromReport(strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]struct {
			seconds  time.Duration
			measured bool
		}{
			`module.m["a"].t.x[0]`: {10, true}, `module.m[*].t.x[*]`: {20, true}, "t.x": {30, true}, "u.swapped": {7, true},
			"v.gone": {2, false}, "w.untimed": {2, false}, "aws_db_instance.main": {300, false},
		} {
			var a addr.Addr
			if err := a.UnmarshalText([]byte(text)); err != nil {
				t.Fatal(err)
			}
			if got, measured := table.Of(a, "create"); got != want.seconds*time.Second || measured != want.measured {
				t.Errorf("%s takes %s (measured: %t), want %+v", text, got, measured, want)
			}
		}
	}
}

func TestWhatIsNoReportIsRefused(t *testing.T) {
	for want, content := range map[string]io.Reader{
		"unexpected end":    strings.NewReader(report[:100]),
		"it is no report":   strings.NewReader(`{"format_version": 1, "runs": []}`),
		"newer":             strings.NewReader(`{"format_version": 2}`),
		"cannot have taken": strings.NewReader(strings.Replace(report, "99", "-1", 1)),
		"not the address":   strings.NewReader(strings.Replace(report, "t.y", "t", 1)),
		"limit":             rand.NewChaCha8([32]byte{}),
	} {
		if _, err := FromReport(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
