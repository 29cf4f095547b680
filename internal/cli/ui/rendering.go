package ui

import (
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// section is the engine's rendering of one instance, or of the outputs.
type section struct {
	heading string
	addr    addr.Addr
	text    string
}

const outputsHeading = "Changes to Outputs:"

// sections splits a rendering at its headings. The introduction and the tally are left out.
func sections(rendering string) []section {
	var found []section
	for line := range strings.Lines(withoutTally(rendering)) {
		bare := strings.TrimRight(diag.Plain(line), "\r\n")
		if a, ok := headingAddress(bare); ok || bare == outputsHeading {
			found = append(found, section{heading: bare, addr: a})
		}
		if len(found) > 0 && !strings.Contains(bare, "but then encountered a problem") {
			found[len(found)-1].text += line
		}
	}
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

// sectionsNotIn returns the sections of a full plan that a stage's plan does not show again.
// An id can forge a heading, so one that stands twice hides nothing.
func sectionsNotIn(full, stage string) []section {
	all, again := sections(full), map[string]string{}
	times := map[string]int{}
	for _, s := range all {
		times[s.heading]++
	}
	for _, s := range sections(stage) {
		again[s.heading] = s.text
	}
	return slices.DeleteFunc(all, func(s section) bool {
		text, repeated := again[s.heading]
		sameOutputs := strings.TrimSpace(diag.Plain(text)) == strings.TrimSpace(diag.Plain(s.text))
		return repeated && times[s.heading] == 1 && (s.heading != outputsHeading || sameOutputs)
	})
}

// withoutTally takes out the engine's "Plan:" line, which tools would take for the whole run's.
func withoutTally(rendering string) string {
	lines := slices.Collect(strings.Lines(rendering))
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(diag.Plain(line), "Plan: ") {
			return strings.TrimRight(strings.Join(slices.Delete(lines, i, i+1), ""), "\n") + "\n"
		}
	}
	return rendering
}
