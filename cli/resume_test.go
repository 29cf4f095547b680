package cli

import (
	"strings"
	"testing"

	"tfstage/stage"
)

func TestTheCommandToGoOnGivesEachSettingOnce(t *testing.T) {
	for _, tc := range []struct{ planned, applied, want string }{
		{"-report=plan.json -summary=a", "-report=apply.json -summary=b", "-report=plan.json -summary=a"},
		{"-verbose", "-report=apply.json -verbose", "-verbose"},
		{"-parallelism=2 -max-stages=3", "-parallelism 4 -max-stages=5", "-parallelism 4 -max-stages=5"},
		{"-lock=false -engine=tofu", "-lock -engine=terraform", "-lock -engine=terraform"},
		{"-check=a -var-file=a", "-check=b -check=a -var-file=b", "-check=a -var-file=a -check=b -var-file=b"},
	} {
		got := parsed(t, "apply "+tc.applied+" p", nil).resume(&stage.Result{Typed: strings.Fields(tc.planned)})
		same(t, "tfstage plan "+tc.want+" -out=p", got)
	}
}
