package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-version"
	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner"
)

// tapedCall is one call of the engine, with its answer.
type tapedCall struct {
	Asked   string
	Plan    *runner.Plan    `json:",omitempty"`
	Outline []outlined      `json:",omitempty"`
	JSON    json.RawMessage `json:",omitempty"`
	Objects []*plan.Object  `json:",omitempty"`
	Markers plan.Markers    `json:",omitzero"`
	Empty   bool            `json:",omitempty"`
	Schemas *plan.Schemas   `json:",omitempty"`
	Tried   *runner.Tried   `json:",omitempty"`
	Applied *runner.Applied `json:",omitempty"`
}

// outlined is a change as a plan's text tells it.
type outlined struct {
	Addr    addr.Addr
	Actions tfjson.Actions
}

// tapedPlan is what the tape knows of a plan that it has handed out.
type tapedPlan struct {
	name  string
	real  *runner.Plan // set while recording
	shown bool
	json  []byte
}

// tape is an engine that repeats what a real one once answered, or records that.
// It counts as a call what runner.Engine starts a process for.
type tape struct {
	t       *testing.T
	dir     string
	release string
	real    *runner.Engine // set while recording
	calls   []tapedCall
	next    int
	told    func(format string, args ...any)

	withholds bool // it acts as a service that gives no plan JSON

	// These last for one command.
	plans   map[*runner.Plan]*tapedPlan
	rejects string            // a target with which every plan fails
	after   map[string]func() // what happens once the first call of a kind has ended
}

func (e *tape) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// unfit is what a recording must not hold: hosts, keys, and the colours that would double its size.
var unfit = regexp.MustCompile(`"provider_name":"[^"]*",|registry\.[a-z]+\.[a-z]+/|-----BEGIN [A-Z ]*PRIVATE KEY-----[^"]*|\\u001b\[[0-9;]*m`)

func (e *tape) play(asked string, record func(*tapedCall) error) tapedCall {
	if e.real != nil {
		var answered, kept tapedCall
		e.check(record(&answered))
		data, err := json.Marshal(answered)
		e.check(err)
		e.check(json.Unmarshal(bytes.ReplaceAll(unfit.ReplaceAll(data, nil), []byte(e.dir), []byte(".")), &kept))
		kept.Asked = asked
		e.calls = append(e.calls, kept)
	}
	if e.next >= len(e.calls) || e.calls[e.next].Asked != asked {
		e.t.Fatalf("call %d is %q, which is not what was recorded; if that is meant, run the test with -record", e.next+1, asked)
	}
	e.next++
	kind, _, _ := strings.Cut(asked, " ")
	if happen := e.after[kind]; happen != nil {
		delete(e.after, kind)
		happen()
	}
	return e.calls[e.next-1]
}

func (e *tape) load(file string) {
	data, err := os.ReadFile(file)
	e.check(err)
	for line := range bytes.Lines(data) {
		var c tapedCall
		e.check(json.Unmarshal(line, &c))
		e.calls = append(e.calls, c)
	}
}

func (e *tape) store(file string) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, c := range e.calls {
		e.check(encoder.Encode(c))
	}
	e.check(os.WriteFile(file, data.Bytes(), 0o644))
}

func (e *tape) version() runner.Version {
	return runner.Version{Number: version.Must(version.NewVersion(e.release))}
}

// tooOld returns why the release has no JSON, or nil if it has.
func (e *tape) tooOld() *plan.NoJSON {
	if e.version().Has(runner.PlanJSON) {
		return nil
	}
	return &plan.NoJSON{OldEngine: e.version().String()}
}

func (e *tape) Version() (runner.Version, error)                 { return e.version(), nil }
func (e *tape) WaitingRuns() []string                            { return nil }
func (e *tape) GivenVariables() []string                         { return nil }
func (e *tape) HasUnpushedState(context.Context, time.Time) bool { return false }
func (e *tape) Folder() inputs.Folder {
	return inputs.Folder{Root: e.dir, Data: runner.DataDir(e.dir), Workspace: "default"}
}

func (e *tape) SetVariable(name, value string, asText bool) error {
	e.told("set %s=%s", name, value)
	if e.real != nil {
		return e.real.SetVariable(name, value, asText)
	}
	return nil
}

func (e *tape) ReuseVariables(saved *plan.Plan) error {
	for _, name := range slices.Sorted(maps.Keys(saved.Variables)) {
		e.told("reuse %s=%s", name, saved.Variables[name])
	}
	if e.real != nil {
		return e.real.ReuseVariables(saved)
	}
	return nil
}

func (e *tape) Plan(ctx context.Context, request runner.PlanRequest, _ func(printed.Line)) (*runner.Plan, error) {
	flags := append(cmdline.AddressFlags("target", request.Targets), cmdline.AddressFlags("replace", request.Replace)...)
	asked := strings.TrimSpace("plan " + strings.Join(flags.Words(), " "))
	if len(request.Within) > 0 {
		asked += " within " + addr.List(request.Within)
	}
	if request.SkipRefresh {
		asked += " -refresh=false"
	}
	if request.RefreshOnly {
		asked += " -refresh-only"
	}
	if len(request.Overlay) > 0 {
		asked += " in a copy"
	}
	known, p := &tapedPlan{name: fmt.Sprint("#", len(e.plans)+1)}, &runner.Plan{Failed: true, Diagnostics: []diag.Diagnostic{{Summary: "Not this one"}}}
	if !slices.Contains(addr.Strings(request.Targets), e.rejects) {
		p = e.playPlan(ctx, asked, request, known)
	}
	e.plans[p] = known
	if request.Speculative {
		asked += " (speculative)"
	}
	if p.Failed {
		asked += " fails"
	}
	e.told("> %s %s", known.name, asked)
	return p, nil
}

func (e *tape) playPlan(ctx context.Context, asked string, request runner.PlanRequest, known *tapedPlan) *runner.Plan {
	c := e.play(asked, func(c *tapedCall) (err error) {
		if known.real, err = e.real.Plan(ctx, request, func(printed.Line) {}); err != nil {
			return err
		}
		c.Plan = new(*known.real)
		c.Plan.File, c.Plan.Rendering, c.Plan.Outline, c.Plan.Caused = filepath.Base(c.Plan.File), "", nil, nil
		for _, change := range known.real.Outline {
			c.Outline = append(c.Outline, outlined{change.Addr, change.Actions})
		}
		return nil
	})
	p := new(*c.Plan)
	if p.Remote = e.withholds; p.Remote {
		p.Markers = nil
	}
	for _, change := range c.Outline {
		p.Outline = append(p.Outline, &plan.Change{Addr: change.Addr, Actions: change.Actions})
	}
	switch {
	case p.File == ".":
		p.File = ""
	case known.real != nil:
		p.File = known.real.File
	default:
		p.File = filepath.Join(e.t.TempDir(), p.File)
		e.check(os.WriteFile(p.File, fmt.Append(nil, "plan ", e.next), 0o600))
	}
	return p
}

func (*tape) Workspaces(context.Context) ([]string, error) { return nil, nil }

func (*tape) KeepsOldObjects(context.Context) (bool, error) { return true, nil }

func (e *tape) Try(ctx context.Context, changed inputs.Copy, replace []addr.Addr, meanwhile runner.Meanwhile) (*runner.Tried, error) {
	e.told("> trial plan")
	tried := e.play("trial", func(c *tapedCall) (err error) {
		if c.Tried, err = e.real.Try(ctx, changed, replace, nil); err == nil {
			c.Tried.Rendering = ""
		}
		return err
	}).Tried
	if meanwhile != nil {
		meanwhile(func() []diag.Diagnostic { return tried.Errors })
	}
	return tried, nil
}

func (e *tape) Adopt(ctx context.Context, path string, targeted bool) (*runner.Plan, error) {
	p, known := &runner.Plan{File: path, HasChanges: true, Remote: e.withholds}, &tapedPlan{name: fmt.Sprint("#", len(e.plans)+1)}
	p.Markers = e.play("adopt", func(c *tapedCall) (err error) {
		if known.real, err = e.real.Adopt(ctx, path, targeted); err == nil && !e.withholds {
			c.Markers = known.real.Markers
		}
		return err
	}).Markers
	e.plans[p] = known
	return p, nil
}

func (e *tape) Seal(ctx context.Context, text []byte) ([]byte, error) { return e.real.Seal(ctx, text) }

func (e *tape) Store(ctx context.Context, have, want plan.Markers, emit func(printed.Line)) error {
	e.told("> store %v", want.Addrs())
	e.play("store", func(*tapedCall) error { return e.real.Store(ctx, have, want, emit) })
	return nil
}

func (e *tape) Show(ctx context.Context, p *runner.Plan) ([]byte, error) {
	if lack := e.tooOld(); lack != nil {
		return nil, lack
	}
	known := e.plans[p]
	if !known.shown {
		known.shown = true
		e.told("> show %s", known.name)
		known.json = e.play("show", func(c *tapedCall) (err error) {
			if !e.withholds {
				c.JSON, err = e.abridged(ctx, known.real)
			}
			return err
		}).JSON
	}
	if known.json == nil {
		return nil, plan.ErrWithheld
	}
	return known.json, nil
}

// abridged returns a real plan's JSON without its largest parts.
func (e *tape) abridged(ctx context.Context, p *runner.Plan) ([]byte, error) {
	data, err := e.real.Show(ctx, p)
	if err != nil {
		return nil, err
	}
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(data, &parts); err != nil {
		return nil, err
	}
	for _, unread := range []string{"configuration", "planned_values", "relevant_attributes", "checks", "timestamp"} {
		delete(parts, unread)
	}
	return json.Marshal(parts)
}

func (e *tape) Values(ctx context.Context, p *runner.Plan) (*plan.Plan, error) {
	data, err := e.Show(ctx, p)
	switch {
	case err == nil:
		return plan.Decode(data)
	case p.Failed:
		return nil, err
	case e.withholds:
		return plan.FromOutline(p.Outline, plan.ErrWithheld), nil
	}
	return plan.FromOutline(p.Outline, e.tooOld()), nil
}

func (e *tape) Apply(ctx context.Context, p *runner.Plan, _ func(printed.Line)) (*runner.Applied, error) {
	e.told("> apply %s", e.plans[p].name)
	return new(*e.play("apply", func(c *tapedCall) (err error) {
		if c.Applied, err = e.real.Apply(ctx, e.plans[p].real, func(printed.Line) {}); err == nil {
			c.Applied.Caused = nil
		}
		return err
	}).Applied), nil
}

func (e *tape) State(ctx context.Context) (*plan.Plan, error) {
	if lack := e.tooOld(); lack != nil {
		return plan.FromOutline(nil, lack), nil
	}
	e.told("> state")
	return e.playState(ctx, e.real.State), nil
}

func (e *tape) Stored(ctx context.Context) (*plan.Plan, error) {
	if lack := e.tooOld(); lack != nil {
		return plan.FromOutline(nil, lack), nil
	}
	e.told("> state pull")
	return e.playState(ctx, e.real.Stored), nil
}

func (e *tape) playState(ctx context.Context, read func(context.Context) (*plan.Plan, error)) *plan.Plan {
	c := e.play("state", func(c *tapedCall) error {
		state, err := read(ctx)
		if err == nil {
			c.Objects, c.Markers = state.Objects, state.Markers
		}
		return err
	})
	state := plan.New(nil, c.Objects)
	state.Markers = c.Markers
	return state
}

func (e *tape) StateIsEmpty(ctx context.Context) (bool, error) {
	if e.tooOld() == nil {
		state, err := e.Stored(ctx)
		return len(state.Objects) == 0, err
	}
	e.told("> state list")
	return e.play("state list", func(c *tapedCall) (err error) {
		c.Empty, err = e.real.StateIsEmpty(ctx)
		return err
	}).Empty, nil
}

func (e *tape) Schemas(ctx context.Context) (*plan.Schemas, error) {
	e.told("> schemas")
	return e.play("schemas", func(c *tapedCall) error {
		config, err := os.ReadFile(filepath.Join(e.dir, "main.tf"))
		if err != nil {
			return err
		}
		if c.Schemas, err = e.real.Schemas(ctx); err != nil {
			return err
		}
		for _, provider := range c.Schemas.Providers {
			maps.DeleteFunc(provider.Resources, func(name string, _ json.RawMessage) bool { return !bytes.Contains(config, []byte(name)) })
		}
		return nil
	}).Schemas, nil
}
