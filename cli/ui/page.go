package ui

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// page is what is to be printed, in order. Rendering returns one, and only the Console prints it.
type page []span

// span is a piece of text for one stream.
type span struct {
	text     string
	style    string // makes it a line of its own in that style
	coloured bool   // it is the engine's, and keeps its colours
	stderr   bool
	wraps    bool // its lines are broken between words, to fit a terminal
}

const (
	bold   = "\x1b[1m"
	red    = "\x1b[1;31m"
	green  = "\x1b[1;32m"
	yellow = "\x1b[1;33m"
	reset  = "\x1b[0m"
)

func plain(text string) span         { return span{text: text} }
func styled(style, text string) span { return span{text: text, style: style} }
func fromEngine(text string) span    { return span{text: text, coloured: true} }

func (s span) onStderr(stderr bool) span {
	s.stderr = stderr
	return s
}

func (s span) wrapped() span {
	s.wraps = true
	return s
}

// wrapped breaks lines to a width, unless that is 0. Each keeps its indent.
func wrapped(text string, width int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		if width > len(indent) && len(line) > width {
			lines[i] = indent + strings.ReplaceAll(wordwrap.WrapString(words, uint(width-len(indent))), "\n", "\n"+indent)
		}
	}
	return strings.Join(lines, "\n")
}

// printable returns the span's text, safe for a terminal of that width.
func (s span) printable(colour bool, width int) string {
	text := clean(s.text, colour && s.coloured)
	if s.wraps {
		text = wrapped(text, width)
	}
	switch {
	case s.style == "":
		return text
	case colour:
		return reset + s.style + text + reset + "\n"
	}
	return text + "\n"
}

// WriteText writes text that has been made safe for a terminal.
func WriteText(w io.Writer, text string) error {
	_, err := io.WriteString(w, clean(text, false))
	return err
}

var (
	// controls matches a style code, a CRLF, or a character that controls a terminal or the direction of text.
	controls = regexp.MustCompile(`\x1b\[[0-9;]*m|\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f]|` +
		`[\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	// These codes can colour text but cannot hide it.
	harmlessStyle = regexp.MustCompile(`^\x1b\[(0|1|4|3[1-79]|9[0-7])(;(0|1|4|3[1-79]|9[0-7]))*m$`)
)

// clean spells out control characters, since configuration text and keys can hold any.
func clean(text string, keepColours bool) string {
	return controls.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\ufffd"), func(found string) string {
		switch runes := []rune(found); {
		case found == "\r\n":
			return "\n"
		case len(runes) == 1:
			return fmt.Sprintf(`\u%04x`, runes[0])
		case keepColours && harmlessStyle.MatchString(found):
			return found
		}
		return ""
	})
}

// maxListed is how many entries of a list a person is shown.
const maxListed = 25

// Where the rest of a list is.
const (
	inReport = "which -report lists"
	inJSON   = "which -json lists"
)

// listed prints the first entries of a list, each on a line after indent.
func listed[T any](indent string, entries []T, show func(T) string, rest string) string {
	var text strings.Builder
	for _, entry := range entries[:min(len(entries), maxListed)] {
		text.WriteString(indent + show(entry) + "\n")
	}
	if len(entries) > maxListed {
		fmt.Fprintf(&text, "%sand %d more, %s\n", indent, len(entries)-maxListed, rest)
	}
	return text.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// fewestGrouped is how many instances of a block make one entry of a list.
const fewestGrouped = 4

var instanceKey = regexp.MustCompile(`\[(\d+|\*|"([^"\\]|\\.)*")\]`)

func withoutKeys(name string) string { return instanceKey.ReplaceAllString(name, "") }
func withAnyKeys(name string) string { return instanceKey.ReplaceAllString(name, "[*]") }

// groupedBy joins the entries with the same key, where there are at least so many. It keeps their order.
func groupedBy[T any, K comparable](entries []T, fewest int, key func(T) K) (groups [][]T) {
	keys, members, listed := list.Map(entries, key), map[K][]T{}, map[K]bool{}
	for i, k := range keys {
		members[k] = append(members[k], entries[i])
	}
	for i, k := range keys {
		if len(members[k]) < fewest {
			groups = append(groups, entries[i:i+1])
		} else if !listed[k] {
			groups, listed[k] = append(groups, members[k]), true
		}
	}
	return groups
}

// blockOf is the same for all instances of a block.
func blockOf(a addr.Addr) string { return a.Module.Path() + " " + a.Name + " " }

// ofGroup turns a text about one instance into one about so many of its block.
func ofGroup(text string, instance addr.Addr, count int) string {
	if count == 1 {
		return text
	}
	return strings.Replace(text, instance.String(), fmt.Sprintf("%s (%d instances)", withAnyKeys(instance.String()), count), 1)
}

// ifAny puts a count into format, and returns nothing for none.
func ifAny(format string, count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(format, count)
}
