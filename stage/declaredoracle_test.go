package stage

import (
	"maps"
	"slices"

	"tfstage/internal/model/record"
	"tfstage/runner"
)

// declaredCommands is what the oracle knows of declared stages.
type declaredCommands struct {
	fromNothing bool // the world was empty and does not drift, so no safety check can change the order
	proposed    record.Stage
	permitted   []record.After  // shown with a stage that was then applied
	due         map[string]bool // by stage
	created     []string        // blocks
}

func (o *oracle) proposed(s record.Stage) {
	if o.commands.proposed = s; s.Declared != nil {
		o.count["declared stage"]++
	}
}

// noteDue makes a stage's command due once that stage has changed its target.
func (o *oracle) noteDue(applied *runner.Applied) {
	if o.commands.due == nil {
		o.commands.due = map[string]bool{}
	}
	for _, s := range o.options.Stages {
		own := o.commands.proposed.Declared != nil && o.commands.proposed.Declared.Name == s.Name
		if own && s.After != "" && slices.ContainsFunc(slices.Collect(maps.Keys(applied.Done)), s.Targets[0].Addr.Contains) {
			o.commands.due[s.Name] = true
		}
	}
}

func (o *oracle) ranAfter(name string, works bool) {
	o.tell("After of %s works: %t", name, works)
	if !slices.ContainsFunc(o.commands.permitted, func(after record.After) bool { return after.Name == name }) {
		o.fault("the command of %s runs, though no stage that was applied has shown it", name)
	}
	if works {
		delete(o.commands.due, name)
	} else {
		o.count["failure of After"]++
	}
}

// checkOrder wants each stage that does not need a block to be complete, command and all, before that block is created.
func (o *oracle) checkOrder(c alteration) {
	if !o.commands.fromNothing || len(o.options.First) > 0 {
		return
	}
	for _, s := range o.options.Stages {
		target := s.Targets[0].Addr.Name
		for block := target; block != ""; block = worldNeeds[block] {
			if block == c.block {
				return
			}
		}
		if o.count["creation in declared order"]++; !slices.Contains(o.commands.created, target) || o.commands.due[s.Name] {
			o.fault("stage %s is not complete before: %s", s.Name, c)
		}
	}
}
