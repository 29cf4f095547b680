package printed

import (
	"slices"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// Section is the engine's rendering of one instance, or of the outputs.
type Section struct {
	Heading string
	Addr    addr.Addr
	Text    string
}

// OutputsHeading is that of the section for the outputs.
const OutputsHeading = "Changes to Outputs:"

// Sections splits a rendering at its headings. The introduction and the tally are left out.
func Sections(rendering string) []Section {
	var found []Section
	var texts [][]byte
	for line := range strings.Lines(WithoutTally(rendering)) {
		bare := strings.TrimRight(diag.Plain(line), "\r\n")
		if a, ok := headingAddress(bare); ok || bare == OutputsHeading {
			found, texts = append(found, Section{Heading: bare, Addr: a}), append(texts, nil)
		}
		if len(found) > 0 && !strings.Contains(bare, "but then encountered a problem") {
			texts[len(found)-1] = append(texts[len(found)-1], line...)
		}
	}
	for i, text := range texts {
		found[i].Text = string(text)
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

// WithoutTally takes out the engine's "Plan:" line, which tools would take for the whole run's.
func WithoutTally(rendering string) string {
	lines := slices.Collect(strings.Lines(rendering))
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(diag.Plain(line), "Plan: ") {
			return strings.TrimRight(strings.Join(slices.Delete(lines, i, i+1), ""), "\n") + "\n"
		}
	}
	return rendering
}
