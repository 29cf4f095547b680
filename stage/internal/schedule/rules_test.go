package schedule

import (
	"testing"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage/step"
)

const (
	createsFirst = `lifecycle { create_before_destroy = true }`
	// blockedByOne waits for only one instance of x.a.
	blockedByOne = `; !z { count = length(x.a[0].id) }`
)

func TestEachRuleAddsWhatItsPromiseNeeds(t *testing.T) {
	noOverlay := Settings{NoOverlay: "a test says so"}
	withCommands := declared("", "a", "b")
	withCommands.Order[0].After = "push"
	solveAll(t, map[string]row{
		"bothEndsOfMoves": {config: `a {}; new {}` + blocked, changes: "+a =new@old", want: "a new* old*"},
		"lookupsFindAll": {
			config:  `a {}; part { of = x.a.id }; data "x" "all" { of = x.a.id }; !z { count = length(data.x.all.ids) }`,
			changes: "+a +part", want: "a part*",
		},
		"wholeBlocks: nothing reads the rest": {config: `a { count = 2 }` + blockedByOne, changes: "+a[0] +a[1]", want: "a[0]"},
		"wholeBlocks: a target reads them all": {
			config:  `a { count = 2 }; b { count = 2 & v = x.a[1].id }; !z { count = length([x.a[0].id, x.b[0].id][x.b[0].id]) }`,
			changes: "+a[0] +a[1] +b[0] +b[1]", want: "a b[0]",
		},
		"outputsWhole: no overlay": {
			config:  `a { count = 3 }; output "o" { value = x.a[1].id }` + blockedByOne,
			changes: "+a[0] +a[1] +a[2]", settings: noOverlay, want: "a[0] a[1]*",
		},
		"dependentsFirst: replaced":          {config: `a {}; b { v = x.a.id }` + blocked, changes: "-/+a -/+b<a", want: "a b*"},
		"dependentsFirst: its block is gone": {config: `a {}` + blocked, changes: "~a -gone<a", want: "a gone*"},
		"dependentsFirst: only updated":      {config: `a {}; b { v = x.a.id }` + blocked, changes: "-/+a ~b<a", want: "a"},
		"dependentsFirst: no plan":           {config: `a {}` + blocked, changes: "?a ?gone<a", noPlan: true, want: "a"},
		"usersBeforeOldObject": {
			config: `a { ` + createsFirst + ` }; b { v = x.a.id }` + blocked, changes: "+/-a ~b<a", settings: noOverlay, want: "a b*",
		},
		"usersBeforeOldObject: a helper keeps it": {
			config: `a { ` + createsFirst + ` }; b { v = x.a.id }` + blocked, changes: "+/-a ~b<a", want: "keeps a",
		},
		"keepsCreateFirst: no helper": {
			config:  `a {}; !z { count = length(x.a.id) & ` + createsFirst + ` }`,
			changes: "+/-a", settings: noOverlay, want: "refused: Set create_before_destroy on x.a itself",
		},
		"nothingSkipped": {
			config: `a { v = x.still.id }; still { v = x.b.id }; b {}` + blocked, changes: "~a<still =still<b ~b", want: "a b*",
		},
		"ephemeralsShared": {
			config:  `ephemeral "random_password" "p" {}; a { v = ephemeral.random_password.p.result }; b { v = ephemeral.random_password.p.result }` + blocked,
			changes: "+a +b", want: "a b*",
		},
		"replacementsCarried: it never could be": {
			config:  `a {}; b { lifecycle { & replace_triggered_by = [x.a] & prevent_destroy = true & } }` + blocked,
			changes: "~a -/+b", want: "refused: would have to replace x.b",
		},
		"outputsWhole: an overlay holds it": {
			config: `a { count = 3 }; output "o" { value = x.a[1].id }` + blockedByOne, changes: "+a[0] +a[1] +a[2]", want: "a[0]",
		},
		"declaredOrderKept: by keeping the old object": {
			config: `a { ` + createsFirst + ` }; b { v = x.a.id }`, changes: "+/-a -/+b<a", settings: withCommands, want: "keeps a | b",
		},
		"declaredOrderKept: it cannot be": {
			config: `a {}; b { v = x.a.id }`, changes: "-/+a -/+b<a", settings: withCommands, want: "refused: before that stage's command",
		},
		"staysWithinUserTargets": {
			config: `a { count = 2 }; !z { count = length(x.a[*].id) }`, noPlan: true,
			settings: Settings{Mode: plan.Mode{Targets: xs("z a[1]")}}, want: "a[1]",
		},
	})
}

func TestVerifyLearnsFromTheFirstStagesOwnPlan(t *testing.T) {
	const action = `lifecycle { & action_trigger { & events = [after_create] & actions = [action.x.run] & } & }`
	for name, tc := range map[string]struct {
		row
		own string
	}{
		"as expected":    {row{config: `a {}` + blocked, changes: "+a", want: "accepted"}, "+a"},
		"wholeBlocks":    {row{config: `a { count = 2 }` + blockedByOne, changes: "~a[0] ~a[1]", want: "a"}, "-/+a[0]"},
		"another action": {row{config: `a {}` + blocked, changes: "~a", want: "refused: but the stage would replace it"}, "-/+a"},
		"keepsCreateFirst": {
			row{config: `a {}` + blocked, changes: "+/-a", settings: Settings{NoOverlay: "a test says so"}, want: "refused: would delete first"}, "-/+a",
		},
		"dependentsFirst": {row{config: `a {}` + blocked, changes: "?a ?gone<a", noPlan: true, want: "a gone*"}, "~a"},
		"actionsRun":      {row{config: `a { v = x.b.id }; b { ` + action + ` }` + blocked, changes: "+a +b", want: "a b*"}, "+a +b"},
		"actionsRun: it was not asked for": {
			row{config: `a {}; b { ` + action + ` }` + blocked, changes: "+a +b", want: "a b[2147483647]*"}, "+a +b",
		},
		"staysWithinUserTargets": {
			row{config: `a {}; b {}` + blocked, noPlan: true, settings: Settings{Mode: plan.Mode{Targets: xs("z")}}, want: "refused: leaves out"},
			"+a +b",
		},
		"nothing new": {row{config: `a {}` + blocked, changes: "+a", want: "a"}, "=a"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := tc.solve(t, Lessons{})
			if err != nil {
				t.Fatal(err)
			}
			got := "accepted"
			more, err := Verify(s, &runner.Plan{HasChanges: true}, planOf(tc.own))
			if more != nil {
				s, err = tc.solve(t, *more)
				got = targetsIn(s)
			}
			tc.check(t, got, err)
		})
	}
}

func TestARetreatDropsTheOptionalTargetsOnce(t *testing.T) {
	r := row{config: `a {}; b {}` + blocked, changes: "+a +b", settings: Settings{Strategy: Eager}, want: "a"}
	eager, _ := r.solve(t, Lessons{})
	simpler, _ := Lessons{}.Retreat(eager, "")
	s, err := r.solve(t, *simpler)
	r.check(t, targetsIn(s), err)
	if again, note := simpler.Retreat(s, ""); again != nil {
		t.Errorf("a second retreat: %s", note)
	}
}

func TestAnOldObjectThatAStageDeletesIsNotAlsoSaidToGoLater(t *testing.T) {
	old := &plan.Change{Addr: x("a"), Deposed: true, Actions: shortActions["-"]}
	old.DeposedKey = "0badc0de"
	steps := []step.Step{{Stage: record.Stage{Changes: record.ChangesIn(plan.New([]*plan.Change{old}, nil))}}}
	if later := laterDestroys([]*plan.Change{old}, nil, steps); len(later) != 0 {
		t.Errorf("got %+v, want nothing", later)
	}
	if later := laterDestroys([]*plan.Change{old}, xs("a"), steps); len(later) != 1 || later[0].Action != "replace" {
		t.Errorf("got %+v, want the pending replacement", later)
	}
}

func TestOnlyAWholeBlockOfTheRunsOwnObjectsIsHeld(t *testing.T) {
	for changes, want := range map[string]string{
		"-/+own":                    "x.own",
		"~own":                      "",
		"-/+other":                  "",
		"-/+own[0] =own[1] +own[2]": "x.own",
		"-/+own[0] ~own[1]":         "",
		"-/+own[0] ?own[1]":         "",
	} {
		held := ToHold(planOf(changes), func(a addr.Addr) bool { return a == x("own") || a == x("own[0]") }, func(addr.Addr) bool { return false })
		if got := addr.List(list.Map(held, graph.Node.Addr)); got != want {
			t.Errorf("%s holds %q, want %q", changes, got, want)
		}
	}
}
