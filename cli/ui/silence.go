package ui

import (
	"encoding/json"
	"os"
	"time"

	"golang.org/x/term"

	"tfstage/internal/model/bug"
)

const longestSilence = 10 * time.Second

// BreakSilences says what the run is doing whenever nothing has been printed or drawn for a while, until stop is
// called. It uses Err, since programs read Out. For those that read both, asEvents makes each line an event.
func (c *Console) BreakSilences(asEvents bool) (stop func()) {
	c.activity.since, c.lastPrinted = time.Now(), time.Now()
	stopped := make(chan struct{})
	bug.Go(func() {
		for wait := longestSilence; ; wait = c.breakSilence(asEvents) {
			select {
			case <-time.After(wait):
			case <-stopped:
				return
			}
		}
	})
	return func() { close(stopped) }
}

// breakSilence prints a line if one is due, and returns when to look again.
func (c *Console) breakSilence(asEvent bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if left := longestSilence - time.Since(c.lastPrinted); left > 0 {
		return left
	}
	if c.yielded > 0 || c.progress != nil {
		return time.Second
	}
	if grace := c.activity.grace(); grace > 0 {
		return grace
	}
	line := "tfstage: " + c.activity.String()
	if asEvent {
		event, _ := json.Marshal(headed("tfstage_working", line).Stamped(time.Now())) // it holds only strings
		line = string(event)
	}
	c.write(line+"\n", true)
	return longestSilence
}

// Yield leaves the streams to a question or to another writer, until resume is called.
func (c *Console) Yield() (resume func()) {
	c.stopProgress()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.yielded++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.yielded, c.lastPrinted = c.yielded-1, time.Now()
	}
}

// BeginCommand is Begin for a command of the user's.
// A terminal is left to the command, which may draw on it or ask for a password.
func (c *Console) BeginCommand(what string) (end func()) {
	if file, ok := c.Err.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return c.Yield()
	}
	return c.Begin(what)
}
