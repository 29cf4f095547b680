// Package runner runs the engine, terraform or tofu. It owns the engine's
// arguments, environment and signals, reads what the engine prints, and knows
// how versions differ.
package runner

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tfstage/internal/model/bug"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
	"tfstage/runner/internal/output"
	"tfstage/runner/internal/process"
	"tfstage/runner/internal/remote"
)

// Config is how the user would have called the engine.
type Config struct {
	Path  string        // from Find
	Chdir string        // the value of -chdir, if any
	Flags cmdline.Flags // those of the command, TF_CLI_ARGS included
	// Interrupt is closed to give up waiting for a file, such as a pipe, that Flags name.
	Interrupt <-chan struct{}
	// Force is closed to abort an engine that is already stopping.
	Force <-chan struct{}
	// Trace, if set, is told when a call or a wait begins, from any goroutine.
	// command is the call's command line without the values of variables, and is empty for a wait.
	Trace func(purpose, command string) (end func())
}

// Engine runs commands in one folder. Close removes the plans that it saved.
type Engine struct {
	Config
	program       process.Program
	copyFolder    string // where the calls run, if that is a copy of the configuration
	purpose       string // of its plans, if they are no ordinary ones
	version       func() (Version, error)
	scratch       *process.Scratch
	env           []string
	workspace     string
	originalNames *strings.Replacer // from private copies back to the files that the user named
	runsLocally   bool              // a plan has shown that a cloud block only keeps the state
	begun         bool              // it has written the state
	announced     *sync.Once        // passes on the version event of -json
	revision      *plan.Revision    // of the state in the last plan since an apply
	events        output.EventFile
	runs          remote.Runs
}

// New checks the folder, and starts finding out the engine's version. It fixes the
// inputs of all later commands: the workspace, and the content of the files that flags name.
func New(config Config) (*Engine, error) {
	e := &Engine{Config: config, announced: new(sync.Once)}
	if e.Trace == nil {
		e.Trace = func(_, _ string) func() { return func() {} }
	}
	if info, err := os.Stat(e.Dir()); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the folder %s does not exist; check -chdir", e.Dir())
	}
	// An interrupt kills the wrapper that a GitHub setup action installs, and so the engine before it has unlocked.
	if unwrapped, err := exec.LookPath(e.Path + "-bin"); err == nil {
		e.Path = unwrapped
	}
	e.env, e.workspace = os.Environ(), Workspace(e.Chdir)
	e.Flags = process.MarkEnvironment(e.Flags, e.env)
	if path := e.Flags.Value("json-into"); path != "" {
		e.events.Path = e.Resolve(path)
	}
	var err error
	if e.scratch, err = process.NewScratch(); err != nil {
		return nil, err
	}
	removeLeftLinks(e.Dir())
	if err := e.copyInputFiles(); err != nil {
		e.Close()
		return nil, err
	}
	env := slices.Clone(e.env)
	e.version = sync.OnceValues(func() (Version, error) {
		defer e.Trace("asking for the version", "")()
		return askVersion(e.Path, e.Dir(), env)
	})
	e.program = process.Program{Path: e.Path, Force: e.Force, Trace: e.Trace, HasChdir: func() (bool, error) {
		version, err := e.Version()
		return err == nil && version.Has(chdirFlag), err
	}}
	bug.Go(func() { _, _ = e.version() }) // the result is kept for Version
	if e.Flags.Bool("destroy", false) && e.Flags.Bool("force", false) {
		if version, err := e.Version(); err == nil && !version.Has(forceRemoved) {
			e.Flags = append(e.Flags.Without("force"), cmdline.NewFlag("auto-approve", "true"))
		}
	}
	return e, nil
}

// Close removes every plan and every copy of an input.
func (e *Engine) Close() { e.scratch.Remove() }

// Version returns the engine's product, number and traits.
func (e *Engine) Version() (Version, error) { return e.version() }

// Dir returns the folder of the root module.
func (e *Engine) Dir() string { return Resolve(e.Chdir, ".") }

// Folder returns where the engine finds its inputs, with the workspace that New has fixed.
func (e *Engine) Folder() inputs.Folder {
	return inputs.Folder{Root: e.Dir(), Data: DataDir(e.Chdir), Workspace: e.workspace}
}

// Resolve returns a path that was given to the engine as it is reached from here.
func (e *Engine) Resolve(path string) string { return Resolve(e.Chdir, path) }

// Resolve returns a path that is relative to -chdir as it is reached from here.
func Resolve(chdir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	// The engine takes ".." from the real folder. One that cannot be reached is reported where it is used.
	if followed, err := filepath.EvalSymlinks(chdir); err == nil {
		chdir = followed
	}
	return filepath.Join(chdir, path)
}

// DataDir returns the folder that init fills.
func DataDir(chdir string) string {
	return Resolve(chdir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))
}

// Workspace returns the name of the selected workspace.
func Workspace(chdir string) string {
	selected, _ := os.ReadFile(filepath.Join(DataDir(chdir), "environment")) // absent for the default one
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}

// pinned reports whether another workspace has been selected since New, which TF_WORKSPACE then has to overrule.
func (e *Engine) pinned() bool { return Workspace(e.Chdir) != e.workspace }

// workspaceEnv returns the environment that keeps a command in the workspace that New found.
// It is empty unless it is needed: programs inherit TF_WORKSPACE, and it misleads an engine in another folder.
func (e *Engine) workspaceEnv() []string {
	if !e.pinned() {
		return nil
	}
	return []string{"TF_WORKSPACE=" + e.workspace}
}
