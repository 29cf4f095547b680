package printed

import (
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
)

// Rendering is an engine's text of a plan, in its parts.
type Rendering struct {
	Drift    string // what has changed outside the engine
	Legend   string // the symbols, and the line that announces the changes
	Sections []Section
	Tally    string // the "Plan:" line
}

// Section is the engine's rendering of one instance, or of the outputs. Other text has no heading.
type Section struct {
	Heading string
	Addr    addr.Addr
	Text    string
}

// OutputsHeading is that of the section for the outputs.
const OutputsHeading = "Changes to Outputs:"

const (
	willPerform   = "will perform the following actions:"
	plannedInPart = "planned the following actions, but then encountered a problem:"
)

var (
	legendStart = regexp.MustCompile(`^((Terraform|OpenTofu) used the selected providers|An execution plan has been generated)`)
	legendEnd   = regexp.MustCompile(`^(Terraform|OpenTofu) (` + willPerform + `|` + plannedInPart + `)$`)
)

// Split parts a rendering and loses none of it, so a line that an id has forged can only move text to another part.
func Split(text string) (r Rendering) {
	lines := slices.Collect(strings.Lines(text))
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(diag.Bare(line), "Plan: ") {
			r.Tally, lines = line, slices.Delete(lines, i, i+1)
			break
		}
	}
	bare := list.Map(lines, diag.Bare)
	if end := slices.IndexFunc(bare, legendEnd.MatchString); end >= 0 {
		start := slices.IndexFunc(bare[:end], legendStart.MatchString)
		if start < 0 {
			start = end
		}
		r.Drift = strings.Join(lines[:start], "")
		// Tools look for the words of a plan that worked.
		r.Legend = strings.Replace(strings.Join(lines[start:end+1], ""), plannedInPart, willPerform, 1)
		lines = lines[end+1:]
	}
	r.Sections = sectionsOf(lines)
	return r
}

var driftNote = regexp.MustCompile(`^(Note: Objects have changed|(Terraform|OpenTofu) detected the|This is a refresh-only)`)

// WithoutDriftNote returns the text of a refresh-only plan with only its diffs.
// Atlantis takes the note for drift although there may be only moves, and tfcmt fails on it.
func WithoutDriftNote(text string) string {
	var kept strings.Builder
	inNote := false
	for line := range strings.Lines(text) {
		if inNote = inNote && !diag.Blank(line) || driftNote.MatchString(diag.Bare(line)); !inNote {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func sectionsOf(lines []string) (found []Section) {
	var open Section
	start := 0
	closeAt := func(end int) {
		for end > start && diag.Blank(lines[end-1]) {
			end--
		}
		if end > start {
			open.Text = strings.TrimRight(strings.Join(lines[start:end], ""), "\n") + "\n"
			found = append(found, open)
		}
	}
	for i, line := range lines {
		heading := diag.Bare(line)
		if a, ok := headingAddress(heading); ok || heading == OutputsHeading {
			closeAt(i)
			open, start = Section{Heading: heading, Addr: a}, i
		}
	}
	closeAt(len(lines))
	return found
}

// headingAddress returns the instance whose change a line heads. What is forgotten has one space less.
func headingAddress(line string) (addr.Addr, bool) {
	if !strings.HasPrefix(line, "  # ") && !strings.HasPrefix(line, " # ") {
		return addr.Addr{}, false
	}
	_, subject, _ := strings.Cut(line, "# ")
	a, _, ok := addr.Cut(subject)
	return a, ok
}
