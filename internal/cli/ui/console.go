// Package ui turns a run's events and result into what people and programs
// read: terminal text, progress, questions, JSON, Markdown and diagrams.
package ui

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// Console is the process's streams. Everything that it prints is made safe for a terminal.
type Console struct {
	In       *os.File
	Out, Err io.Writer
	Colour   bool

	mu     sync.Mutex
	bar    *progress // drawn below the other output while it is set
	broken error
}

// Interactive reports whether answers come from a terminal.
func (c *Console) Interactive() bool { return term.IsTerminal(int(c.In.Fd())) }

// DrawsProgress reports whether an apply gets a progress bar.
func (c *Console) DrawsProgress() bool { return c.width() > 0 }

// width returns the columns of the terminal that Out is, or 0 if it cannot draw a bar.
func (c *Console) width() int {
	file, ok := c.Out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// failure returns the error that first kept something from being printed on Out.
func (c *Console) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken
}

func (c *Console) write(toErr bool, text string) {
	if text == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bar.erase()
	if toErr {
		_, _ = io.WriteString(c.Err, text) // there is nowhere left to report this
	} else if _, err := io.WriteString(c.Out, text); err != nil && c.broken == nil {
		c.broken = err
	}
}

// WriteText writes text that has been made safe for a terminal.
func WriteText(w io.Writer, text string) error {
	_, err := io.WriteString(w, clean(text, false))
	return err
}

func (c *Console) printf(format string, args ...any) {
	c.write(false, clean(fmt.Sprintf(format, args...), false))
}

// Errorf prints on the error stream.
func (c *Console) Errorf(format string, args ...any) {
	c.write(true, clean(fmt.Sprintf(format, args...), false))
}

// engine prints what the engine wrote, with its colours.
func (c *Console) engine(toErr bool, text string) { c.write(toErr, clean(text, c.Colour)) }

const (
	bold   = "\x1b[1m"
	red    = "\x1b[1;31m"
	green  = "\x1b[1;32m"
	yellow = "\x1b[1;33m"
	reset  = "\x1b[0m"
)

func (c *Console) styled(toErr bool, style, text string) {
	text = clean(text, false)
	if c.Colour {
		text = reset + style + text + reset
	}
	c.write(toErr, text+"\n")
}

var (
	styleCode = regexp.MustCompile(`^\x1b\[[0-9;]*m`)
	// These codes can colour text but cannot hide it.
	harmlessStyle = regexp.MustCompile(`^\x1b\[(0|1|4|3[1-79]|9[0-7])(;(0|1|4|3[1-79]|9[0-7]))*m$`)
)

// clean spells out control characters, since configuration text and keys can hold any.
func clean(text string, keepColours bool) string {
	var safe strings.Builder
	for {
		i := strings.IndexFunc(text, func(r rune) bool {
			return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
		})
		if i < 0 {
			return safe.String() + strings.ToValidUTF8(text, "\ufffd")
		}
		safe.WriteString(strings.ToValidUTF8(text[:i], "\ufffd"))
		text = text[i:]
		skipped := styleCode.FindString(text)
		if skipped == "" {
			control := []rune(text[:min(len(text), 4)])[0]
			skipped = string(control)
			if !strings.HasPrefix(text, "\r\n") {
				fmt.Fprintf(&safe, `\u%04x`, control)
			}
		} else if keepColours && harmlessStyle.MatchString(skipped) {
			safe.WriteString(skipped)
		}
		text = text[len(skipped):]
	}
}

// maxListed is how many entries of a list a person is shown.
const maxListed = 25

// listed prints the first entries of a list, each on a line after indent.
func listed[T any](indent string, entries []T, show func(T) string) string {
	var text strings.Builder
	for _, entry := range entries[:min(len(entries), maxListed)] {
		text.WriteString(indent + show(entry) + "\n")
	}
	if len(entries) > maxListed {
		fmt.Fprintf(&text, "%sand %d more\n", indent, len(entries)-maxListed)
	}
	return text.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
