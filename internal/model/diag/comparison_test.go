package diag

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAFailedComparisonIsShownAsADiff(t *testing.T) {
	for event, want := range map[string]string{
		`{"before":"up","after":null}`:                    `"up" -> null`,
		`{"before":[0,1,2],"after":[0,1]}`:                "[|    # (1 unchanged element hidden)|    1,|  - 2,|]",
		`{"before":{"a":1},"after":{"a":2,"bb":{}}}`:      "{|  ~ a  = 1 -> 2|  + bb = {}|}",
		`{"before":"a\nb","after":"c\nb"}`:                "<<-EOT|  - a|  + c|    b|EOT",
		`{"before":1,"after":2,"after_sensitive":[true]}`: "(sensitive value)",
		`{"before":1}`: "",
	} {
		var c comparison
		if err := json.Unmarshal([]byte(event), &c); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(c.lines(), "|"); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", event, got, want)
		}
	}
}
