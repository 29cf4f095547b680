// Package engine fits a runner.Engine to what the loop asks of an engine. All
// that the loop would need to know of flags and versions ends here.
package engine

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/runner"
)

// Mode is what a run is to do, and to what.
type Mode struct {
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Excludes, Replace      []addr.Addr
	Parallelism                     int
}

// Bounded reports whether the user has limited the run to a part of the configuration.
func (m Mode) Bounded() bool { return len(m.Targets)+len(m.Excludes) > 0 }

const defaultParallelism = 10

// Engine is a real terraform or tofu.
type Engine struct {
	*runner.Engine
	workspace string
}

// New returns the engine and the mode of a run. Whatever either asked or the
// engine's flags say holds for both afterwards, so the loop and the engine cannot disagree.
func New(e *runner.Engine, asked Mode) (*Engine, Mode) {
	agree := func(wanted bool, flag string, value bool) bool {
		given := e.Flags.Bool(flag, !value) == value
		if wanted && !given {
			e.Flags = append(e.Flags.Without(flag), runner.NewFlag(flag, strconv.FormatBool(value)))
		}
		return wanted || given
	}
	join := func(wanted []addr.Addr, flag string) []addr.Addr {
		given := e.Addresses(flag)
		missing := slices.DeleteFunc(slices.Clone(wanted), func(a addr.Addr) bool { return slices.Contains(given, a) })
		e.Flags = append(e.Flags, runner.AddressFlags(flag, missing)...)
		return append(given, missing...)
	}
	mode := Mode{
		Destroy:     agree(asked.Destroy, "destroy", true),
		RefreshOnly: agree(asked.RefreshOnly, "refresh-only", true),
		NoRefresh:   agree(asked.NoRefresh, "refresh", false),
		Targets:     join(asked.Targets, "target"),
		Excludes:    join(asked.Excludes, "exclude"),
		Replace:     join(asked.Replace, "replace"),
		Parallelism: defaultParallelism,
	}
	// The engine reports a bad one.
	if given, err := strconv.Atoi(e.Flags.Value("parallelism")); err == nil {
		mode.Parallelism = given
	}
	return &Engine{e, runner.Workspace(e.Chdir)}, mode
}

// Values returns all that a saved plan holds. Terraform 0.11 gives only its changes.
func (e *Engine) Values(ctx context.Context, p *runner.Plan) (*plan.Plan, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	if !version.Has(runner.PlanJSON) {
		return plan.New(p.Outline, nil), nil
	}
	data, err := e.Show(ctx, p)
	if errors.Is(err, plan.ErrWithheld) && !p.Failed {
		return plan.FromOutline(p.Outline), nil
	}
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

// Inputs returns what the files that the engine reads by itself hold now.
func (e *Engine) Inputs() (inputs.Snapshot, error) {
	now, err := inputs.Take(e.Dir(), runner.DataDir(e.Chdir))
	now.Workspace = e.workspace
	// The engine writes this one itself.
	generated := path.Clean(filepath.ToSlash(e.Flags.Value("generate-config-out")))
	if digest, written := now.Files[generated]; written {
		now.Generated = map[string]string{generated: digest}
		delete(now.Files, generated)
	}
	return now, err
}

// AutomaticVariables returns the names that the automatic variable files assign.
func (e *Engine) AutomaticVariables() ([]string, error) {
	files, err := inputs.AutomaticFiles(e.Dir())
	return inputs.VariablesIn(files...), err
}

// Graph returns the configuration as this engine reads it now.
func (e *Engine) Graph() (*graph.Graph, error) {
	version, err := e.Version()
	if err != nil {
		return nil, err
	}
	return graph.Open(e.Dir(), runner.DataDir(e.Chdir), e.workspace, DialectOf(version)), nil
}

// DialectOf returns how a release reads and evaluates a configuration.
func DialectOf(version runner.Version) graph.Dialect {
	return graph.Dialect{
		Tofu:   version.Tofu,
		Legacy: !version.Has(runner.PlanJSON),
		Rules: graph.Rules{
			Refines:             version.Has(runner.Refinements),
			ShortCircuits:       version.Has(runner.ShortCircuits),
			PreciseTry:          version.Has(runner.PreciseTry),
			SensitiveConditions: version.Has(runner.SensitiveConditions),
		},
	}
}
