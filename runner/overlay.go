package runner

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/linked"
	"tfstage/runner/internal/output"
	"tfstage/runner/internal/process"
)

// A plan with an overlay runs in the real folder. The root module gets its files for the length of the call.
// Any other module is read from a private folder, through a private data folder that points at it.

// guardBlock keeps a plain engine from planning with the root's files, if a killed run has left them.
// No answer to its prompt has its type. A validation would do too, but would stay in the state.
const guardBlock = `{"variable": {%q: {"description": %q, "type": "object({run_%s = bool})"}}}`

const guardAdvice = "A tfstage run is planning here, or was killed. Run tfstage again, " +
	"or delete the files that start with " + inputs.OverlayPrefix + "."

// lockFolder waits until no other run has files in the root module, and removes those that a killed one has left.
// Plans without such files can run side by side. Where folders cannot be locked, the guard alone keeps runs apart.
func (e *Engine) lockFolder(ctx context.Context, alone bool) (unlock func(), err error) {
	lock := flock.New(e.Dir(), flock.SetFlag(os.O_RDONLY))
	wait := lock.TryRLockContext
	if alone {
		wait = lock.TryLockContext
	}
	end := e.Trace("waiting for another plan in this folder", "")
	_, _ = wait(ctx, 100*time.Millisecond)
	end()
	unlock = func() { _ = lock.Close() }
	if err := context.Cause(ctx); err != nil {
		return unlock, err
	}
	return unlock, e.removeOverlay()
}

// removeOverlay takes the guard away last, and only if the other files are gone.
func (e *Engine) removeOverlay() error {
	names := []string{inputs.OverlayOverrides, inputs.OverlayBlocks, inputs.OverlayMarkers, inputs.OverlayGuard}
	for _, name := range names {
		if path := e.Resolve(name); process.Exists(path) {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("a file that tfstage added for one plan cannot be removed: %w; delete it", err)
			}
		}
	}
	return nil
}

// overlaid returns an Engine whose plans see an overlay, with its modules in the private folder top.
func (e *Engine) overlaid(overlay inputs.Overlay, top string) (*Engine, error) {
	other := new(*e)
	if root := overlay[""]; root != nil {
		token := rand.Text()
		other.Flags = append(slices.Clip(e.Flags), cmdline.NewFlag("var", plan.GuardVariable+"={run_"+token+"=true}"))
		guard := map[string][]byte{inputs.OverlayGuard: fmt.Appendf(nil, guardBlock, plan.GuardVariable, guardAdvice, token)}
		if err := writeFiles(e.Dir(), guard); err != nil {
			return nil, err
		}
		if err := writeFiles(e.Dir(), root); err != nil {
			return nil, err
		}
	}
	private := map[string]string{}
	data := DataDir(e.Chdir)
	manifest, err := inputs.Redirected(data, func(m inputs.Module) string {
		if m.Key == "" || overlay[m.Key] == nil {
			return m.Dir
		}
		private[m.Key] = filepath.Join(top, strconv.Itoa(len(private)), inputs.PrivateName(m.Dir))
		return private[m.Key]
	})
	if err != nil || len(private) == 0 {
		return other, err
	}
	for path, dir := range private {
		err = cmp.Or(err, writeFiles(dir, overlay[path]))
	}
	mirror, unlinked := linked.DataDir(top, data, manifest)
	other.env = append(slices.Clip(e.env), "TF_DATA_DIR="+mirror)
	return other, cmp.Or(err, unlinked)
}

func writeFiles(dir string, files map[string][]byte) error {
	err := os.MkdirAll(dir, 0o700)
	for name, content := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

// planOverlaid makes one plan call in the real folder, and leaves nothing there.
func (e *Engine) planOverlaid(
	ctx context.Context, request PlanRequest, emit func(printed.Line),
) (p *Plan, t output.Transcript, err error) {
	unlock, err := e.lockFolder(ctx, request.Overlay[""] != nil)
	defer unlock()
	if err != nil {
		return nil, t, err
	} else if len(request.Overlay) == 0 {
		return e.plan(ctx, request, emit)
	}
	top := e.scratch.File("overlay")
	defer os.RemoveAll(top)
	defer func() { err = cmp.Or(err, e.removeOverlay()) }()
	other, err := e.overlaid(request.Overlay, top)
	if err != nil {
		failure := diag.Diagnostic{Summary: "tfstage's files cannot be added: " + err.Error()}
		failure.Raw = "Error: " + failure.Summary + "\n"
		return &Plan{Failed: true, Diagnostics: []diag.Diagnostic{failure}, unwritable: true}, t, nil
	}
	return other.plan(ctx, request, emit)
}

// The probe replaces an object whose block is only a dependency of the target, as a stage with a helper does.
const (
	probeConfig = `resource "terraform_data" "old" { triggers_replace = "new" }
resource "terraform_data" "helper" {
  depends_on = [terraform_data.old]
  lifecycle { create_before_destroy = true }
}`
	probeState = `{"version": 4, "serial": 1, "lineage": "probe", "resources": [{
"mode": "managed", "type": "terraform_data", "name": "old", "provider": "provider[\"terraform.io/builtin/terraform\"]",
"instances": [{"schema_version": 0, "attributes": {"id": "old"}}]}]}`
)

// KeepsOldObjects reports whether this engine leaves an old object to a later stage, which none promises.
// It tries that in a private folder, with no provider and none of the user's settings.
func (e *Engine) KeepsOldObjects(ctx context.Context) (bool, error) {
	dir := e.scratch.File("probe")
	defer os.RemoveAll(dir)
	files := map[string][]byte{"main.tf": []byte(probeConfig), "terraform.tfstate": []byte(probeState)}
	if err := writeFiles(dir, files); err != nil {
		return false, err
	}
	env := list.Filter(e.env, func(entry string) bool {
		return !strings.HasPrefix(entry, "TF_") && !strings.HasPrefix(entry, "GITHUB_OUTPUT=")
	})
	probe := process.Call{Folder: dir, Env: append(env, "CHECKPOINT_DISABLE=1")}
	for _, call := range []process.Call{
		probe.With("plan", cmdline.Flags{cmdline.NewFlag("target", "terraform_data.helper"), cmdline.NewFlag("out", "probe")}),
		probe.With("apply", cmdline.Positional("probe")),
	} {
		if ended, err := e.program.Capture(ctx, call); err != nil || ended.Code != 0 {
			return false, err
		}
	}
	state, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	return bytes.Contains(state, []byte(`"deposed"`)), err
}
