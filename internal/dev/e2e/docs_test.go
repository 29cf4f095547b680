//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/dev/lab"
)

func (p *project) fromCheckout(name string) string {
	content, err := os.ReadFile(filepath.Join(lab.Root(), name))
	p.check(err)
	return string(content)
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	t.Parallel()
	p := example(t, "demo")
	printed := p.run(0, "sh", "-c", "yes yes | tfstage apply")
	sample := regexp.MustCompile("(?s)```console\n\\$ tfstage apply\n(.*?)```").FindStringSubmatch(p.fromCheckout("README.md"))[1]
	for line := range strings.Lines(sample) {
		// "…" stands for lines left out, and a terminal echoes the answer.
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "yes"); strings.TrimSpace(line) == "…" {
			continue
		}
		var found bool
		if _, printed, found = strings.Cut(printed, line+"\n"); !found {
			t.Fatalf("the README's line %q is not in the output, or not in that order", line)
		}
	}
}

func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], " "))
	}
	slices.Sort(found)
	return found
}

func TestTheReferenceListsEveryFlagAndCommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	reference := p.fromCheckout("docs/commands.md")
	flags := captures(`(?m)^ +--([\w-]+).*\[\$(\w+)\]$`, p.run(0, "tfstage", "explain", "-help"))
	if diff := cmp.Diff(flags, captures("(?m)^\\| `-([\\w-]+)[^`]*` \\| `(TFSTAGE_\\w+)` \\|", reference)); diff != "" || len(flags) == 0 {
		t.Errorf("flags (-help +docs):\n%s", diff)
	}
	_, commands, _ := strings.Cut(p.run(0, "tfstage", "help"), "COMMANDS:")
	if diff := cmp.Diff(captures(`(?m)^   (\w+)  `, commands), captures("(?m)^\\| `([a-z]+)[^`]*` \\|", reference)); diff != "" {
		t.Errorf("commands (-help +docs):\n%s", diff)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	p := newProject(t, "")
	pages, err := os.ReadDir(filepath.Join(lab.Root(), "docs"))
	p.check(err)
	for _, page := range pages {
		p.says(p.fromCheckout("README.md"), "(docs/"+page.Name()+")")
	}
}

const parseMermaid = `
import { JSDOM } from "jsdom";
import { readFileSync } from "node:fs";
globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const mermaid = (await import("mermaid")).default;
for (const file of process.argv.slice(1)) await mermaid.parse(readFileSync(file, "utf8"));
`

func TestDiagramsParseInMermaid(t *testing.T) {
	slow(t)
	installed, err := lab.Installed("mermaid")
	if err != nil {
		need(t, "mermaid")
	}
	t.Parallel()
	p := newProject(t, `
locals { keys = concat(["\"]; click n0 call x()", "a\nb", "%%{init}%%", "`+"`x`"+` <b> & #1; |", "style n0 fill:#f00;", "end", "日本\\"], [for i in range(300) : "k${i}"]) }
resource "terraform_data" "seed" {
  for_each = toset(concat(local.keys, ["spare"]))
  input    = 0
}
resource "terraform_data" "user" { count = sum([for k in local.keys : terraform_data.seed[k].output]) }`)
	p.write("explain.mmd", p.run(0, "tfstage", "explain", "-format=mermaid"))
	p.run(3, "tfstage", "plan", "-summary=summary.md")
	p.write("summary.mmd", regexp.MustCompile("(?s)```mermaid\n(.*?)```").FindStringSubmatch(p.read("summary.md"))[1])
	p.write("broken.mmd", "flowchart LR\n  a[\"\"]x\"]\n")
	const parse = `cd "$1" && script=$2 && shift 2 && node --input-type=module -e "$script" "$@"`
	p.run(0, "sh", "-c", parse, "sh", installed, parseMermaid, p.path("explain.mmd"), p.path("summary.mmd"))
	p.says(p.run(1, "sh", "-c", parse, "sh", installed, parseMermaid, p.path("broken.mmd")), "Parse error")
}
