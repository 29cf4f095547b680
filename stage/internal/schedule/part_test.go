package schedule

import (
	"strings"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
)

// chain takes three stages: x.a, x.z and x.y.
const chain = `a {}; y { count = length(x.z[0].id) }` + blocked

// partAfterFirst returns the part that is left once the first stage of a row is applied.
func (r row) partAfterFirst(t *testing.T) Part {
	t.Helper()
	s, err := r.solve(t, Lessons{})
	if err != nil {
		t.Fatal(err)
	}
	first, err := s.Describe(Evidence{})
	if err != nil {
		t.Fatal(err)
	}
	first.Plan, first.Values = &runner.Plan{}, plan.New(first.Values.Changes, s.values().Objects)
	return PartLeft(s.View.Graph, s.Progress.After(first.AsIfApplied()), r.settings)
}

func TestAPlanBetweenStagesHasOnlyWhatTheyCanTouch(t *testing.T) {
	const keyedByB = `a {}; b {}; y { count = length(x.z[0].id) & v = x.b.id }` + blocked
	for name, r := range map[string]row{
		"a bystander":             {config: chain + `; c {}`, changes: "+a =c", want: "y z"},
		"an unrelated change":     {config: chain + `; c {}; d {}`, changes: "+a ~c +d", want: "y z"},
		"a user of what is done":  {config: chain + `; c { v = x.a.id }`, changes: "+a +c", want: "y z"},
		"a change that is needed": {config: keyedByB, changes: "+a ~b", want: "b y z"},
		"a change that follows it": {
			config: keyedByB + `; c { v = x.b.id }; d { v = x.c.id }; e { v = x.b.id }`, changes: "+a ~b ~c ~d =e", want: "b c d y z",
		},
		"a deletion that followed it": {config: keyedByB, changes: "+a ~b -c<b -d", want: "b c y z"},
		"what makes it create first": {
			config:  keyedByB + `; c { v = x.b.id & lifecycle { create_before_destroy = true } }`,
			changes: "+a +/-b =c", want: "b c y z",
		},
		"a declared stage":      {config: chain + `; c {}`, changes: "+a =c", settings: declared("", "c"), want: "c y z"},
		"the last stage":        {config: `a {}` + blocked, changes: "+a"},
		"an engine without one": {config: chain, noPlan: true},
		"the user's own targets": {
			config: chain, changes: "+a", settings: Settings{Mode: plan.Mode{Targets: xs("y")}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			targets := addr.Strings(r.partAfterFirst(t).Targets)
			r.check(t, strings.ReplaceAll(strings.Join(targets, " "), "x.", ""), nil)
		})
	}
}

func TestTheRestIsAsThePreviewHasIt(t *testing.T) {
	r := row{config: chain + `; b {}; c {}; d {}`, changes: "+a =b -/+c +d"}
	values := r.partAfterFirst(t).Completed(planOf("=a +z[0] ?b ?c ?y[0]"))
	got := list.Map(values.Changes, func(c *plan.Change) string { return string(c.Action()) + " " + c.Addr.String() })
	if want := "no-op x.a, create x.z[0], replace x.c, create x.d, no-op x.b"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if entry := record.EntryOf(values.Change(x("c")), 3); entry.Certainty != record.ByEngine {
		t.Errorf("x.c is %s in the next preview, want it planned", entry.Certainty)
	}
}

func TestAStageThatOnlyCreatesIsHeldToEarlierPlans(t *testing.T) {
	tried := func(key addr.Key, after string) *plan.Change {
		c := planOf("+z").Changes[0]
		c.Addr.Key, c.After, c.Origin = key, []byte(after), plan.Tried
		return c
	}
	own := tried(addr.Index(0), `{"name": "web"}`)
	for name, tc := range map[string]struct {
		earlier *plan.Change
		want    bool
	}{
		"the same":       {tried(addr.Index(0), `{"name": "web"}`), true},
		"any key":        {tried(addr.AnyKey, `{"name": "web"}`), true},
		"another value":  {tried(addr.AnyKey, `{"name": "db"}`), false},
		"another object": {tried(addr.Index(1), `{"name": "web"}`), false},
	} {
		if got := foretells(tc.earlier, own); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
