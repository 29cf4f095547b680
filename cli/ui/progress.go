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

// progress is the bar of one apply or, with no steps, a spinner. Its methods need the Console's lock.
type progress struct {
	bar         *progressbar.ProgressBar
	label       func() string
	width       int
	done, total int
	running     []addr.Addr
	started     time.Time
	estimate    record.Estimate
	since       map[addr.Addr]time.Time // when each running change started
	finished    map[addr.Addr]bool
	drawn       bool
}

const redrawInterval = 100 * time.Millisecond

func newProgress(out io.Writer, label func() string, width, total int) *progress {
	// One step more than there are, since a bar that is full can no longer be drawn or erased.
	length := total*100 + 1
	if total == 0 {
		length = -1 // a spinner
	}
	return &progress{
		label: label, width: width, total: total, started: time.Now(),
		since: map[addr.Addr]time.Time{}, finished: map[addr.Addr]bool{},
		// With no interval of its own, a spinner is drawn only under the Console's lock.
		bar: progressbar.NewOptions(length,
			progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(min(20, width/4)), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetSpinnerChangeInterval(0)),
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
	p.bar.Describe(p.description(time.Since(p.started).Truncate(time.Second)))
	_ = p.bar.Set(p.done * 100) // a closed stream is noticed by the next line printed
	p.drawn = true
}

// description fits the terminal, since a line that wraps cannot be erased.
func (p *progress) description(elapsed time.Duration) string {
	const spinnerColumns, barColumns, runningColumns = 5, 36, 8
	if p.total == 0 {
		text := p.label()
		return text[:min(len(text), max(p.width-spinnerColumns, 0))]
	}
	text := strings.TrimSpace(fmt.Sprintf("%s %d/%d %s", p.label(), p.done, p.total, elapsed))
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
	return text
}

func (p *progress) erase() {
	if p != nil && p.drawn {
		_ = p.bar.Clear() // as in draw
		p.drawn = false
	}
}
