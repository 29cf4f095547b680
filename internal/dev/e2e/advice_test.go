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
		advised.follow(archive)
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

func (p *project) follow(archive *txtar.Archive) {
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
	var explanation struct {
		Blockers []struct {
			Sources []struct {
				Change struct {
					File, Text string
					NewText    string `json:"new_text"`
				}
			}
		}
	}
	p.check(json.Unmarshal([]byte(p.run(0, "tfstage", "explain", "-format=json")), &explanation))
	change := explanation.Blockers[0].Sources[0].Change
	p.write(change.File, strings.Replace(p.read(change.File), change.Text, change.NewText, 1))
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
		"+ /* 日本 */ resource \"terraform_data\" \"b\" { for_each = { for index, value in [terraform_data.zoné.id] : index => value } }\n")
}
