//go:build unix

package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tfstage/internal/dev/lab"
)

// Each archive is a blocked configuration. Its comment has what explain "says:", any "flag:" for it, what it "needs:", and the release it works "from:".
// Files under followed/ are the advice carried out, and followed/first/ is a configuration to apply before the rest.
// With none, the changed lines that explain gives are put in.
func TestAdviceWorksWhenFollowed(t *testing.T) {
	eachArchive(t, "advice", func(t *testing.T, archive *txtar.Archive) {
		flags := directives(archive, "flag")
		staged, advised := adviceProject(t, archive), adviceProject(t, archive)
		advised.says(advised.run(3, "tfstage", append([]string{"explain", "-fail-if-blocked"}, flags...)...), directives(archive, "says")...)
		advised.follow(archive, nil)
		advised.run(0, "tfstage", "explain", "-fail-if-blocked")
		advised.run(0, "engine", "apply", "-auto-approve")

		staged.run(0, "tfstage", append([]string{"apply", "-auto-approve"}, flags...)...)
		built := advised.instances()
		if advised.read("first/main.tf") != "" {
			built = append(built, strings.Fields(advised.run(0, "engine", "-chdir=first", "state", "list"))...)
		}
		if diff := cmp.Diff(managedBlocks(staged.instances()), managedBlocks(built)); diff != "" {
			t.Errorf("the advice changes the resources (-staged +advised):\n%s", diff)
		}
	})
}

// A stack that exists is blocked again when a prerequisite is to be replaced. Advice that cannot be
// carried out for the user has to say what the objects need; the archive has those words under "live:".
func TestAdviceRebuildsNothingOnALiveStack(t *testing.T) {
	slow(t)
	eachArchive(t, "advice", func(t *testing.T, archive *txtar.Archive) {
		flags := directives(archive, "flag")
		p := adviceProject(t, archive)
		flags = append(flags, "-replace="+p.firstAdvice(flags).Address)
		p.run(0, "tfstage", append([]string{"apply", "-auto-approve"}, directives(archive, "flag")...)...)
		if words := directives(archive, "live"); len(words) > 0 {
			p.says(p.run(0, "tfstage", append([]string{"explain"}, flags...)...), words...)
			return
		}
		p.follow(archive, flags)
		if planned := p.run(0, "engine", "plan", "-no-color"); regexp.MustCompile(`be (destroyed|replaced|created)`).MatchString(planned) {
			t.Errorf("the advice rebuilds something:\n%s", planned)
		}
	})
}

func directives(archive *txtar.Archive, name string) (values []string) {
	for line := range strings.Lines(string(archive.Comment)) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), name+": "); found {
			values = append(values, value)
		}
	}
	return values
}

func adviceProject(t *testing.T, archive *txtar.Archive) *project {
	p := newProject(t, string(txtar.Format(&txtar.Archive{Files: archive.Files})))
	key, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	p.check(err)
	p.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	for _, release := range directives(archive, "from") {
		if recent, _ := condition("from:" + release); !recent {
			t.Skip("this engine is too old")
		}
	}
	needs := directives(archive, "needs")
	if len(needs) > 0 {
		need(t, "providers")
	}
	if !slices.Contains(needs, "actions") {
		p.run(0, "engine", "init")
		return p
	}
	if engineVersion.Tofu {
		t.Skip("this engine has no actions")
	}
	plugins, err := lab.Installed("plugins-actions")
	p.check(err)
	p.run(0, "engine", "init", "-plugin-dir="+plugins)
	return p
}

func (p *project) follow(archive *txtar.Archive, flags []string) {
	inWords := false
	for _, file := range archive.Files {
		if name, found := strings.CutPrefix(file.Name, "followed/"); found {
			inWords = true
			p.write(name, string(file.Data))
		}
	}
	if p.read("first/main.tf") != "" {
		p.run(0, "engine", "-chdir=first", "apply", "-auto-approve")
	}
	if inWords {
		return
	}
	change := p.firstAdvice(flags).Change
	p.write(change.File, strings.Replace(p.read(change.File), change.Text, change.NewText, 1))
	p.write("moved.tf", change.Moved)
}

type prerequisite struct {
	Address string
	Change  struct {
		File, Text, Moved string
		NewText           string `json:"new_text"`
	}
}

func (p *project) firstAdvice(flags []string) prerequisite {
	var explanation struct {
		Blockers []struct{ Sources []prerequisite }
	}
	p.check(json.Unmarshal([]byte(p.run(0, "tfstage", append([]string{"explain", "-format=json"}, flags...)...)), &explanation))
	return explanation.Blockers[0].Sources[0]
}

// managedBlocks returns the block of each managed instance, since advice may change keys and drop data sources.
func managedBlocks(instances []string) (blocks []string) {
	for _, instance := range instances {
		if !strings.Contains("."+instance, ".data.") {
			blocks = append(blocks, regexp.MustCompile(`\[.*?\]`).ReplaceAllString(instance, ""))
		}
	}
	slices.Sort(blocks)
	return blocks
}

func TestAChangedLineOfAFileSavedOnWindows(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("größe.tf", "\ufeffresource \"terraform_data\" \"zoné\" {}\r\n/* 日本 */ resource \"terraform_data\" \"b\" { for_each = toset([terraform_data.zoné.id]) }\r\n# end\r\n")
	p.says(p.run(0, "tfstage", "explain"), "Change größe.tf:2:",
		"+ /* 日本 */ resource \"terraform_data\" \"b\" { for_each = { zoné = terraform_data.zoné.id } }\n")
}

func TestNoAdviceShiftsWhatExists(t *testing.T) {
	t.Parallel()
	const services = `resource "terraform_data" "service" { for_each = toset(["a", "b"]) }` + "\n"
	for name, c := range map[string]struct{ files, unwanted string }{
		"positions where there are names": {services + `module "buckets" {
  source = "./buckets"
  ids    = [for service in terraform_data.service : service.id]
}
-- buckets/main.tf --
variable "ids" {}
resource "terraform_data" "bucket" { for_each = toset(var.ids) }
`, "Key by position"},
		"a function that has changed the list": {services + `locals { ids = compact(concat([for service in terraform_data.service : service.id], [""])) }
resource "terraform_data" "bucket" { count = length(local.ids) }`, "Leave out compact()"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.files)
			p.run(0, "engine", "init")
			p.run(0, "tfstage", "apply", "-auto-approve")
			if advice := p.run(3, "tfstage", "explain", "-fail-if-blocked", `-replace=terraform_data.service["a"]`); strings.Contains(advice, c.unwanted) {
				t.Errorf("this advice would change existing objects:\n%s", advice)
			}
		})
	}
}

func TestAdviceSaysWhenNewKeysChangeAnOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, `resource "terraform_data" "service" {
  for_each = { a = "z", b = "y" }
  input    = each.value
}
resource "terraform_data" "bucket" { for_each = toset([for service in terraform_data.service : "bucket-${service.output}"]) }
resource "terraform_data" "first" { triggers_replace = values(terraform_data.bucket)[0].id }`)
	p.run(0, "tfstage", "apply", "-auto-approve")
	p.write("main.tf", strings.Replace(p.read("main.tf"), "service.output}", `service.id == "" ? "" : service.input}`, 1))
	p.says(p.run(0, "tfstage", "explain", `-replace=terraform_data.service["a"]`), "in another order", `from = terraform_data.bucket["bucket-z"]`)
}
