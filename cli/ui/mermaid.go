package ui

import (
	"fmt"
	"regexp"
	"strings"

	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// Mermaid by default rejects more than 500 edges or 50,000 characters.
const (
	maxEdges        = 450
	maxDiagramBytes = 45_000
	maxLabelRunes   = 300
)

// diagram is a flowchart whose labels can hold anything.
type diagram struct {
	text    strings.Builder
	nodes   map[string]string
	edges   map[string]bool
	clipped bool
}

func newDiagram() *diagram {
	d := &diagram{nodes: map[string]string{}, edges: map[string]bool{}}
	d.text.WriteString("flowchart LR\n")
	return d
}

// activeInLabel matches every character that Mermaid or HTML could act on.
var activeInLabel = regexp.MustCompile(`[^\pL\p{Nd} ._,/()-]`)

// label writes those characters as numbers.
func label(lines ...string) string {
	number := func(found string) string { return fmt.Sprintf("#%d;", []rune(found)[0]) }
	return `"` + strings.Join(list.Map(lines, func(line string) string {
		return activeInLabel.ReplaceAllStringFunc(fmt.Sprintf("%.*s", maxLabelRunes, clean(line, false)), number)
	}), "<br/>") + `"`
}

func (d *diagram) full() bool {
	d.clipped = d.clipped || len(d.edges) >= maxEdges || d.text.Len() >= maxDiagramBytes
	return d.clipped
}

// node returns the id of the node with these lines, or nothing if the diagram is full.
func (d *diagram) node(lines ...string) string {
	text := label(lines...)
	if d.nodes[text] == "" && !d.full() {
		d.nodes[text] = fmt.Sprintf("n%d", len(d.nodes))
		fmt.Fprintf(&d.text, "  %s[%s]\n", d.nodes[text], text)
	}
	return d.nodes[text]
}

func (d *diagram) edge(from, arrow, to string) {
	if line := fmt.Sprintf("  %s %s %s\n", from, arrow, to); from != "" && to != "" && from != to && !d.edges[line] && !d.full() {
		d.edges[line] = true
		d.text.WriteString(line)
	}
}

func (d *diagram) String() string {
	if d.clipped {
		return d.text.String() + "  more[" + label("more than a diagram can hold, see the JSON") + "]\n"
	}
	return d.text.String()
}

func (d *diagram) stageNode(title string, targets []record.Target) string {
	if len(targets) == 0 {
		return d.node(title, "everything else")
	}
	const most = 8
	lines := append([]string{title}, list.Map(targets[:min(len(targets), most)], targetInShort)...)
	if len(targets) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(targets)-most))
	}
	return d.node(lines...)
}

func explainDiagram(e record.Explanation) string {
	d := newDiagram()
	var stages []string
	switch {
	case len(e.Blockers) == 0:
		d.node("Nothing is blocked")
	case e.Obstacle != "":
		d.node("Staging cannot help", e.Obstacle)
	default:
		for i, s := range stagesOf(e.Preview) {
			stages = append(stages, d.stageNode(stageTitle(i, e.Preview), s.Targets))
			if i > 0 {
				d.edge(stages[i-1], "==>", stages[i])
			}
		}
	}
	for _, b := range e.Blockers {
		blocked := d.node("blocked", blockerName(b))
		for _, w := range waitsOf(b) {
			at := d.node(w.name, fmt.Sprint(w.Place))
			if w.Stage > 0 && w.Stage <= len(stages) {
				d.edge(stages[w.Stage-1], "-.->", at)
			}
			for i := len(w.Path) - 1; i >= 0; i-- {
				next := d.node(w.Path[i].Name, w.Path[i].String())
				d.edge(at, "-->", next)
				at = next
			}
			d.edge(at, "-->", blocked)
			d.edge(blocked, "-.-", d.node(w.why(), "Lasting fix at "+w.Advice.Edit.String(), w.fix()))
		}
	}
	return d.String()
}
