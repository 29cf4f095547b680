package ui

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/printed"
	"tfstage/stage"
)

// pass moves the clock of a synctest bubble on.
func pass(seconds float64) {
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	synctest.Wait()
}

func TestALogIsNeverSilentForLong(t *testing.T) {
	still := stage.Output{Line: printed.Line{Text: "Still creating\n", Step: printed.Running}}
	for name, tc := range map[string]struct {
		run  func(*Console, *Text)
		want string
	}{
		"a fast run": {run: func(c *Console, _ *Text) {
			defer c.Begin("the full plan")()
			pass(9.9)
		}},
		"before any call": {run: func(*Console, *Text) { pass(10) }, want: "tfstage: Working... 10s\n"},
		"calls that overlap": {
			run: func(c *Console, d *Text) {
				d.Event(stage.Working{Stage: 2, Blocked: true})
				end := c.Begin("the trial plan")
				defer c.Begin("a targeted plan")()
				pass(15)
				end()
				pass(5)
			},
			want: "tfstage: Blocked: working out stage 2... 10s (the trial plan, a targeted plan)\n" +
				"tfstage: Blocked: working out stage 2... 20s (a targeted plan)\n",
		},
		"other output puts it off": {
			run: func(c *Console, _ *Text) {
				pass(7)
				c.Tell("note\n")
				pass(10)
			},
			want: "note\ntfstage: Working... 17s\n",
		},
		"the engine's own lines do": {
			run: func(c *Console, d *Text) {
				c.activity.follow(stage.Applying{})
				d.Event(still)
				pass(10.1)
				d.Event(still)
				pass(10.5)
			},
			want: "Still creating\nStill creating\ntfstage: Applying... 20s\n",
		},
		"also after a line of a provisioner or a data source": {
			run: func(c *Console, d *Text) {
				c.activity.follow(stage.Applying{})
				d.Event(stage.Output{Line: printed.Line{Text: "Executing\n"}})
				pass(10.1)
				d.Event(still)
			},
			want: "Executing\nStill creating\n",
		},
		"hidden lines do not": {
			run: func(_ *Console, d *Text) {
				d.Quiet = true
				pass(5)
				d.Event(stage.Output{Line: printed.Line{Text: "Refreshing\n"}})
				pass(5)
			},
			want: "tfstage: Working... 10s\n",
		},
		"a question waits": {
			run: func(c *Console, _ *Text) {
				resume := c.Yield()
				pass(60)
				resume()
				pass(10)
			},
			want: "tfstage: Working... 1m10s\n",
		},
		"a slow command": {
			run: func(c *Console, _ *Text) {
				end := c.BeginCommand("the -check command")
				pass(10)
				end()
				pass(10)
			},
			want: "tfstage: Working... 10s (the -check command)\ntfstage: Working... 20s\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var log strings.Builder
				c := &Console{Streams: Streams{Out: &log, Err: &log}}
				defer c.BreakSilences(false)()
				tc.run(c, &Text{Console: c})
				if diff := cmp.Diff(tc.want, log.String()); diff != "" {
					t.Errorf("the log (-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestAStreamIsLeftAloneAndStaysValidWithItsErrorsMergedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out, log strings.Builder
		c := &Console{Streams: Streams{Out: &out, Err: &log}}
		defer c.BreakSilences(true)()
		(&Stream{Console: c}).Event(stage.Working{Stage: 1})
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() {
				defer c.Begin("reading the state")()
				time.Sleep(11 * time.Second)
			})
		}
		calls.Wait()
		c.Yield()
		var got printed.Header
		err := json.Unmarshal([]byte(log.String()), &got)
		const want = "tfstage: Planning... 10s (reading the state)"
		if err != nil || got.Type != "tfstage_working" || got.Message != want || out.Len() > 0 {
			t.Errorf("stdout has %q and stderr %q (%v)", &out, &log, err)
		}
	})
}
