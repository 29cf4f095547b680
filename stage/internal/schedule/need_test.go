package schedule

import (
	"cmp"
	"testing"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// blocked is a block that waits for x.a.
const blocked = `; !z { count = length(x.a.id) }`

func TestABlockerWaitsForItsPrerequisites(t *testing.T) {
	solveAll(t, map[string]row{
		"one":                  {config: `a {}; b {}` + blocked, changes: "+a +b", want: "a"},
		"a chain":              {config: `a {}; y { count = length(x.z[0].id) }` + blocked, changes: "+a", want: "a | z"},
		"one brings another":   {config: `a { v = x.b.id }; b {}; !z { count = length([x.a.id, x.b.id][x.a.id]) }`, changes: "+a +b", want: "a"},
		"by reference":         {config: `a {}; b {}` + blocked, noPlan: true, want: "a"},
		"nothing is pending":   {config: `a {}` + blocked, changes: "=a", want: "refused: no progress"},
		"it is never known":    {config: `!z { count = length(uuid()) }`, want: "refused: unknown in every plan"},
		"a protected object":   {config: `a {}; y { v = x.z & count = 0 & lifecycle { prevent_destroy = true } }` + blocked, changes: "+a ?y[0]", want: "refused: prevent_destroy"},
		"eager takes the rest": {config: `a {}; b {}; c {}` + blocked, changes: "+a +b ~c", settings: Settings{Strategy: Eager}, want: "a b"},
	})
}

func TestAProviderInUseGetsItsSettingsFirst(t *testing.T) {
	const provider = `provider "y" { host = x.host.id }; host {}; a {}; user { provider = y }`
	solveAll(t, map[string]row{
		"it has an object": {config: provider + blocked, changes: "~host +a =user", want: "host"},
		"it has none":      {config: provider + blocked, changes: "~host +a +user", want: "a"},
	})
}

func TestDeclaredStagesComeInOrder(t *testing.T) {
	const three = `a {}; b {}; c {}`
	solveAll(t, map[string]row{
		"-first":                   {config: three, changes: "+a +b +c", settings: declared("b"), want: "b"},
		"-first joins a blocker's": {config: three + blocked, changes: "+a +b +c", settings: declared("b"), want: "a b"},
		"two blocks":               {config: three, changes: "+a +b +c", settings: declared("", "c", "a"), want: "c | a"},
		"-first before a block":    {config: three, changes: "+a +b +c", settings: declared("b", "c"), want: "b | c"},
		"one has nothing to do":    {config: three, changes: "+a +b =c", settings: declared("", "c", "a"), want: "a"},
		"a blocker inside":         {config: three + blocked, changes: "+a +b +c", settings: declared("", "z", "b"), want: "a | z | b"},
		"a blocker after":          {config: three + blocked, changes: "+a +b +c", settings: declared("", "b"), want: "b | a"},
		"no values":                {config: three + blocked, noPlan: true, settings: declared("", "b"), want: "refused: need its values"},
	})
}

func TestOnlyWhatCannotNeedADeclaredStageSharesItsRound(t *testing.T) {
	// The second space keeps that block from being taken for a resource.
	const random = `terraform  { & required_providers { x = { source = "hashicorp/random" } } & }; b {}; c {}; `
	one, withCommand := declared("", "b"), declared("", "b")
	withCommand.Order[0].After = "login"
	noOverlay := one
	noOverlay.NoOverlay = "the folder is read-only"
	for name, r := range map[string]row{
		"a random value":         {config: `a {}`, want: "a b"},
		"only its first round":   {config: `a {}; y { count = length(x.z[0].id) }`, want: "a b | z"},
		"only the last block":    {config: `a {}`, settings: declared("", "b", "c"), want: "b | a c"},
		"it needs another":       {config: `a { v = x.c.id }`, want: "a b"},
		"a reference":            {config: `a { v = x.b.id }`, want: "b | a"},
		"a depends_on":           {config: `a { depends_on = [x.b] }`, want: "b | a"},
		"a provisioner":          {config: `a { provisioner "local-exec" { command = "true" } }`, want: "b | a"},
		"another provider":       {config: `a { provider = cloud }`, want: "b | a"},
		"it needs a real object": {config: `a { v = x.d.id }; d { provider = cloud }`, changes: "+a +b =d", want: "b | a"},
		"a file":                 {config: `a { v = fileexists("f") }`, want: "b | a"},
		"a lookup":               {config: `a { v = data.x.d.id }; data "x" "d" {}`, want: "b | a"},
		"an update":              {config: `a {}`, changes: "~a +b", want: "b | a"},
		"a command":              {config: `a {}`, settings: withCommand, want: "b | a"},
		"no overlay":             {config: `a {}`, settings: noOverlay, want: "b | a"},
	} {
		t.Run(name, func(t *testing.T) {
			r.config, r.changes = random+r.config+blocked, cmp.Or(r.changes, "+a +b +c")
			if r.settings.Order == nil {
				r.settings = one
			}
			s, err := r.solve(t, Lessons{})
			r.check(t, targetsIn(s), err)
		})
	}
}

func TestADestroyGoesInReverse(t *testing.T) {
	for name, r := range map[string]row{
		"the rest goes first":  {changes: "-a -b -c", settings: declared("", "a", "b"), want: "c"},
		"then the last block":  {changes: "-a -b", settings: declared("", "a", "b"), want: "b"},
		"-first still does":    {changes: "-a -b -c", settings: declared("b", "a"), want: "b"},
		"what a block needs":   {changes: "-a<c -b -c", settings: declared("", "a"), want: "b"},
		"one part is no stage": {changes: "-a", settings: declared("", "a"), want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			r.config, r.settings.Mode.Destroy = `a {}; b {}; c {}`, true
			s, err := Solve(r.known(t), nil, r.settings, Lessons{})
			r.check(t, targetsIn(s), err)
		})
	}
}

func TestOtherNeedsTakeTheirOwnStages(t *testing.T) {
	cycle := needsOf([]record.Blocker{{Addr: x("a"), Kind: record.Cycle, Prerequisites: named(xs("old"))}})
	cycle[0].Ahead = true
	for name, tc := range map[string]struct {
		row
		more    []Need
		lessons Lessons
	}{
		"a move into a blocked block": {
			row:  row{config: `a {}` + blocked, changes: "+a", want: "refresh old* z* | a"},
			more: Moving([]*plan.Change{{Addr: x("z[0]"), MovedFrom: x("old")}}),
		},
		"a cycle": {row: row{config: `a {}` + blocked, changes: "+a -old", want: "old | a"}, lessons: Lessons{Needs: cycle}},
		"ahead of a declared stage": {
			row:  row{config: `a {}; b {}; c {}` + blocked, changes: "+a +b +c", settings: declared("", "b"), want: "c | b | a"},
			more: []Need{{Kind: FollowUp, Ahead: true, Prerequisites: named(xs("c"))}},
		},
		"a follow-up": {row: row{config: `a {}; b {}`, changes: "~a ~b", want: "b"}, more: FollowingUp(xs("b"))},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := tc.solve(t, tc.lessons, tc.more...)
			tc.check(t, targetsIn(s), err)
		})
	}
}

func TestAnOrderHasToNameSomething(t *testing.T) {
	for name, r := range map[string]row{
		"a block":              {settings: declared("vpc", "app")},
		"a typo in -first":     {settings: declared("vpx"), want: "refused: -first=x.vpx names nothing in this configuration; the nearest is x.vpc"},
		"a typo in a block":    {settings: declared("", "apq"), want: "refused: the nearest is x.app"},
		"a wrong key":          {settings: declared("", "app[7]"), want: "refused: names nothing"},
		"no instance just now": {settings: declared("", "off[0]")},
		"none for -first":      {settings: declared("off[0]"), want: "refused: names nothing"},
		"the wrong way round":  {settings: declared("", "app", "vpc"), want: "refused: already has to include it"},
	} {
		t.Run(name, func(t *testing.T) {
			r.config, r.changes = `vpc {}; app { count = 1 & v = x.vpc.id }; off { count = 0 }`, "+vpc +app[0]"
			r.check(t, "", r.settings.Order.Check(r.known(t).View, false, func(addr.Addr) bool { return false }))
		})
	}
}
