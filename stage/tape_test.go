package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-version"

	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/runner"
)

// call is one call of the engine, with its answer.
type call struct {
	Asked   string
	Plan    *runner.Plan    `json:",omitempty"`
	JSON    json.RawMessage `json:",omitempty"`
	Objects []*plan.Object  `json:",omitempty"`
	Applied *runner.Applied `json:",omitempty"`
}

// tape is an engine that repeats what a real one once answered, or records that.
type tape struct {
	t     *testing.T
	dir   string
	real  *runner.Engine // set while recording
	calls []call
	next  int
	told  func(string)
}

func (e *tape) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *tape) play(asked string, record func(*call) error) call {
	if e.real != nil {
		c := call{Asked: asked}
		e.check(record(&c))
		e.calls = append(e.calls, c)
	}
	if e.next >= len(e.calls) || e.calls[e.next].Asked != asked {
		e.t.Fatalf("call %d is %q, which is not what was recorded; if that is meant, run the test with -record", e.next+1, asked)
	}
	e.next++
	return e.calls[e.next-1]
}

func (e *tape) load(file string) {
	data, err := os.ReadFile(file)
	e.check(err)
	for line := range bytes.Lines(data) {
		var c call
		e.check(json.Unmarshal(line, &c))
		e.calls = append(e.calls, c)
	}
}

func (e *tape) store(file string) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, c := range e.calls {
		if c.Plan != nil {
			c.Plan.File = filepath.Base(c.Plan.File)
		}
		e.check(encoder.Encode(c))
	}
	e.check(os.WriteFile(file, data.Bytes(), 0o644))
}

func (e *tape) Version() (runner.Version, error) {
	return runner.Version{Number: version.Must(version.NewVersion(recordedRelease))}, nil
}

func (e *tape) WaitingRuns() []string                            { return nil }
func (e *tape) GivenVariables() []string                         { return nil }
func (e *tape) HasUnpushedState(context.Context, time.Time) bool { return false }
func (e *tape) Folder() inputs.Folder {
	return inputs.Folder{Root: e.dir, Data: runner.DataDir(e.dir), Workspace: "default"}
}

func (e *tape) SetVariable(name, value string) {
	if e.real != nil {
		e.real.SetVariable(name, value)
	}
}

func (e *tape) ReuseVariables(saved *plan.Plan) error {
	if e.real != nil {
		return e.real.ReuseVariables(saved)
	}
	return nil
}

func (e *tape) Plan(ctx context.Context, request runner.PlanRequest, _ func(runner.Line)) (*runner.Plan, error) {
	flags := append(runner.AddressFlags("target", request.Targets), runner.AddressFlags("replace", request.Replace)...)
	asked := strings.TrimSpace("plan " + strings.Join(flags.Words(), " "))
	if request.SkipRefresh {
		asked += " -refresh=false"
	}
	e.told(asked)
	p := e.play(asked, func(c *call) (err error) {
		if c.Plan, err = e.real.Plan(ctx, request, func(runner.Line) {}); err == nil {
			c.Plan.Rendering, c.Plan.Outline, c.Plan.Caused = "", nil, nil
		}
		return err
	}).Plan
	if e.real == nil && p.File != "." {
		p.File = filepath.Join(e.t.TempDir(), p.File)
		return p, os.WriteFile(p.File, fmt.Append(nil, "plan ", e.next), 0o600)
	}
	if p.File == "." {
		p.File = ""
	}
	return p, nil
}

func (e *tape) Adopt(path string, targeted bool) (*runner.Plan, error) {
	if e.real != nil {
		return e.real.Adopt(path, targeted)
	}
	return &runner.Plan{File: path, HasChanges: true}, nil
}

func (e *tape) Show(ctx context.Context, p *runner.Plan) ([]byte, error) {
	return e.play("show", func(c *call) error {
		data, err := e.real.Show(ctx, p)
		var parts map[string]json.RawMessage
		if err == nil {
			err = json.Unmarshal(data, &parts)
		}
		for _, unread := range []string{"configuration", "planned_values", "relevant_attributes", "checks", "timestamp"} {
			delete(parts, unread)
		}
		if err == nil {
			c.JSON, err = json.Marshal(parts)
		}
		return err
	}).JSON, nil
}

func (e *tape) Values(ctx context.Context, p *runner.Plan) (*plan.Plan, error) {
	data, err := e.Show(ctx, p)
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

func (e *tape) Apply(ctx context.Context, p *runner.Plan, _ func(runner.Line)) (*runner.Applied, error) {
	return e.play("apply", func(c *call) (err error) {
		if c.Applied, err = e.real.Apply(ctx, p, func(runner.Line) {}); err == nil {
			c.Applied.Caused = nil
		}
		return err
	}).Applied, nil
}

func (e *tape) State(ctx context.Context) (*plan.Plan, error) {
	return plan.New(nil, e.play("state", func(c *call) error {
		state, err := e.real.State(ctx)
		if err == nil {
			c.Objects = state.Objects
		}
		return err
	}).Objects), nil
}

func (e *tape) StateIsEmpty(ctx context.Context) (bool, error) {
	state, err := e.State(ctx)
	return len(state.Objects) == 0, err
}

func (e *tape) Schemas(context.Context) (*plan.Schemas, error) {
	return nil, errors.New("no schemas were recorded")
}
