package diag

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	heading    = regexp.MustCompile(`^(Error|Warning): (.*)`)
	placeLine  = regexp.MustCompile(`^  on (.+?) line (\d+)(?:, in (.+))?:$`)
	withLine   = regexp.MustCompile(`^  with (.+),$`)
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
	line = strings.TrimRight(Plain(line), "\r\n")
	return line == "╷" || heading.MatchString(line)
}

// ParseText splits human-readable output into its diagnostics and the rest.
// A diagnostic without a frame runs until the next one, or until a line for
// which ends returns true.
func ParseText(text string, ends func(plain string) bool) (found []Diagnostic, rest string) {
	var other strings.Builder
	var open []string
	framed := false
	flush := func() {
		if len(open) > 0 {
			found = append(found, parseOne(open)...)
		}
		open, framed = nil, false
	}
	for line := range strings.Lines(text) {
		plain := strings.TrimRight(Plain(line), "\r\n")
		switch {
		case framed:
			if open = append(open, line); plain == "╵" {
				flush()
			}
		case Starts(plain):
			flush()
			open, framed = []string{line}, plain == "╷"
		case open != nil && (ends == nil || !ends(plain)):
			open = append(open, line)
		default:
			flush()
			other.WriteString(line)
		}
	}
	flush()
	return found, other.String()
}

func parseOne(lines []string) []Diagnostic {
	d := Diagnostic{Raw: strings.Join(lines, "")}
	var body []string
	inSnippet, headed := true, false
	for _, line := range lines {
		line = strings.TrimRight(Plain(line), " \r\n")
		if inner, framed := strings.CutPrefix(line, "│"); framed {
			line = strings.TrimPrefix(inner, " ")
		}
		if line == "" || line == "╷" || line == "╵" {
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
