package eval

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/value"
	"tfstage/internal/dev/lab"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/plan"
)

type manifestEntry struct{ Key, Dir string }

// localCalls lists the modules below dir as init would, less those from a registry.
func localCalls(root, key, dir string) []manifestEntry {
	var entries []manifestEntry
	for _, b := range config.NewLoader(filepath.Join(root, dir), "none", config.Syntax{}).Module("").Blocks {
		if source := b.Meta["source"].Text(); b.Kind == config.Call && strings.HasPrefix(source, ".") {
			entry := manifestEntry{addr.Join(key, b.Label()), filepath.Join(dir, source)}
			entries = slices.Concat(entries, []manifestEntry{entry}, localCalls(root, entry.Key, entry.Dir))
		}
	}
	return entries
}

// unapplied returns an evaluator for root with an empty state and its variables' defaults.
func unapplied(t *testing.T, root string) *Evaluator {
	data := t.TempDir()
	manifest, err := json.Marshal(struct{ Modules []manifestEntry }{localCalls(root, "", ".")})
	err = errors.Join(err, os.Mkdir(filepath.Join(data, "modules"), 0o700), os.WriteFile(filepath.Join(data, "modules", "modules.json"), manifest, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	graph, values := deps.New(config.NewLoader(root, data, config.Syntax{})), plan.New(nil, nil)
	values.Variables = map[string]json.RawMessage{}
	for _, b := range graph.Module("").Blocks {
		if fallback, ok := b.Meta["default"].Constant(); ok {
			if values.Variables[b.Label()], err = (ctyjson.SimpleJSONValue{Value: fallback}).MarshalJSON(); err != nil {
				t.Fatal(err)
			}
		}
	}
	rules := Rules{Refines: true, ShortCircuits: true, PreciseTry: true, SensitiveConditions: true}
	return New(graph, Inputs{Rules: rules, Workspace: "default", Values: values, Reached: func(deps.Node) bool { return false }})
}

func TestEveryCountAndForEachOfThePublicModules(t *testing.T) {
	vendor, err := lab.Installed("vendor/vpc-5.19.0")
	if err != nil {
		t.Skip(err)
	}
	var roots []string
	err = filepath.WalkDir(filepath.Dir(vendor), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "main.tf" {
			roots = append(roots, filepath.Dir(path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	evaluated := 0
	for _, root := range roots {
		evaluated += expandEverything(t, root, unapplied(t, root))
	}
	if t.Logf("%d arguments in %d root modules", evaluated, len(roots)); evaluated < len(roots) {
		t.Error("next to nothing was evaluated")
	}
}

func expandEverything(t *testing.T, root string, ev *Evaluator) (evaluated int) {
	// An example is known to plan. A module alone, with only its defaults, need not.
	valid := strings.Contains(root, "examples")
	for _, path := range ev.graph.Paths() {
		for _, b := range ev.graph.Module(path).Blocks {
			if b.Repetition() == nil {
				continue
			}
			err := ev.Guard(func() {
				for _, scope := range ev.Scopes(path) {
					evaluated++
					x := scope.Expand(b)
					if valid && (x.Null || x.Secret || scope.Eval(nil, addr.NoKey, b.Repetition()).Kind() == value.Invalid) {
						t.Errorf("%s: the %s of %s is taken for an error (%s)", root, b.Repetition().Name, scope.qualified(b.Name), b.Repetition().Range)
					}
					for _, key := range x.Keys {
						scope.BodyWaits(b, key)
					}
				}
			})
			if fault := (*bug.Error)(nil); errors.As(err, &fault) {
				t.Errorf("%s: %s: %v\n%s", root, b.Name, err, fault.Stack)
			} else if err != nil {
				t.Errorf("%s: %s: %v", root, b.Name, err)
			}
		}
	}
	if err := ev.graph.Err(); err != nil {
		t.Error(err)
	}
	return evaluated
}
