//go:build unix

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/dev/lab"
)

func TestDemoExample(t *testing.T) {
	t.Parallel()
	p := example(t, "demo")
	p.run(0, "tfstage", "apply", "-auto-approve", "-report=report.json", "-summary=summary.md")
	if r := p.report(); r.Outcome != "converged" || r.staging() != "network | subnet" || len(r.Stages[2].Changes) != 3 {
		t.Errorf("unexpected report:\n%s", p.read("report.json"))
	}
	p.run(0, "tfstage", "destroy", "-auto-approve", "-summary=summary.md")
	p.says(p.read("summary.md"), "## tfstage apply: converged", "| 2 | applied | 2 | 0 | 0 |",
		"**Plan: ", "<details>", "## tfstage destroy: converged", "### Deletions and replacements")
}

func TestDestroyAndRecreateExample(t *testing.T) {
	t.Parallel()
	p := example(t, "destroy-recreate")
	commands := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(p.read("README.md"))[1]
	for range 2 {
		p.says(p.run(0, "sh", "-ec", commands), "planned without refresh", "Destroy complete! Resources: 1 destroyed.")
		p.holds("terraform_data.cluster", "terraform_data.logs", `terraform_data.pool["blue"]`, `terraform_data.pool["green"]`)
	}
}

func TestPushBetweenExample(t *testing.T) {
	t.Parallel()
	p := example(t, "push-between")
	p.run(0, "sh", "-ec", regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(p.read("README.md"))[1])
	p.holds("terraform_data.registry", "terraform_data.service")
}

func TestLayersExample(t *testing.T) {
	t.Parallel()
	p := example(t, "layers")
	p.followPage(fencesOf(p.fromCheckout("examples/layers/README.md"))...)
	p.holds()
	if diff := cmp.Diff("+network +cluster push +addons +app -app -addons -cluster -network", strings.Join(strings.Fields(p.read("log")), " ")); diff != "" {
		t.Errorf("the order of events (-want +got):\n%s", diff)
	}
}

var bootstrapped = []string{"terraform_data.account", `terraform_data.network["north"]`, `terraform_data.network["south"]`}

func TestBootstrapExample(t *testing.T) {
	t.Parallel()
	p := example(t, "ci-bootstrap")
	p.run(1, "sh", "bootstrap.sh", "false")
	p.holds()
	p.says(p.run(0, "sh", "bootstrap.sh", "ls"), "More stages remain", "Apply complete!")
	p.holds(bootstrapped...)

	need(t, "conftest")
	const policy = "-check=conftest test -p no-deletions.rego -"
	p.says(p.run(1, "tfstage", "destroy", "-auto-approve", policy), "terraform_data.account would be deleted")
	p.run(0, "tfstage", "destroy", "-auto-approve")
	if printed := p.run(0, "tfstage", "apply", "-auto-approve", policy); strings.Count(printed, "1 passed") != 2 {
		t.Errorf("want one check for each of two stages:\n%s", printed)
	}
}

func TestTerragruntExample(t *testing.T) {
	need(t, "terragrunt")
	p := example(t, "terragrunt")
	p.env = append(p.env, "TG_TF_PATH=tfstage", "TG_NON_INTERACTIVE=true", "TG_PARALLELISM=2")
	// A fourth unit beside the first runs in parallel with it.
	p.write("spare/main.tf", p.read("network/main.tf"))
	p.write("spare/terragrunt.hcl", "")
	if printed := p.run(0, "terragrunt", "run", "--all", "apply"); strings.Count(printed, "Stage 2 of 2: ") != 3 {
		t.Errorf("want three staged units:\n%s", printed)
	}
	p.says(p.run(0, "terragrunt", "run", "--working-dir", "dns", "--", "state", "list"), `terraform_data.record["node-in-subnet-west"]`)
	p.says(p.run(0, "terragrunt", "run", "--all", "destroy"), "Resources: 3 destroyed", "Resources: 2 destroyed")
	p.says(p.run(0, "terragrunt", "run", "--working-dir", "network", "--", "plan", "-destroy"), "No changes")
}

func TestKubernetesExample(t *testing.T) {
	slow(t)
	need(t, "providers", "kube-apiserver")
	t.Parallel()
	p := example(t, "kubernetes-crd")
	p.serve(t, "kube")
	p.run(0, "tfstage", "init")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve", "-var", "skip_certificate_check=true"), "kubernetes_manifest.backup_kind (needed)")
	p.holds("kubernetes_manifest.backup_kind", "kubernetes_manifest.nightly")
}

func TestAdviceOnADefinitionWorksWhenFollowed(t *testing.T) {
	slow(t)
	need(t, "providers", "kube-apiserver")
	t.Parallel()
	p := example(t, "kubernetes-crd")
	p.serve(t, "kube")
	p.env = append(p.env, "TF_VAR_skip_certificate_check=true")
	p.run(0, "engine", "init")
	p.says(p.run(0, "tfstage", "explain"), "Move kubernetes_manifest.backup_kind into a configuration of its own")
	const definition, object = `resource "kubernetes_manifest" "backup_kind"`, `resource "kubernetes_manifest" "nightly"`
	first, rest, _ := strings.Cut(p.read("main.tf"), object)
	settings, _, _ := strings.Cut(first, definition)
	p.write("first/main.tf", first)
	p.write("main.tf", settings+object+rest)
	p.run(0, "engine", "-chdir=first", "init")
	p.run(0, "engine", "-chdir=first", "apply", "-auto-approve")
	p.run(0, "engine", "apply", "-auto-approve")
	p.holds("kubernetes_manifest.nightly")
}

// vendored returns a project on the AWS mock with a public module in "module".
func vendored(t *testing.T, p *project, module string) *project {
	slow(t)
	source, err := lab.Installed("vendor/" + module)
	if err != nil {
		t.Skip(err)
	}
	t.Parallel()
	p.check(os.CopyFS(p.path("module"), os.DirFS(source)))
	p.serve(t, "aws")
	return p
}

func TestECSExample(t *testing.T) {
	p := vendored(t, example(t, "ecs-secret"), "ecs-5.12.0")
	p.write("main.tf", regexp.MustCompile(`source += "terraform-aws-modules.*\n.*version.*`).ReplaceAllString(p.read("main.tf"), `source = "./module"`))
	p.run(0, "tfstage", "init")
	p.says(p.run(0, "tfstage", "explain"), "waits for aws_secretsmanager_secret.api_key.arn", "try() at module/main.tf:104", "of module.")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve"), "Stage 1 applied: 1 added", "Stage 2 of 2: ")
}

func TestEKSBehindAnUpdate(t *testing.T) {
	p := vendored(t, newProject(t, `
variable "rules" { default = "v1" }
resource "aws_ssm_parameter" "rules" {
  name  = "/rules"
  type  = "String"
  value = var.rules
}
module "eks" {
  source     = "./module"
  create     = false
  depends_on = [aws_ssm_parameter.rules]
}`), "eks-18.30.2")
	p.run(0, "tfstage", "init")
	p.run(0, "engine", "apply", "-auto-approve", "-target=aws_ssm_parameter.rules")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve", "-var", "rules=v2"), "through depends_on of module.eks", "Stage 1 applied: 0 added, 1 changed")
}
