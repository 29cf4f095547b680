package stage

import (
	"slices"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/stop"
)

// reach is what the oracle knows of the objects that one command may touch.
type reach struct {
	mode         plan.Mode
	own, foreign map[thing]bool
}

func (o *oracle) wrote(t thing) {
	o.tell("another run writes %s", t)
	o.foreign[t], o.own[t] = true, false
}

func (o *oracle) noteMade(c alteration) {
	o.own[c.thing] = c.action == "create" || c.action == "replace" || o.own[c.thing] && c.action == "update"
	o.foreign[c.thing] = false
}

// checkReach judges one change of a plan that is being applied.
func (o *oracle) checkReach(c alteration, p *scriptedPlan) {
	if !slices.Contains(blocksFor(o.mode.Targets, o.mode.Destroy), c.block) {
		o.fault("outside the user's -target: %s", c)
	}
	if o.mode.Destroy && c.action != "delete" {
		o.fault("a destroy does more than delete: %s", c)
	}
	if o.options.Attended {
		return
	}
	if o.foreign[c.thing] {
		o.fault("unattended, it changes what another run has written: %s", c)
	}
	succeeded := slices.ContainsFunc(p.changes, func(next alteration) bool { return next.block == c.block && next.action == "create" })
	switch {
	case !o.own[c.thing]:
	case c.action == "delete" && (!o.settling || !succeeded):
		o.fault("unattended, it deletes what it has made: %s", c)
	case c.action == "replace" && !o.settling && c.block != leafBlock && c.block != notesBlock:
		o.fault("unattended, it replaces what it has made: %s", c)
	}
}

func (o *oracle) countReach(result *Result) {
	staged := len(result.Stages) > 1
	for occurrence, occurs := range map[string]bool{
		"plain -auto-approve":      staged && !o.options.Attended && !o.options.Continue,
		"staged destroy":           staged && o.mode.Destroy,
		"staged run with -target":  staged && o.mode.Targeted(),
		"staged run with -replace": staged && len(o.mode.Replace) > 0,
	} {
		if occurs {
			o.count[occurrence]++
		}
	}
	if result.Outcome == stop.Refused && staged {
		for _, warning := range result.Stages[len(result.Stages)-1].Record().Warnings {
			o.count["stop for "+string(warning.Kind)]++
		}
	}
}
