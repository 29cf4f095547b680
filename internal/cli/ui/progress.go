package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/printed"
	"tfstage/internal/model/record"
)

// progress is the bar of one apply or, with no steps, a line that says what is happening. Its methods need the Console's lock.
type progress struct {
	bar         *progressbar.ProgressBar
	out         io.Writer
	label       string
	width       int
	done, total int
	running     []addr.Addr
	started     time.Time
	estimate    record.Estimate
	since       map[addr.Addr]time.Time // when each running change started
	finished    map[addr.Addr]bool
	drawn       bool
	stop        chan struct{}
}

const (
	redrawInterval = 100 * time.Millisecond
	eraseLine      = "\r\x1b[K"
)

func newProgress(out io.Writer, label string, width, total int) *progress {
	return &progress{
		out: out, label: label, width: width, total: total, started: time.Now(), stop: make(chan struct{}),
		since: map[addr.Addr]time.Time{}, finished: map[addr.Addr]bool{},
		// One step more than there are, since a bar that is full can no longer be drawn or erased.
		bar: progressbar.NewOptions(total*100+1,
			progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(min(20, width/4)), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd()),
	}
}

func (p *progress) note(line printed.Line) {
	if !line.Addr.Managed() {
		return
	}
	switch line.Step {
	case printed.Started:
		p.running = append(p.running, line.Addr)
		p.since[line.Addr], p.finished[line.Addr] = time.Now(), false
	case printed.Finished:
		p.done, p.finished[line.Addr] = min(p.done+1, p.total), true
		p.running = slices.DeleteFunc(p.running, func(a addr.Addr) bool { return a == line.Addr })
	}
}

func (p *progress) left() time.Duration {
	running := map[addr.Addr]time.Duration{}
	for _, a := range p.running {
		running[a] = time.Since(p.since[a])
	}
	return p.estimate.Left(running, p.finished)
}

func (p *progress) draw() {
	elapsed := time.Since(p.started).Truncate(time.Second)
	if p.total == 0 {
		text := fmt.Sprintf("%s... %s", p.label, elapsed)
		_, _ = io.WriteString(p.out, eraseLine+text[:min(len(text), p.width-1)]) // as for the bar below
		p.drawn = true
		return
	}
	text := strings.TrimSpace(fmt.Sprintf("%s %d/%d %s", p.label, p.done, p.total, elapsed))
	// A line that wraps cannot be erased.
	const barColumns, runningColumns = 36, 8
	left := p.left()
	if timed := text + ", " + about(left.Seconds()) + " left"; left >= time.Second && len(timed)+barColumns+runningColumns <= p.width {
		text = timed
	}
	if len(p.running) > 1 {
		text += fmt.Sprintf(" %d running:", len(p.running))
	}
	if len(p.running) > 0 {
		// The end of an address says the most.
		name, room := []rune(p.running[0].String()), max(p.width-len(text)-barColumns, 0)
		if len(string(name)) > len(name) {
			room /= 2 // other scripts can take two columns a character
		}
		text += " " + string(name[max(len(name)-room, 0):])
	}
	p.bar.Describe(text)
	_ = p.bar.Set(p.done * 100) // a closed stream is noticed by the next line printed
	p.drawn = true
}

func (p *progress) erase() {
	if p != nil && p.drawn {
		if p.total == 0 {
			_, _ = io.WriteString(p.out, eraseLine)
		} else {
			_ = p.bar.Clear()
		}
		p.drawn = false
	}
}
