package approval

import (
	"strings"
	"testing"

	"tfstage/internal/model/inputs"
)

func TestAReviewOfAnyReleaseBindsWhereTheStateIs(t *testing.T) {
	key := KeyOf([]byte("plan"))
	planned := inputs.Backend{"type": "http", "address": `"https://ci:a@host/test"`, "password": `"a"`}
	for name, tc := range map[string]struct {
		now  inputs.Backend
		want string
	}{
		"the same":         {planned, ""},
		"another password": {inputs.Backend{"type": "http", "address": planned["address"], "password": `"b"`}, ""},
		"no password":      {inputs.Backend{"type": "http", "address": planned["address"]}, ""},
		"another address":  {inputs.Backend{"type": "http", "address": `"https://ci:a@host/live"`}, "address"},
		"no address":       {inputs.Backend{"type": "http"}, "address"},
		"one more setting": {inputs.Backend{"type": "http", "address": planned["address"], "new": "1"}, "new"},
	} {
		for release, reviewed := range map[string]map[string]string{"earlier": planned, "this": planned.Location()} {
			in := Inputs{Snapshot: inputs.Snapshot{Backend: tc.now}, Key: key}
			if got := strings.Join(in.backendChanges(key.each(reviewed)), " "); got != tc.want {
				t.Errorf("%s, reviewed by %s release: it differs in %q, want %q", name, release, got, tc.want)
			}
		}
	}
}
