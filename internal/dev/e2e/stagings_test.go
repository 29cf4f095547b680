//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Each archive in testdata/stagings starts with the targets of its early stages,
// as "want: a b | c". Later lines of the comment say what it shows.
func TestSmallestStages(t *testing.T) {
	eachArchive(t, "stagings", func(t *testing.T, archive *txtar.Archive) {
		want, _, _ := strings.Cut(strings.TrimPrefix(string(archive.Comment), "want: "), "\n")
		p := newProject(t, string(txtar.Format(&txtar.Archive{Files: archive.Files})))
		p.run(0, "engine", "get")
		printed := p.run(0, "tfstage", "apply", "-auto-approve", "-report=report.json", "-verbose")
		if got := p.report().staging(); got != want {
			t.Errorf("staged %q, want %q:\n%s", got, want, printed)
		}
		if plans, most := strings.Count(printed, " -out="), strings.Count(want, "|")+3; plans > most {
			t.Errorf("%d plans, want at most %d:\n%s", plans, most, printed)
		}
		p.run(0, "engine", "plan", "-detailed-exitcode")
	})
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	const root = "mein Büro/環境"
	p.write(root+"/größe der Zonen.tf", windows("variable \"名前\" { type = list(string) }\n"+
		"resource \"terraform_data\" \"zoné\" { input = var.名前 }\nresource \"terraform_data\" \"spare\" {}\n"+
		"module \"réseau\" {\n source = \"./linked\"\n links = { for z in terraform_data.zoné.output : z => terraform_data.spare.id }\n}\n"))
	p.write(root+"/mes valeurs.tfvars", windows("名前 = [\"東\", \"é\"]\n"))
	p.write("shared modules/net/main.tf", windows("variable \"links\" {}\n/* 日本 */ resource \"terraform_data\" \"link\" { for_each = var.links }\n"))
	p.check(os.Symlink(p.path("shared modules/net"), p.path(root+"/linked")))
	p.check(os.Symlink("user@host.1234", p.path(root+"/.#main.tf")))
	for _, leftover := range []string{"main.tf~", "#main.tf#", ".main.tf.swp", "._main.tf", "main.tf.bak", "folder.tf/x"} {
		p.write(root+"/"+leftover, "resource { broken")
	}
	p.run(0, "tfstage", "-chdir="+root, "init")
	p.says(p.run(0, "tfstage", "-chdir="+root, "apply", "-auto-approve", "-var-file", "mes valeurs.tfvars", "-report=report.json"), "main.tf:2", "4 added")
	if got := p.report().staging(); got != "zoné" {
		t.Errorf("staged %q, want zoné", got)
	}
	p.run(0, "engine", "-chdir="+root, "plan", "-detailed-exitcode", "-var-file=mes valeurs.tfvars")
}

func TestADownloadedModuleUnderAnotherDataFolder(t *testing.T) {
	t.Parallel()
	need(t, "git")
	p := newProject(t, "-- repo/sub/main.tf --\nresource \"terraform_data\" \"seed\" {}\n"+
		"resource \"terraform_data\" \"user\" { for_each = toset([terraform_data.seed.id]) }\n")
	p.run(0, "sh", "-c", "cd repo && git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm module")
	p.write("main.tf", "module \"m\" { source = \"git::file://"+p.path("repo")+"//sub\" }\n")
	p.env = append(p.env, "TF_DATA_DIR="+p.path("../data"))
	p.run(0, "tfstage", "init")
	p.says(p.run(0, "tfstage", "apply", "-auto-approve"), "module.m.terraform_data.seed (needed)")
}
