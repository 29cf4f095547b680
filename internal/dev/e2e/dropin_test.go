//go:build unix

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-shellwords"
)

const unblocked = `
variable "names" {
  type    = set(string)
  default = ["a"]
}
resource "terraform_data" "item" { for_each = var.names }
resource "terraform_data" "other" {}
output "count" { value = length(var.names) }
-- more.tfvars --
names = ["file"]
-- targets.txt --
# Only this one.
terraform_data.other
-- sub/main.tf --
resource "terraform_data" "inner" { input = basename(path.cwd) }
output "cwd" { value = terraform_data.inner.input }
`

func TestUnblockedCommandLinesMatchTheEngine(t *testing.T) {
	for name, lines := range map[string][]string{
		"variables": {
			`apply -auto-approve -var 'names=["x, y", " z"]'`, `apply --auto-approve=true --var=names=[] -var-file more.tfvars`,
			`apply -auto-approve -var-file=more.tfvars -var 'names=["late"]'`, `apply -auto-approve -var nope=1`, `apply -auto-approve -var`,
		},
		"targets": {
			`apply -auto-approve -target 'terraform_data.item["a"]'`, `apply -auto-approve -target='not an address'`,
			`apply -auto-approve -exclude=terraform_data.other`, `apply -auto-approve -target-file=targets.txt`,
			`apply -auto-approve -replace terraform_data.other`, `apply -auto-approve -replace=module.x`,
			`destroy -auto-approve -target=terraform_data.other`, `destroy -auto-approve -replace=terraform_data.other`,
		},
		"modes": {
			`plan`, `plan -detailed-exitcode`, `apply -input=false`, `apply`, `apply -json`, `apply -auto-approve -json`, `plan -detailed-exitcode -json`,
			`apply -input=false`, `apply -refresh-only -auto-approve`, `apply -refresh-only -input=false`, `plan -destroy -detailed-exitcode`,
			`destroy -input=false`, `apply -destroy -auto-approve -refresh=false`, `destroy -input=false`, `apply -destroy -refresh-only -auto-approve`,
		},
		"saved": {`plan -out saved`, `apply -parallelism=1 saved`, `apply saved`, `apply saved extra`, `plan -destroy -out=saved`, `destroy saved`, `apply -auto-approve saved`},
		"options": {
			`apply -auto-approve -state=elsewhere.tfstate -backup=-`, `state list -state=elsewhere.tfstate`, `apply -auto-approve -state-out out.tfstate`,
			`state list -state=out.tfstate`, `apply -auto-approve -lock=false -lock-timeout 1s -parallelism 1 -compact-warnings -no-color`,
			`apply -auto-approve -parallelism=many`, `apply -auto-approve -concise -show-sensitive`, `apply -auto-approve -unheard-of`,
			`apply -auto-approve -out=x`, `plan -auto-approve`, `destroy -force`, `apply sub`,
		},
		"others": {`-chdir=sub apply -auto-approve`, `-chdir=sub output cwd`, `-chdir=sub plan -out=p`, `-chdir=sub apply p`, `validate`, `nonsense`, `workspace new w`, `apply -auto-approve`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			staged, plain := newProject(t, unblocked), newProject(t, unblocked)
			for _, line := range lines {
				args, err := shellwords.Parse(line)
				staged.check(err)
				want, printed := plain.try("engine", args...)
				got := staged.run(want, "tfstage", args...)
				if slices.Contains(args, "list") || slices.Contains(args, "output") {
					staged.says(got, printed)
				}
				staged.holds(plain.instances()...)
			}
		})
	}
}

func TestAnUnblockedApplyPrintsWhatTheEngineWould(t *testing.T) {
	t.Parallel()
	varying := regexp.MustCompile(`after \d+s|[0-9a-f-]{36}`)
	shown := func(program string) []string {
		p := newProject(t, "resource \"terraform_data\" \"a\" {}\noutput \"o\" { value = 1 }\n"+
			`output "log" { value = "Error: one\nSaved the plan to: two\na.b: Creating...\n" }
output "secret" {
  value     = 1
  sensitive = true
}
output "kinds" {
  value = {
    a = toset([1.5e30, 0.1]), b = tolist([]), c = tomap({ x = "a\nEOT" }), d = null, e = tostring(null), f = [true], g = {}
    h = "$${x} \"é\" \t", i = false ? [""] : null, j = false ? tolist([1]) : null
  }
}`)
		var printed string
		for _, command := range []string{"apply", "apply", "destroy"} {
			printed += p.run(0, program, command, "-auto-approve", "-no-color")
		}
		return strings.Fields(varying.ReplaceAllString(printed, ""))
	}
	if diff := cmp.Diff(shown("engine"), shown("tfstage")); diff != "" {
		t.Errorf("-engine +tfstage:\n%s", diff)
	}
}

func TestJSONIsOneStream(t *testing.T) {
	t.Parallel()
	p := example(t, "demo")
	printed, err := p.command("tfstage", "apply", "-auto-approve", "-json", "-verbose").Output()
	p.check(err)
	var types []string
	added := 0
	for line := range strings.Lines(string(printed)) {
		var event struct {
			Type    string
			Level   string `json:"@level"`
			Changes struct {
				Add       int
				Operation string
			}
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Level != "info" {
			t.Fatalf("not a plain event (%v): %s", err, line)
		}
		if event.Changes.Operation == "apply" {
			types, added = append(types, "total"), event.Changes.Add
		} else if event.Type == "version" || strings.HasPrefix(event.Type, "tfstage") {
			types = append(types, strings.TrimPrefix(event.Type, "tfstage_"))
		}
	}
	want := "version preview" + strings.Repeat(" stage_planned stage_applied", 3) + " result total"
	if got := strings.Join(types, " "); got != want || added != 6 || strings.Count(string(printed), `"type":"planned_change"`) != 6 {
		t.Errorf("events %q with %d added, want %q with 6:\n%s", got, added, want, printed)
	}
}
