package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tfstage/stage"
)

// activity is what a run is doing, as the spinner and the log both tell it.
// It has a lock of its own, so that no call waits for a reader that has stopped.
type activity struct {
	mu       sync.Mutex
	phase    string
	since    time.Time
	running  []*string // pointers tell two calls of one name apart
	applying bool
	ticking  bool // the engine has printed in an apply, where it reports on its work every ten seconds
}

// Begin notes that something runs until end is called. Any goroutine may call it.
func (c *Console) Begin(what string) (end func()) {
	a := &c.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running = append(a.running, &what)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.running = slices.DeleteFunc(a.running, func(other *string) bool { return other == &what })
	}
}

// follow takes the phase from the loop's events.
func (a *activity) follow(event stage.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch e := event.(type) {
	case stage.Output:
		a.ticking = a.applying
	case stage.Working:
		a.phase = workingText(e) // the clock runs on
	case stage.Proposed, stage.Applied:
		a.phase, a.since = "", time.Now()
		a.applying, a.ticking = false, false
	case stage.Applying:
		a.phase, a.since = "Applying", time.Now()
		a.applying = true
		if e.Number > 1 || e.Early {
			a.phase += fmt.Sprint(" stage ", e.Number)
		}
	}
}

func workingText(w stage.Working) string {
	switch {
	case w.Blocked:
		return fmt.Sprintf("Blocked: working out stage %d", w.Stage)
	case w.Stage > 1:
		return fmt.Sprintf("Planning stage %d", w.Stage)
	}
	return "Planning"
}

func (a *activity) String() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	text := fmt.Sprintf("%s... %s", cmp.Or(a.phase, "Working"), time.Since(a.since).Truncate(time.Second))
	var names []string
	for _, what := range a.running {
		if !slices.Contains(names, *what) {
			names = append(names, *what)
		}
	}
	if len(names) > 0 {
		text += " (" + strings.Join(names, ", ") + ")"
	}
	return text
}

// grace returns how much longer a silence may be, so that the engine's own "Still creating" comes first.
// It is given once for each line of the engine's.
func (a *activity) grace() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.ticking {
		return 0
	}
	a.ticking = false
	return 500 * time.Millisecond
}
