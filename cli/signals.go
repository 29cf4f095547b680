package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"tfstage/cli/ui"
	"tfstage/internal/model/bug"
	"tfstage/runner"
)

// forceWindow is how close together two further interrupts must come to abort
// the engine. Terragrunt and CI runners repeat an interrupt once, many seconds later.
const forceWindow = 2 * time.Second

// watchSignals returns a context that the first interrupt ends, and a channel
// that is closed when a person insists.
func watchSignals(console *ui.Console) (context.Context, <-chan struct{}) {
	ctx, cancel := context.WithCancelCause(context.Background())
	force, signals := make(chan struct{}), make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed stdout then fails the write instead of ending the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	bug.Go(func() {
		var lastRepeat time.Time
		for received := range signals {
			if ctx.Err() != nil && time.Since(lastRepeat) < forceWindow {
				close(force)
				signal.Stop(signals) // one more ends tfstage itself
				console.Tell("\ntfstage: aborting. What was being created may be missing from the state.\n")
				return
			}
			if ctx.Err() != nil {
				lastRepeat = time.Now()
			}
			cancel(runner.Interrupted{Signal: received})
			bug.Go(func() {
				console.Tell("\ntfstage: interrupted; waiting for the work to stop and the state to be saved.\n" +
					"To abort it instead, at the risk of losing state, press Ctrl-C twice more within 2 seconds.\n")
			})
		}
	})
	return ctx, force
}
