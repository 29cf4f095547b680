//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"pgregory.net/rapid"
)

// changesIn returns the changes to live objects in a file of plans, one after the other.
func (p *project) changesIn(name string) (changes []*tfjson.ResourceChange) {
	for plans := json.NewDecoder(strings.NewReader(p.read(name))); plans.More(); {
		var plan tfjson.Plan
		p.check(plans.Decode(&plan))
		changes = append(changes, plan.ResourceChanges...)
	}
	return slices.DeleteFunc(changes, func(c *tfjson.ResourceChange) bool { return c.DeposedKey != "" })
}

// trialChanges returns the changes of preview.json that report.json has from the trial plan.
func (p *project) trialChanges() (changes []*tfjson.ResourceChange) {
	previewed := p.changesIn("preview.json")
	for _, entry := range p.report().Preview.Changes {
		if !entry.Trial || entry.Deposed != "" {
			continue
		}
		at := slices.IndexFunc(previewed, func(c *tfjson.ResourceChange) bool { return c.Address == entry.Address })
		if at < 0 {
			p.t.Fatalf("%s is in the report, and not in the preview's JSON", entry.Address)
		}
		changes = append(changes, previewed[at])
	}
	return changes
}

// knownValues returns each value that a change knows, by its place. An empty collection counts as a value.
func knownValues(c *tfjson.Change) map[string]string {
	known := map[string]string{}
	var visit func(place string, value, unknown any)
	visit = func(place string, value, unknown any) {
		members, _ := value.(map[string]any)
		items, _ := value.([]any)
		switch {
		case unknown == true:
		case len(members) > 0:
			flags, _ := unknown.(map[string]any)
			for name, member := range members {
				visit(place+"."+name, member, flags[name])
			}
		case len(items) > 0:
			flags, _ := unknown.([]any)
			flags = append(flags, make([]any, len(items))...)
			known["length of "+place] = fmt.Sprint(len(items))
			for i, item := range items {
				visit(fmt.Sprintf("%s[%d]", place, i), item, flags[i])
			}
		default:
			known[place] = fmt.Sprintf("%#v", value)
		}
	}
	if c.After != nil {
		visit("after", c.After, c.AfterUnknown)
	}
	return known
}

// compareWithApplied fails if a change in applied.json lacks a value that the trial plan knew. It returns how many it compared.
func (p *project) compareWithApplied(tried []*tfjson.ResourceChange, printed string) (compared int) {
	for _, applied := range p.changesIn("applied.json") {
		if actions := applied.Change.Actions; actions.NoOp() || actions.Delete() {
			continue
		}
		block, _, _ := strings.Cut(applied.Address, "[")
		got := knownValues(applied.Change)
		for _, entry := range tried {
			if entry.Address != applied.Address && entry.Address != block+"[*]" {
				continue
			}
			want := knownValues(entry.Change)
			for _, place := range slices.Sorted(maps.Keys(want)) {
				if compared++; got[place] != want[place] {
					p.t.Fatalf("%s is %q in the trial's %s of %s, and %q in the applied %s of %s:\n%s", place,
						want[place], entry.Change.Actions, entry.Address, got[place], applied.Change.Actions, applied.Address, printed)
				}
			}
		}
	}
	return compared
}

func (p *project) hidesTheCopy(outputs ...string) {
	for _, output := range outputs {
		if strings.Contains(output, "tfstage-stand-in") || strings.Contains(output, "tfstage-copy") {
			p.t.Fatalf("the trial's copy shows in:\n%s", output)
		}
	}
}

func TestGeneratedChangesApplyTheValuesThatTheTrialPlanKnew(t *testing.T) {
	var trials, compared int
	withDayTwo(t, func(_ *rapid.T, p *project, _ []string) {
		code, planned := p.try("tfstage", "plan", "-allow-early-destroy", "-check-preview=cat >preview.json", "-report=report.json", "-summary=summary.md")
		p.hidesTheCopy(planned, p.read("preview.json"), p.read("report.json"), p.read("summary.md"))
		if code != 0 {
			p.says(planned, "Set create_before_destroy on")
			return
		}
		if p.report().Outcome != "incomplete" {
			return // nothing is blocked
		}
		tried := p.trialChanges()
		applied := p.run(0, "tfstage", "apply", "-auto-approve", "-allow-early-destroy", "-check=cat >>applied.json")
		p.hidesTheCopy(applied, p.read("applied.json"), p.read("terraform.tfstate"))
		trials, compared = trials+min(len(tried), 1), compared+p.compareWithApplied(tried, planned+applied)
	})
	if t.Logf("compared %d values of %d trial plans", compared, trials); compared == 0 {
		t.Error("no value was compared")
	}
}
