package ui

import (
	"fmt"
	"strings"
	"unicode"
)

// escaped makes text that a user wrote inert in Markdown, tables and HTML.
func escaped(text string) string {
	var safe strings.Builder
	inWord := false
	for _, r := range clean(text, false) {
		wordy := unicode.IsLetter(r) || unicode.IsDigit(r)
		switch {
		// An underscore that follows a letter cannot open emphasis.
		case wordy || r == '_' && inWord || strings.ContainsRune(" .,;-/='\"()", r):
			safe.WriteRune(r)
		case r == '\n':
			safe.WriteString("<br>")
		default:
			fmt.Fprintf(&safe, "&#%d;", r)
		}
		inWord = wordy
	}
	return safe.String()
}

func code(text string) string { return "<code>" + escaped(text) + "</code>" }

// within joins as many lines as fit the budget, and counts the others.
func within(budget int, lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		if text.Len()+len(line) > budget {
			fmt.Fprintf(&text, "\n… and %d more.\n", len(lines)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// titled returns lines under a heading, or nothing if there are none.
func titled(title string, budget int, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "### " + title + "\n\n" + within(budget, lines) + "\n"
}

// folded returns Markdown that stays hidden until its title is clicked.
func folded(title, body string) string {
	return fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n</details>\n\n", title, body)
}

// fenceFor returns a fence that nothing in a text can close.
func fenceFor(text string) string {
	longest, run := 3, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// fenced returns a block of code. text has been through clean, since a carriage return would start a line.
func fenced(language, text string) string {
	fence := fenceFor(text)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}

// clipped returns at most so many bytes of a text, and marks where it was cut.
func clipped(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
