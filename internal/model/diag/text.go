package diag

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const frameTop, frameSide, frameBottom = "╷", "│", "╵"

var (
	colouredHeading = regexp.MustCompile(`^(\x1b\[[0-9;]*m)*\x1b\[3[13]m(\x1b\[[0-9;]*m)*(Error|Warning): `)
	colourCode      = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	heading         = regexp.MustCompile(`^(Error|Warning): (.*)`)
	placeLine       = regexp.MustCompile(`^  on (.+?) line (\d+)(?:, in (.+))?:$`)
	withLine        = regexp.MustCompile(`^  with (.+),$`)
	// Terraform 0.11 lists its errors as bullets under one heading.
	legacyHeading = regexp.MustCompile(`\d+ errors?(\(s\))? occurred:$`)
	legacyBullet  = regexp.MustCompile(`^\s*\* (?:([\w.\[\]-]+): )?(.*)`)
)

// Plain returns text without colour codes.
func Plain(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colourCode.ReplaceAllString(text, "")
}

// Starts reports whether a line of human-readable output opens a diagnostic.
func Starts(line string) bool {
	line = Bare(line)
	return line == frameTop || heading.MatchString(line)
}

// Only says which diagnostics Split takes out of a text. The zero value takes all.
type Only struct {
	Framed   bool
	Warnings bool
}

// ParseText splits human-readable output into all of its diagnostics and the rest.
func ParseText(text string) (found []Diagnostic, rest string) {
	return Split(text, Only{}, nil)
}

// Split splits human-readable output into diagnostics and the rest.
//
// A detail can hold a line that reads like a heading. So Split goes by the
// surest mark that the text has: frames, else the colour of headings, else
// words alone. A diagnostic without a frame runs until the next one, or until a
// line for which ends returns true.
func Split(text string, only Only, ends func(plain string) bool) (found []Diagnostic, rest string) {
	opens, sure := opener(text, only)
	var other strings.Builder
	var open []string
	flush := func() {
		if len(open) == 0 {
			return
		}
		parsed := parseOne(open)
		if only.Warnings && !parsed[0].Warning {
			other.WriteString(strings.Join(open, ""))
			parsed = nil
		}
		for i := range parsed {
			parsed[i].Unsure = !sure && len(found) > 0
		}
		found, open = append(found, parsed...), nil
	}
	for line := range strings.Lines(text) {
		plain := Bare(line)
		framed := len(open) > 0 && Bare(open[0]) == frameTop
		switch {
		case framed && plain == frameBottom:
			open = append(open, line)
			flush()
		case framed && strings.HasPrefix(plain, frameSide):
			open = append(open, line)
		case opens(line):
			flush()
			open = []string{line}
		case open != nil && !framed && (ends == nil || !ends(plain)):
			open = append(open, line)
		default:
			flush()
			other.WriteString(line)
		}
	}
	flush()
	return found, other.String()
}

// opener returns a test for the first line of a diagnostic, and whether a detail cannot pass it.
func opener(text string, only Only) (opens func(line string) bool, sure bool) {
	opensFrame := func(line string) bool { return Bare(line) == frameTop }
	lines := slices.Collect(strings.Lines(text))
	switch {
	case only.Framed || slices.ContainsFunc(lines, opensFrame):
		return opensFrame, true
	case slices.ContainsFunc(lines, colouredHeading.MatchString):
		return colouredHeading.MatchString, true
	}
	return Starts, false
}

// Bare returns a line without its colour codes and its line end.
func Bare(line string) string { return strings.TrimRight(Plain(line), "\r\n") }

// Blank reports whether text is only space and colour.
func Blank(text string) bool { return strings.TrimSpace(Plain(text)) == "" }

// Unframed returns a diagnostic's text as the engine prints it without colour.
func Unframed(raw string) string {
	raw = Plain(raw)
	if !strings.HasPrefix(raw, frameTop) {
		return raw
	}
	var text strings.Builder
	for line := range strings.Lines(raw) {
		if inner, framed := strings.CutPrefix(line, frameSide); framed {
			text.WriteString(strings.TrimPrefix(inner, " "))
		}
	}
	return text.String()
}

func parseOne(lines []string) []Diagnostic {
	d := Diagnostic{Raw: strings.Join(lines, "")}
	var body []string
	inSnippet, headed := true, false
	for _, line := range lines {
		line = strings.TrimRight(Plain(line), " \r\n")
		if inner, framed := strings.CutPrefix(line, frameSide); framed {
			line = strings.TrimPrefix(inner, " ")
		}
		if line == "" || line == frameTop || line == frameBottom {
			continue
		}
		if match := heading.FindStringSubmatch(line); match != nil && !headed {
			d.Warning, d.Summary, headed = match[1] == "Warning", match[2], true
		} else if match := withLine.FindStringSubmatch(line); match != nil && d.File == "" && d.Address == "" {
			d.Address = match[1]
		} else if match := placeLine.FindStringSubmatch(line); match != nil && d.File == "" {
			d.File, d.Context, inSnippet = match[1], dotted(match[3]), true
			d.Line, _ = strconv.Atoi(match[2])
		} else if d.File == "" || !inSnippet || !inSource(line) {
			body, inSnippet = append(body, line), false
		}
	}
	d.Detail = oneLine(strings.Join(body, " "))
	if legacyHeading.MatchString(d.Summary) {
		return splitBullets(d, body)
	}
	return []Diagnostic{d}
}

// inSource reports whether line is quoted configuration or one of its values.
func inSource(line string) bool { return line[0] == ' ' || line[0] >= '0' && line[0] <= '9' }

func splitBullets(whole Diagnostic, body []string) []Diagnostic {
	var found []Diagnostic
	for _, line := range body {
		if match := legacyBullet.FindStringSubmatch(line); match != nil && !legacyHeading.MatchString(line) {
			found = append(found, Diagnostic{
				Summary: whole.Summary, Address: match[1], Detail: oneLine(match[2]),
				Raw: "Error: " + strings.TrimLeft(line, " \t*") + "\n",
			})
		} else if last := len(found) - 1; last >= 0 && match == nil {
			found[last].Raw += line + "\n"
		}
	}
	if len(found) == 0 {
		return []Diagnostic{whole}
	}
	return found
}
