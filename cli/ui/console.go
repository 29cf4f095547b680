// Package ui turns a run's events and result into what people and programs
// read: terminal text, progress, questions, JSON, Markdown and diagrams.
package ui

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"tfstage/internal/model/bug"
)

// Streams is the process's input and output.
type Streams struct {
	In       *os.File
	Out, Err io.Writer
}

// Interactive reports whether answers come from a terminal.
func (s Streams) Interactive() bool { return term.IsTerminal(int(s.In.Fd())) }

// DrawsProgress reports whether an apply gets a progress bar.
func (s Streams) DrawsProgress() bool { return s.width() > 0 }

// width returns the columns of the terminal that Out is, or 0 if it cannot draw a bar.
func (s Streams) width() int {
	file, ok := s.Out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// Console keeps what a run prints apart from its progress line, and makes it safe for a terminal.
type Console struct {
	Streams
	Colour bool

	activity activity

	mu          sync.Mutex
	progress    *progress // drawn below the other output while it is set
	broken      error     // what first kept something from being printed on Out
	lastPrinted time.Time
	yielded     int // how many others have the streams
}

// print prints spans. A failure is kept for the next approval, which it refuses.
func (c *Console) print(spans ...span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range spans {
		width := 0
		if s.wraps {
			width = c.width()
		}
		c.write(s.printable(c.Colour, width), s.stderr)
	}
}

// write needs the lock.
func (c *Console) write(text string, stderr bool) {
	if text == "" {
		return
	}
	c.progress.erase()
	if stderr {
		_, _ = io.WriteString(c.Err, text) // there is nowhere left to report this
	} else if _, err := io.WriteString(c.Out, text); err != nil && c.broken == nil {
		c.broken = err
	}
	c.lastPrinted = time.Now()
}

// Tell prints on the error stream.
func (c *Console) Tell(text string) { c.print(plain(text).onStderr(true)) }

func (c *Console) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken
}

// startProgress draws a bar for some steps, or a spinner for none, if Out is a terminal.
func (c *Console) startProgress(label func() string, steps int) {
	if c.width() == 0 {
		return
	}
	p := newProgress(c.Out, label, c.width(), steps)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = p
	p.draw()
	bug.Go(func() {
		for shown := true; shown; {
			time.Sleep(redrawInterval)
			c.mu.Lock()
			if shown = c.progress == p; shown {
				p.draw()
			}
			c.mu.Unlock()
		}
	})
}

// onProgress runs change on the progress line, and reports whether there is one.
func (c *Console) onProgress(change func(*progress)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	shown := c.progress != nil
	if shown {
		change(c.progress)
	}
	return shown
}

// stopProgress takes the bar or the spinner away.
func (c *Console) stopProgress() {
	c.onProgress(func(p *progress) {
		p.erase()
		c.progress, c.lastPrinted = nil, time.Now()
	})
}
