//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// thing is a resource of a generated day-2 change. It refers only to things before it.
type thing struct {
	name                      string
	size, revision, image     int
	sizedBy, follows, watches *thing // its count is that one's size; a new id there replaces it; any change there does
	uses                      *thing
	createsFirst, gone        bool
}

func drawThings(t *rapid.T) []*thing {
	var things []*thing
	for i := range rapid.IntRange(3, 6).Draw(t, "things") {
		earlier := func(odds int) *thing {
			if i == 0 || rapid.IntRange(1, odds).Draw(t, "odds") > 1 {
				return nil
			}
			return rapid.SampledFrom(things).Draw(t, "earlier")
		}
		things = append(things, &thing{
			name: fmt.Sprintf("t%d", i), size: rapid.IntRange(1, 2).Draw(t, "size"),
			sizedBy: earlier(2), follows: earlier(4), watches: earlier(5), uses: earlier(3), createsFirst: rapid.IntRange(0, 6).Draw(t, "first") == 6,
		})
	}
	return things
}

func changeThings(t *rapid.T, things []*thing) {
	for _, it := range things {
		switch rapid.SampledFrom([]string{"resize", "update", "replace", "", "", "remove"}).Draw(t, "change") {
		case "resize":
			it.size = 3 - it.size
		case "update":
			it.revision++
		case "replace":
			it.image++
		case "remove":
			it.gone = true
		}
	}
}

// configOf writes things. In the twin each count is known at plan time, with the same references.
func configOf(things []*thing, twin bool) string {
	var text strings.Builder
	present := func(it *thing) bool { return it != nil && !it.gone }
	ids := func(it *thing) string {
		if !present(it) {
			return "[]"
		}
		return "terraform_data." + it.name + "[*].id"
	}
	for _, it := range slices.DeleteFunc(slices.Clone(things), func(it *thing) bool { return it.gone }) {
		count, watched := "1", ""
		if present(it.sizedBy) {
			count = "terraform_data." + it.sizedBy.name + "[0].output.size"
			if twin {
				count = fmt.Sprintf("[%d, %s][0]", it.sizedBy.size, count)
			}
		}
		if present(it.watches) {
			watched = "terraform_data." + it.watches.name
		}
		fmt.Fprintf(&text, `resource "terraform_data" %q {
  count            = %s
  input            = { size = %d, revision = %d, uses = %s, at = [path.module, abspath(path.module)] }
  triggers_replace = [%d, %s]
  lifecycle {
    create_before_destroy = %t
    replace_triggered_by  = [%s]
  }
}
`, it.name, count, it.size, it.revision, ids(it.uses), it.image, ids(it.follows), it.createsFirst, watched)
	}
	return text.String() + "locals {}\n"
}

// births returns each creation and deletion that an apply printed, sorted.
func births(printed string) []string {
	return captures(`(?m)^(?:module\.app\.)?terraform_data\.(\S+): (Creation|Destruction) complete`, printed)
}

// withDayTwo applies a generated configuration in a generated layout, changes it, and calls check with what one apply of its twin does.
func withDayTwo(t *testing.T, check func(t *rapid.T, p *project, want []string)) {
	useRapid(t)
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		things := drawThings(t)
		top := filepath.Join(root, "top")
		defer os.RemoveAll(top)
		p, file := drawLayout(t).project(t, top, configOf(things, true))
		configure := func(twin bool) { p.check(os.WriteFile(file, []byte(configOf(things, twin)), 0o644)) }
		p.run(0, "engine", "apply", "-auto-approve")
		before := p.read("terraform.tfstate")
		changeThings(t, things)
		configure(true)
		code, printed := p.try("engine", "apply", "-auto-approve", "-no-color")
		if code != 0 {
			t.Skip(printed) // some changes give the engine a cycle
		}
		p.write("terraform.tfstate", before)
		configure(false)
		t.Log(configOf(things, false))
		check(t, p, births(printed))
		if state := p.read("terraform.tfstate"); strings.Contains(state, p.tmp) {
			t.Fatalf("the state has a private path:\n%s", state)
		}
	})
}

func TestGeneratedChangesHaveTheOutcomeOfOneApply(t *testing.T) {
	withDayTwo(t, func(t *rapid.T, p *project, want []string) {
		before := p.read("terraform.tfstate")
		code, printed := p.try("tfstage", "apply", "-auto-approve")
		if code != 0 && strings.Contains(printed, "-allow-early-destroy") && p.read("terraform.tfstate") == before {
			code, printed = p.try("tfstage", "apply", "-auto-approve", "-allow-early-destroy")
		}
		if code != 0 {
			t.Fatalf("it did not converge:\n%s", printed)
		}
		if diff := cmp.Diff(want, births(printed)); diff != "" {
			t.Fatalf("-one apply +tfstage:\n%s\n%s", diff, printed)
		}
		if strings.Contains(printed, "without tfstage's own files") {
			t.Fatalf("the layout has cost the stage its overlay:\n%s", printed)
		}
		p.run(0, "engine", "plan", "-detailed-exitcode")
	})
}

// staysInsideThePreview plans and continues, and checks each applied change against the preview.
func (p *project) staysInsideThePreview(flags ...string) {
	if code, _ := p.try("tfstage", append([]string{"plan", "-out=stage.tfplan", "-report=report.json"}, flags...)...); code != 0 {
		return
	}
	preview := p.report().Preview
	code, printed := p.try("tfstage", "apply", "-continue", "-report=report.json", "stage.tfplan")
	if code == 1 {
		p.t.Fatalf("the reviewed plan failed:\n%s", printed)
	}
	for _, s := range p.report().Stages {
		for _, c := range s.Changes {
			covered := slices.ContainsFunc(preview.Changes, func(entry previewed) bool {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(entry.Address), `\[\*\]`, `(\[(\d+|"[^"]*")\])?`)
				// A targeted apply can leave the second half of a replacement to a later stage.
				half := entry.Action == "replace" && (c.Action == "create" || c.Action == "delete")
				return (entry.Action == c.Action || half) && regexp.MustCompile("^"+pattern+"$").MatchString(c.Address)
			})
			if c.Applied && preview.Changes != nil && !covered {
				p.t.Fatalf("%s %s was applied, and is not in the preview %v:\n%s", c.Action, c.Address, preview, printed)
			}
		}
	}
	if code == 0 {
		p.run(0, "engine", "plan", "-detailed-exitcode")
	}
}

func TestGeneratedChangesContinueOnlyInsideThePreview(t *testing.T) {
	withDayTwo(t, func(_ *rapid.T, p *project, _ []string) { p.staysInsideThePreview("-allow-early-destroy") })
}
