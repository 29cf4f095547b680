package deps

import (
	"strings"
	"testing"
)

func TestWalkListsEachStepOnceNearestFirst(t *testing.T) {
	for name, tc := range map[string]struct{ edges, want string }{
		"diamond":   {edges: "app>lb app>db lb>vpc db>vpc", want: "app lb db vpc"},
		"dependent": {edges: "app>db dns>app", want: "app db"},
		"cycle":     {edges: "app>db db>app", want: "app db"},
	} {
		next := map[string][]string{}
		for edge := range strings.FieldsSeq(tc.edges) {
			from, to, _ := strings.Cut(edge, ">")
			next[from] = append(next[from], to)
		}
		got := strings.Join(Walk([]string{"app"}, func(n string) []string { return next[n] }), " ")
		if got != tc.want {
			t.Errorf("%s: Walk(app) over %q = %q, want %q", name, tc.edges, got, tc.want)
		}
	}
}
