package graph

import (
	"strings"
	"testing"

	"tfstage/internal/model/addr"
)

func TestWhatATrialPlanReads(t *testing.T) {
	const (
		blocked = "resource \"u\" \"u\" { count = length(a.a.x) }\n"
		call    = "module \"m\" {\nsource = \"./m\"\nv = u.u\n}"
		checked = "variable \"v\" {\nvalidation { condition = var.v != null }\n}\n"
		lookup  = "\ndata \"d\" \"d\" {}"
		guard   = " terraform_data.tfstage_trial"
	)
	for name, tc := range map[string]struct{ root, module, want string }{
		"what is blocked":          {root: `resource "w" "w" { v = u.u }`, want: "u.u w.w" + guard},
		"what an output mixes in":  {root: `output "o" { value = [u.u, a.b] }`, want: "a.a a.b u.u" + guard},
		"unless that takes a read": {root: `output "o" { value = [u.u, data.d.d] }` + lookup, want: "u.u" + guard},
		"a part of a module": {
			root: call, module: checked + "resource \"w\" \"w\" { v = var.v }\nresource \"w\" \"other\" {}",
			want: "u.u module.m.w.w" + guard,
		},
		"all for a validation that nothing uses": {root: call, module: checked},
		"all for a local that nothing uses":      {root: `locals { check = tobool(u.u[0].x) }`},
	} {
		t.Run(name, func(t *testing.T) {
			filled := copyOf(t, map[string]string{"main.tf": blocked + tc.root, "m/main.tf": tc.module}, "u.u", []string{"data.d.d"}, "m")
			if got := strings.Join(addr.Strings(filled.Within), " "); got != tc.want {
				t.Errorf("it is planned within %q, want %q", got, tc.want)
			}
		})
	}
}
