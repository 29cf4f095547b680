//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path"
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
	help := p.run(0, "tfstage", "explain", "-help") + p.run(0, "tfstage", "plan", "-help")
	flags := slices.Compact(captures(`(?m)^ +--([\w-]+).*\[\$(\w+)\]$`, help))
	if diff := cmp.Diff(flags, captures("(?m)^\\| `-([\\w-]+)[^`]*` \\| `(TFSTAGE_\\w+)` \\|", reference)); diff != "" || len(flags) == 0 {
		t.Errorf("flags (-help +docs):\n%s", diff)
	}
	_, commands, _ := strings.Cut(p.run(0, "tfstage", "help"), "COMMANDS:")
	firstTable, _, _ := strings.Cut(reference, "\n## ")
	if diff := cmp.Diff(captures(`(?m)^   (\w+)  `, commands), captures("(?m)^\\| `([a-z]+)[^`]*` \\|", firstTable)); diff != "" {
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

// manual returns the text of each page outside its fenced blocks, by its path in the checkout.
func (p *project) manual() map[string]string {
	pages, err := fs.Glob(os.DirFS(lab.Root()), "docs/*.md")
	p.check(err)
	prose := map[string]string{}
	for _, page := range append(pages, "README.md") {
		prose[page] = fenced.ReplaceAllString(p.fromCheckout(page), "")
	}
	return prose
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	manual := newProject(t, "").manual()
	for page, prose := range manual {
		for _, link := range captures(`\]\(([^):]+)\)`, prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := os.Stat(filepath.Join(lab.Root(), target)); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(manual[target]), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}

func anchorsOf(prose string) (anchors []string) {
	for _, heading := range captures(`(?m)^#+ (.*)$`, strings.ToLower(prose)) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading, ""), " ", "-"))
	}
	return anchors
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
	p.write("broken.mmd", "flowchart LR\n  a[\"\"]x\"]\n")
	const parse = `cd "$1" && script=$2 && shift 2 && node --input-type=module -e "$script" "$@"`
	p.run(0, "sh", "-c", parse, "sh", installed, parseMermaid, p.path("explain.mmd"))
	p.says(p.run(1, "sh", "-c", parse, "sh", installed, parseMermaid, p.path("broken.mmd")), "Parse error")
}
