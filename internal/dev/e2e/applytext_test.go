//go:build unix

package e2e

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	"github.com/rogpeppe/go-internal/diff"
)

const everyChange = `
variable "v" { default = 1 }
resource "terraform_data" "updated" { input = var.v }
resource "random_integer" "replaced" {
  min = var.v
  max = var.v
}
resource "null_resource" "swapped" {
  triggers = { v = var.v }
  lifecycle { create_before_destroy = true }
  provisioner "local-exec" { command = "echo one; printf '  two  \\nthree'" }
}
resource "local_file" "deleted" {
  count    = var.v == 1 ? 1 : 0
  filename = "note.txt"
  content  = "note"
}
resource "time_sleep" "farewell" {
  create_duration = "1ms"
  provisioner "local-exec" {
    when    = destroy
    command = "echo Refreshing..."
  }
}
data "external" "late" { program = ["sh", "-c", "echo {}", random_integer.replaced.id] }
output "v" { value = terraform_data.updated.output }
`

const imports = `
import {
  to = random_integer.kept
  id = "5,1,9"
}
resource "random_integer" "kept" {
  min = 1
  max = 9
}
import {
  to = terraform_data.updated
  id = "known"
}
resource "terraform_data" "updated" { input = "new" }
`

const onlyAnImport = `
import {
  to = terraform_data.kept
  id = "known"
}
resource "terraform_data" "kept" {}
`

// The first apply of a second value fails, and leaves the old object deposed.
const leftDeposed = `
variable "v" { default = 1 }
resource "terraform_data" "swapped" {
  triggers_replace = var.v
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "user" {
  triggers_replace = terraform_data.swapped.id
  provisioner "local-exec" { command = "test ${var.v} = 1 || test -e tried || ! touch tried" }
}
`

const failedChecks = `
resource "terraform_data" "site" { input = "up" }
check "backup" {
  assert {
    condition     = terraform_data.site.output == "saved"
    error_message = "No backup."
  }
}
check "certificate" {
  assert {
    condition     = terraform_data.site.output != "up"
    error_message = "No certificate."
  }
}
`

// Each warning is in a block of its own, since the engine lists instances in no order.
const warnings = `
resource "terraform_data" "site" { input = "up" }
check "backup" {
  assert {
    condition     = terraform_data.site.output == "saved"
    error_message = "No backup."
  }
  assert {
    condition     = length(terraform_data.site.output) > 5
    error_message = "This message is long enough to be wrapped, at the very column where the engine wraps it, a b c d e f g h i j k l m n o p q r s t u v w x y z a b c d e f g h i j k l m n o p q r s t u v w x y z."
  }
}
check "shape" {
  assert {
    condition = {
      a = terraform_data.site.output, b = [0, 1, 2, 4, 5, 6], c = 3, gone = { x = [1] }, text = "a\nb"
      } == {
      a = "down", b = [0, 1, 3, 4, 5, 6], c = 3, new = [true], text = "c\nb"
    }
    error_message = "Another shape."
  }
  assert {
    condition     = sensitive("${terraform_data.site.output}per") == "lower"
    error_message = "Another secret."
  }
}
check "first_probe" {
  data "external" "first" { program = ["false", terraform_data.site.output] }
  assert {
    condition     = data.external.first.id != ""
    error_message = "No answer."
  }
}
check "second_probe" {
  data "external" "second" { program = ["false", terraform_data.site.output] }
  assert {
    condition     = data.external.second.id != ""
    error_message = "No answer."
  }
}
data "null_data_source" "a" { inputs = { a = terraform_data.site.output } }
data "null_data_source" "b" { inputs = { b = terraform_data.site.output } }
data "null_data_source" "c" {
  count  = var.third ? 1 : 0
  inputs = { c = terraform_data.site.output }
}
variable "third" { default = true }
`

const failures = `
resource "terraform_data" "range" { input = "none" }
resource "terraform_data" "subnet" { input = cidrsubnet(terraform_data.range.output, 1, 1) }
resource "terraform_data" "label" { input = format("%d", terraform_data.range.output) }
resource "terraform_data" "script" {
  provisioner "local-exec" { command = "echo broken; exit 3" }
}
resource "local_file" "blocked" {
  filename = "main.tf/${terraform_data.range.output}"
  content  = ""
}
resource "terraform_data" "checked" {
  input = "up"
  lifecycle {
    postcondition {
      condition     = self.output == "down"
      error_message = "It is up."
    }
  }
}
`

// The engine reports on an operation every ten seconds, and shortens a long id there.
const slowWork = `
variable "v" { default = 1 }
resource "random_string" "long" {
  count            = var.v == 1 ? 1 : 0
  length           = 90
  upper            = false
  lower            = false
  numeric          = false
  override_special = "x"
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 15"
  }
}
data "external" "slow" {
  count   = var.v == 1 ? 0 : 1
  program = ["sh", "-c", "sleep 15; echo {}", timestamp()]
}
`

const ephemeral = `
ephemeral "random_password" "login" { length = 8 }
resource "terraform_data" "user" { depends_on = [ephemeral.random_password.login] }
`

func TestTheWholeApplyTextIsTheEngines(t *testing.T) {
	need(t, "providers")
	const apply = "apply -auto-approve -no-color"
	// tfstage shows a plan's own warnings beside that plan, so these cases compare the apply alone.
	const save, applySaved = "plan -no-color -out=saved", "apply -no-color saved"
	for name, tc := range map[string]struct {
		files string
		lines []string
		skip  bool
	}{
		"changes":      {files: everyChange, lines: []string{apply, apply + " -var=v=2", "destroy -auto-approve -no-color -var=v=2"}},
		"imports":      {files: imports, lines: []string{apply}},
		"saved import": {files: onlyAnImport, lines: []string{save, applySaved}},
		"deposed":      {files: leftDeposed, lines: []string{apply, apply + " -var=v=2", apply + " -var=v=2"}},
		"warnings":     {files: warnings, lines: []string{save, applySaved}},
		"checks":       {files: failedChecks, lines: []string{apply}},
		"framed":       {files: warnings, lines: []string{save + " -var=third=false", "apply saved"}},
		"compact":      {files: warnings, lines: []string{save, "apply -no-color -compact-warnings saved"}},
		"all warnings": {files: warnings, lines: []string{save, "apply -no-color -consolidate-warnings=false saved"}, skip: !engineVersion.Tofu},
		"concise":      {files: imports + failures, lines: []string{apply + " -concise"}, skip: !engineVersion.Tofu},
		"failures":     {files: failures, lines: []string{apply}},
		"slow":         {files: slowWork, lines: []string{apply, apply + " -var=v=2"}},
		"ephemeral":    {files: ephemeral, lines: []string{apply, apply}, skip: !hasEphemeralResources()},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.skip {
				t.Skipf("%s lacks this", engineVersion)
			}
			t.Parallel()
			plain, staged := newProject(t, tc.files), newProject(t, tc.files)
			staged.env = append(staged.env, "NO_COLOR=") // the engine does not heed it
			plain.run(0, "engine", "init")
			staged.run(0, "engine", "init")
			for _, line := range tc.lines {
				code, want := plain.try("engine", strings.Fields(line)...)
				got := staged.run(code, "tfstage", strings.Fields(line)...)
				if strings.HasPrefix(line, "plan") {
					continue
				}
				got = signOfLife.ReplaceAllString(got, "")
				// After the engine's errors, tfstage says where the run stands.
				got, _, _ = strings.Cut(got, "\ntfstage: ")
				if differences := diff.Diff("engine", comparableText(want), "tfstage", comparableText(got)); differences != nil {
					t.Errorf("%s:\n%s", line, differences)
				}
			}
		})
	}
}

func hasEphemeralResources() bool {
	first := map[bool]string{false: "1.10", true: "1.11"}[engineVersion.Tofu]
	return engineVersion.Number.GreaterThanOrEqual(version.Must(version.NewVersion(first)))
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// signOfLife can come at any place on a busy machine.
	signOfLife = regexp.MustCompile(`(?m)^tfstage: .*\.\.\. (\d+m)?\d+s( \(.*\))?\n`)
	// varying is what differs between two runs of the engine: generated ids, and times.
	varying      = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\d{15,}|\d{4}-\d\d-\d\dT[\d:]+Z|after \d+s|\ds elapsed`)
	deposedKey   = regexp.MustCompile(`\(deposed object [0-9a-f]{8}\)`)
	progressLine = regexp.MustCompile(`^((?:data\.|ephemeral\.)?\w+\.\w+(?:\[\d+\])?)(?: \([^)]*\))?: `)
)

// comparableText returns the lines that are not blank. In a stretch of progress lines
// each object's keep their order, but objects are worked on at once, so they are sorted.
func comparableText(printed string) []byte {
	var lines []string
	for line := range strings.Lines(colour.ReplaceAllString(printed, "")) {
		line = varying.ReplaceAllString(strings.TrimSuffix(line, "\n"), "*")
		if strings.HasPrefix(line, "null_resource.swapped (deposed object ") {
			line = deposedKey.ReplaceAllString(line, "(deposed object)") // a key made in this apply is in no event
		}
		if line != "" {
			lines = append(lines, deposedKey.ReplaceAllString(line, "(deposed object *)"))
		}
	}
	object := func(line string) string {
		if strings.Contains(line, ": Refreshing state") {
			return line // an instance's old objects are refreshed beside its current one
		}
		return progressLine.FindStringSubmatch(line)[1]
	}
	for start, end := 0, 0; start < len(lines); start = end + 1 {
		for end = start; end < len(lines) && progressLine.MatchString(lines[end]); {
			end++
		}
		slices.SortStableFunc(lines[start:end], func(a, b string) int { return cmp.Compare(object(a), object(b)) })
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

func TestAnEphemeralResourceIsNoChange(t *testing.T) {
	need(t, "providers")
	if !hasEphemeralResources() {
		t.Skipf("%s lacks them", engineVersion)
	}
	t.Parallel()
	p := newProject(t, ephemeral)
	p.run(0, "engine", "init")
	p.run(2, "tfstage", "plan", "-detailed-exitcode", "-json")
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.run(0, "tfstage", "plan", "-detailed-exitcode", "-json")
	p.run(0, "tfstage", "plan", "-detailed-exitcode")
	p.run(0, "tfstage", "apply", "-input=false")
}
