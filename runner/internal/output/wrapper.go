package output

import (
	"regexp"

	"tfstage/internal/model/diag"
)

// failureMark is how the wrapper scripts for GitHub Actions end a call that failed. The job's page shows it as an error.
var failureMark = regexp.MustCompile(`^::error::\w+ exited with code \d+\.\r?\n$`)

// withoutFailureMark keeps that line from a reader, since a plan or an apply can fail in a run that succeeds.
type withoutFailureMark struct {
	next Reader
	held string // it is the wrapper's only if nothing follows
}

func (w *withoutFailureMark) line(text string) {
	w.release()
	// The engine's last colour code has no line end after it.
	if failureMark.MatchString(diag.Plain(text)) {
		w.held = text
	} else {
		w.next.Line(text)
	}
}

func (w *withoutFailureMark) release() {
	if w.held != "" {
		w.next.Line(w.held)
		w.held = ""
	}
}
