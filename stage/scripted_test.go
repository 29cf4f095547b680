package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner"
)

// scriptedPlan is one plan of a world. Its file holds its number.
type scriptedPlan struct {
	number   int
	targeted bool
	changes  []alteration // without those that do nothing
	json     []byte
}

// scriptedEngine plans and applies a world, and tells an oracle of it.
type scriptedEngine struct {
	dir                  string
	world                *world
	oracle               *oracle
	mode                 plan.Mode
	drift, fails, writes int // in percent: of plans, of applies, and of early stages that another run follows
	plans                []*scriptedPlan
}

func (e *scriptedEngine) chance(percent int) bool { return e.world.dice.IntN(100) < percent }

func (*scriptedEngine) Version() (runner.Version, error) {
	return runner.Version{Number: version.Must(version.NewVersion(recordedRelease))}, nil
}

func (*scriptedEngine) WaitingRuns() []string                            { return nil }
func (*scriptedEngine) GivenVariables() []string                         { return nil }
func (*scriptedEngine) SetVariable(string, string, bool) error           { return nil }
func (*scriptedEngine) ReuseVariables(*plan.Plan) error                  { return nil }
func (*scriptedEngine) HasUnpushedState(context.Context, time.Time) bool { return false }
func (e *scriptedEngine) Folder() inputs.Folder {
	return inputs.Folder{Root: e.dir, Data: runner.DataDir(e.dir), Workspace: "default"}
}

func (e *scriptedEngine) Plan(_ context.Context, request runner.PlanRequest, _ func(printed.Line)) (*runner.Plan, error) {
	if e.chance(e.drift) {
		e.world.drift()
	}
	made := &scriptedPlan{number: len(e.plans), targeted: len(request.Targets) > 0}
	targets := request.Targets
	if !made.targeted {
		targets = slices.Concat(e.mode.Targets, request.Within)
	}
	changes, blocked := e.world.plan(blocksFor(targets, false), request.Replace...)
	if e.mode.Destroy {
		if changes = e.world.destruction(blocksFor(targets, true)); request.SkipRefresh || len(e.world.objects) == 0 {
			blocked = ""
		}
	}
	document := documentJSON{Complete: len(targets) == 0 && blocked == "", Prior: e.stateJSON()}
	for t, stored := range e.world.stale {
		document.Drift = append(document.Drift, alteration{t, "update", stored, e.world.objects[t]}.entry())
	}
	for _, c := range changes {
		if document.Changes = append(document.Changes, c.entry()); c.action != "no-op" {
			made.changes = append(made.changes, c)
		}
	}
	var err error
	if made.json, err = json.Marshal(document); err != nil {
		return nil, err
	}
	e.plans = append(e.plans, made)
	e.oracle.planned(made, request.Targets)
	p := &runner.Plan{File: filepath.Join(e.dir, fmt.Sprint(made.number, ".tfplan")), Failed: blocked != "", HasChanges: blocked == "" && len(made.changes) > 0}
	if p.Failed {
		p.Diagnostics = []diag.Diagnostic{{
			Summary: "Invalid for_each argument", Context: "resource." + blocked, File: "main.tf", Line: slices.Index(worldBlocks, blocked) + 1,
			Detail: `The "for_each" set includes values derived from resource attributes that cannot be determined until apply.`,
		}}
	}
	return p, os.WriteFile(p.File, []byte(strconv.Itoa(made.number)), 0o600)
}

func (e *scriptedEngine) planIn(file string) (*scriptedPlan, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	digits, _, _ := strings.Cut(string(content), "\x00") // a review may follow
	number, err := strconv.Atoi(digits)
	return e.plans[number], err
}

func (*scriptedEngine) Workspaces(context.Context) ([]string, error) { return nil, nil }

func (*scriptedEngine) KeepsOldObjects(context.Context) (bool, error) { return true, nil }

func (*scriptedEngine) Seal(context.Context, []byte) ([]byte, error) {
	return nil, errors.New("this engine encrypts nothing")
}

func (*scriptedEngine) Store(context.Context, plan.Markers, plan.Markers, func(printed.Line)) error {
	return errors.New("this engine holds no marker")
}

func (*scriptedEngine) Try(context.Context, inputs.Copy, []addr.Addr, runner.Meanwhile) (*runner.Tried, error) {
	return nil, errors.New("this engine reads no configuration")
}

func (*scriptedEngine) Adopt(_ context.Context, path string, _ bool) (*runner.Plan, error) {
	return &runner.Plan{File: path, HasChanges: true}, nil
}

func (e *scriptedEngine) Show(_ context.Context, p *runner.Plan) ([]byte, error) {
	made, err := e.planIn(p.File)
	if err != nil {
		return nil, err
	}
	return made.json, nil
}

func (e *scriptedEngine) Values(ctx context.Context, p *runner.Plan) (*plan.Plan, error) {
	data, err := e.Show(ctx, p)
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

func (*scriptedEngine) Schemas(context.Context) (*plan.Schemas, error) {
	return plan.DecodeSchemas([]byte(`{"provider_schemas": {"tls": {"resource_schemas": {
		"tls_cert_request": {"block": {"attributes": {"names": {"type": ["list", "string"]}}}}}}}}`))
}

func (e *scriptedEngine) Apply(_ context.Context, p *runner.Plan, _ func(printed.Line)) (*runner.Applied, error) {
	made, err := e.planIn(p.File)
	if err != nil {
		return nil, err
	}
	e.oracle.applying(made)
	applied := &runner.Applied{Done: map[addr.Addr]plan.Action{}, Begun: map[addr.Addr]bool{}}
	stopsAt := -1
	if len(made.changes) > 0 && e.chance(e.fails) {
		stopsAt = e.world.dice.IntN(len(made.changes))
	}
	for i, c := range made.changes {
		if i == stopsAt {
			e.stop(c, applied)
			break
		}
		e.world.carryOut(c)
		e.oracle.made(c)
		if applied.Begun[c.addr()] = true; applied.Done[c.addr()] == "" {
			applied.Done[c.addr()] = plan.Action(c.action)
		}
	}
	clear(e.world.stale)
	e.oracle.applied(made, applied)
	if made.targeted && !applied.Failed && e.chance(e.writes) {
		e.oracle.wrote(e.world.write())
	}
	return applied, nil
}

// stop fails an apply at a change, mostly in a way that a new plan cures. A replacement may be left half done.
func (e *scriptedEngine) stop(c alteration, applied *runner.Applied) {
	failure := diag.Diagnostic{Summary: "Provider produced inconsistent final plan", Detail: "When expanding the plan for " + c.addr().String() + " to include new values"}
	if e.chance(30) {
		failure, applied.Begun[c.addr()] = diag.Diagnostic{Summary: "Quota exceeded", Address: c.addr().String()}, true
	}
	if c.action == "replace" && e.chance(50) {
		delete(e.world.objects, c.thing)
		applied.Begun[c.addr()], applied.Done[c.addr()] = true, "delete"
	}
	applied.Failed, applied.Diagnostics = true, []diag.Diagnostic{failure}
}

func (e *scriptedEngine) State(context.Context) (*plan.Plan, error) {
	data, err := json.Marshal(e.stateJSON())
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

func (e *scriptedEngine) Stored(ctx context.Context) (*plan.Plan, error) { return e.State(ctx) }

func (e *scriptedEngine) StateIsEmpty(context.Context) (bool, error) {
	return len(e.world.objects) == 0, nil
}

// These are the parts of "show -json" that a world has.
type (
	documentJSON struct {
		Complete bool        `json:"complete"`
		Changes  []entryJSON `json:"resource_changes"`
		Drift    []entryJSON `json:"resource_drift"`
		Prior    stateJSON   `json:"prior_state"`
	}
	stateJSON struct {
		Values struct {
			Root struct {
				Resources []objectJSON `json:"resources"`
			} `json:"root_module"`
		} `json:"values"`
	}
	instanceJSON struct {
		Address string `json:"address"`
		Mode    string `json:"mode"`
		Type    string `json:"type"`
		Name    string `json:"name"`
		Index   string `json:"index,omitempty"`
	}
	objectJSON struct {
		instanceJSON
		Deposed string      `json:"deposed_key,omitempty"`
		Values  *valuesJSON `json:"values"`
	}
	entryJSON struct {
		instanceJSON
		Deposed string `json:"deposed,omitempty"`
		Change  struct {
			Actions []string    `json:"actions"`
			Before  *valuesJSON `json:"before"`
			After   *valuesJSON `json:"after"`
			Unknown struct {
				ID    bool   `json:"id,omitempty"`
				Names []bool `json:"names,omitempty"`
			} `json:"after_unknown"`
		} `json:"change"`
	}
	valuesJSON struct {
		ID    *string   `json:"id,omitempty"`
		Shape string    `json:"shape"`
		Label string    `json:"label"`
		Names []*string `json:"names,omitempty"`
	}
)

func (e *scriptedEngine) stateJSON() (state stateJSON) {
	for _, t := range e.world.things() {
		state.Values.Root.Resources = append(state.Values.Root.Resources, objectJSON{t.instance(), t.deposed, e.world.objects[t].values()})
	}
	return state
}

func (t thing) instance() instanceJSON {
	resourceType, name, _ := strings.Cut(t.block, ".")
	return instanceJSON{Address: t.addr().String(), Mode: "managed", Type: resourceType, Name: name, Index: t.key}
}

func (t traits) values() *valuesJSON {
	if t == (traits{}) {
		return nil
	}
	known := func(value string) *string {
		if value == notKnown {
			return nil
		}
		return &value
	}
	values := &valuesJSON{ID: known(t.id), Shape: t.shape, Label: t.label}
	if t.names[0] != "" {
		values.Names = []*string{known(t.names[0]), known(t.names[1]), known(t.names[2])}
	}
	return values
}

func (c alteration) entry() entryJSON {
	entry := entryJSON{instanceJSON: c.instance(), Deposed: c.deposed}
	change := &entry.Change
	change.Actions, change.Before, change.After, change.Unknown.ID = []string{c.action}, c.before.values(), c.after.values(), c.after.id == notKnown
	if c.action == "replace" {
		change.Actions = []string{"delete", "create"}
	}
	if c.after.names[2] == notKnown {
		change.Unknown.Names = []bool{false, false, true}
	}
	return entry
}
