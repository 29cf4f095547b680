//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const inheritedCreateFirst = `variable "release" { default = 1 }
resource "terraform_data" "image" {
  triggers_replace = var.release
  provisioner "local-exec" { command = "test ! -e outage" }
}
resource "terraform_data" "server" {
  count            = terraform_data.image.id == "" ? 0 : 1
  triggers_replace = terraform_data.image.id
  lifecycle { create_before_destroy = true }
}
`

var release2 = []string{"apply", "-auto-approve", "-allow-early-destroy", "-var=release=2"}

func (p *project) holdsNothingLeftOver() {
	p.t.Helper()
	if state := p.read("terraform.tfstate"); strings.Contains(state, "tfstage_keep") || strings.Contains(state, "deposed") {
		p.t.Fatalf("a helper or an old object is left:\n%s", state)
	}
}

// No engine documents that an apply leaves the old object of a block which is only a dependency.
func TestEveryEngineKeepsTheOldObjectForAHelper(t *testing.T) {
	slow(t)
	for _, engine := range []string{"terraform-1.5.7", "terraform-1.7.5", "terraform-1.10.3", "terraform-1.15.5", "tofu-1.9.1", "tofu-1.11.5"} {
		t.Run(engine, func(t *testing.T) {
			need(t, engine)
			t.Parallel()
			p := newProject(t, inheritedCreateFirst)
			p.env = append(p.env, "TFSTAGE_ENGINE="+engine)
			p.run(0, "tfstage", "apply", "-auto-approve")
			var order []string
			for _, match := range regexp.MustCompile(`(image|server)\S*: (Creation|Destruction) complete`).FindAllStringSubmatch(p.run(0, "tfstage", release2...), -1) {
				order = append(order, match[2]+" of "+match[1])
			}
			if got := strings.Join(order, ", "); got != "Creation of image, Creation of server, Destruction of server, Destruction of image" {
				t.Errorf("the order is: %s", got)
			}
			p.holdsNothingLeftOver()
		})
	}
}

func TestAnEngineThatDeletesTheOldObjectAfterAllIsNoticed(t *testing.T) {
	t.Parallel()
	p := newProject(t, inheritedCreateFirst)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.write("deleting", "#!/bin/sh\ncase \"$*\" in *-target=terraform_data.tfstage_keep*) set -- \"$@\" -target=terraform_data.image;; esac\nexec \"$TFSTAGE_ENGINE\" \"$@\"\n")
	p.says(p.run(0, "tfstage", append(release2, "-engine=./deleting")...), "stage 1 was to keep the old objects of terraform_data.image, but the engine has deleted them")
	p.holdsNothingLeftOver()
}

func TestAStageWithAHelperThatFailsLeavesNothingBehindInTheEnd(t *testing.T) {
	t.Parallel()
	p := newProject(t, inheritedCreateFirst)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.write("outage", "")
	p.says(p.run(1, "tfstage", release2...), "stage 1 failed")
	p.check(os.Remove(filepath.Join(p.dir, "outage")))
	p.says(p.run(0, "tfstage", release2...), "Stage 1 applied: 1 added, 0 changed, 0 destroyed")
	p.holdsNothingLeftOver()
}

func TestADestroyAfterSuchAStageCountsEveryObject(t *testing.T) {
	t.Parallel()
	p := newProject(t, inheritedCreateFirst)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.run(1, "tfstage", append(release2, "-max-stages=1")...)
	p.says(p.run(0, "tfstage", "destroy", "-auto-approve", "-var=release=2", "-report=report.json"), "0 to change, 3 to destroy", "Resources: 3 destroyed")
	if report := p.read("report.json"); strings.Contains(report, `"applied": false`) || strings.Contains(report, "tfstage_keep") {
		t.Errorf("the report has a helper, or a change that is not applied:\n%s", report)
	}
	p.holdsNothingLeftOver()
}

func TestAReviewThatKeepsAnOldObjectDoesNotCoverDeletingIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, `variable "release" { default = 1 }
resource "terraform_data" "size" { input = var.release }
resource "terraform_data" "image" {
  count            = terraform_data.size.output > 0 ? 1 : 0
  triggers_replace = var.release
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "server" {
  count = terraform_data.image[0].id == "" ? 0 : 1
  input = terraform_data.image[0].id
}`)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.write("failing", "#!/bin/sh\ncase \"$*\" in *-target=terraform_data.tfstage_keep*) echo 'Error: No' >&2; exit 1;; esac\nexec \"$TFSTAGE_ENGINE\" \"$@\"\n")
	p.says(p.run(3, "tfstage", append(release2, "-continue", "-engine=./failing")...), "is planned without tfstage's own files", "the preview keeps its old object for its users")
	p.run(0, "tfstage", append(release2, "-continue")...)
	p.holdsNothingLeftOver()
}

func TestAnOldObjectGoesBeforeWhatOnlyItUsed(t *testing.T) {
	t.Parallel()
	const image = `resource "terraform_data" "image" {
  triggers_replace = %s
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 1"
  }
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "server" { count = terraform_data.image.id == "" ? 0 : 1 }
`
	p := newProject(t, fmt.Sprintf(image, "terraform_data.base.id")+`resource "terraform_data" "base" {}`)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.write("main.tf", fmt.Sprintf(image, `"own"`))
	output := p.run(0, "tfstage", "apply", "-auto-approve", "-allow-early-destroy")
	if !regexp.MustCompile(`(?s)image: Destruction complete.*base: Destroying`).MatchString(output) {
		t.Errorf("the base goes before the old image:\n%s", output)
	}
}
