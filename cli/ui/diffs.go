package ui

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/stage"
	"tfstage/stage/step"
)

// This file is the engine's diffs in a summary.

// diffPieces returns the diffs of every stage, if they are asked for. Those of a saved plan were reviewed with it.
func diffPieces(r *stage.Result, how Invocation, v review) (pieces []piece) {
	if how.Details == nil || how.Details.NoDiffs != "" || len(r.Stages) == 0 || r.Stages[0].Saved {
		return nil
	}
	classes := map[addr.Addr]class{{}: updates} // the outputs have no address
	for _, c := range v.changes {
		if before, found := classes[c.Addr]; !found || classOf(c) < before {
			classes[c.Addr] = classOf(c)
		}
	}
	secrets := secretsOf(r.Stages)
	for i, s := range r.Stages {
		sections := sectionsOf(s, i == len(r.Stages)-1)
		for _, number := range slices.Sorted(maps.Keys(sections)) {
			for _, section := range sections[number] {
				of, found := classes[section.Addr]
				switch {
				case found:
				case section.Addr.IsHelper():
					continue // it is tfstage's own, and no real object
				case section.Addr.Managed():
					of = updates // it has changed outside the engine
				default:
					of = reads
				}
				text := clean(secrets.HiddenInDiff(diag.Plain(section.Text)), false)
				pieces = append(pieces, piece{class: of, text: withMarkersFirst(text), stage: number})
			}
		}
	}
	return pieces
}

// sectionsOf returns the diffs of a stage by its number, and for the latest those of the stages expected after it.
func sectionsOf(s step.Step, isLatest bool) map[int][]printed.Section {
	own := printed.Split(s.Plan.Rendering)
	switch {
	case isLatest && s.Early && s.Preview != nil:
		sections, outputs := diffsByStage(s.Number, own, printed.Split(s.Preview.Rendering), s.Preview)
		// The stage's plan also has the deletions that it puts off. They belong where the summary lists them.
		stageOf := map[addr.Addr]int{}
		for _, c := range slices.Backward(s.Preview.Changes) {
			stageOf[c.Addr] = c.Stage
		}
		first := sections[s.Number]
		delete(sections, s.Number)
		for _, section := range first {
			number := max(s.Number, stageOf[section.Addr])
			sections[number] = append(sections[number], section)
		}
		sections[s.Preview.LastStage] = append(sections[s.Preview.LastStage], outputs...)
		return sections
	case !s.Plan.HasChanges:
		return nil
	}
	return map[int][]printed.Section{s.Number: own.Sections}
}

func secretsOf(stages []step.Step) plan.Secrets {
	secrets := plan.Secrets{}
	for _, s := range stages {
		secrets.Include(s.Plan.Secrets())
	}
	if p := stages[len(stages)-1].Preview; p != nil {
		secrets.Include(plan.SecretsIn(p.TrialJSON))
		if p.Full != nil {
			secrets.Include(p.Full.Secrets())
		}
	}
	return secrets
}

var (
	lineStart    = regexp.MustCompile(`^( *)(?:([-+~]) )?`)
	opensHeredoc = regexp.MustCompile(`<<[-~]EOT( # .*)?\n$`)
)

// withMarkersFirst moves each line's marker to the first column, where it gives the line its colour.
func withMarkersFirst(diff string) string {
	var moved strings.Builder
	heredoc := -1 // the column of the EOT that ends the open one
	for line := range strings.Lines(diff) {
		start := lineStart.FindStringSubmatch(line)
		indent, marker := start[1], start[2]
		// The text of a heredoc stands four columns in, and may have dashes of its own.
		isText := heredoc >= 0 && len(indent) >= heredoc+4
		switch {
		case heredoc < 0 && opensHeredoc.MatchString(line):
			heredoc = len(start[0])
		case len(indent) == heredoc && strings.HasPrefix(line[heredoc:], "EOT"):
			heredoc = -1
		}
		if marker != "" && !isText {
			// A diff knows no "~", and has "!" for a changed line.
			line = strings.Replace(marker, "~", "!", 1) + indent + line[len(indent)+1:]
		} else if strings.HasPrefix(line, "+/- ") {
			line = "! " + line // a replacement must not have the colour of a creation
		}
		moved.WriteString(line)
	}
	return moved.String()
}

// diffSections folds the diffs by stage.
func diffSections(pieces []piece, rows []tableRow) (text string) {
	for _, row := range list.UniqueBy(rows, func(row tableRow) int { return row.number }) {
		diffs := list.Filter(pieces, func(p piece) bool { return p.stage == row.number })
		if len(diffs) > 0 {
			joined := strings.Join(list.Map(diffs, func(p piece) string { return p.text }), "\n")
			text += folded(fmt.Sprintf("Stage %d: %s", row.number, plural(len(diffs), "diff")), fenced("diff", joined))
		}
	}
	if text == "" {
		return ""
	}
	return "### Diffs\n\n" + text
}
