//go:build unix

package e2e

// These tests follow the manual as a reader would. They go by a page's fenced blocks, in order:
//
//   - "```hcl file=NAME", or any other language, writes that file.
//   - "```diff file=NAME" edits it. The old lines have to be there, one after another.
//   - "```console" runs each "$ " line, and looks for the lines below it in the output.
//     A line "…" stands for any lines, and "…" within a line for any text.
//     "Enter a value: yes" is typed at a terminal. A command has to exit 1 if
//     "Error: " is shown, and otherwise 0, unless "$ echo $?" follows it.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// fence is a fenced block of a Markdown page.
type fence struct{ language, file, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+))?\n(.*?)^```$")

func fencesOf(markdown string) (fences []fence) {
	for _, match := range fenced.FindAllStringSubmatch(markdown, -1) {
		fences = append(fences, fence{language: match[1], file: match[2], text: match[3]})
	}
	return fences
}

func (p *project) followPage(fences ...fence) {
	p.t.Helper()
	for _, f := range fences {
		switch {
		case f.language == "console":
			for _, shown := range shownCommands(f.text) {
				p.reproduce(shown)
			}
		case f.file == "": // it only illustrates
		case f.language == "diff":
			p.edit(f.file, f.text)
		default:
			p.write(f.file, f.text)
		}
	}
}

func (p *project) edit(file, diff string) {
	p.t.Helper()
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		sign, text := line[0], line[1:]
		if sign == '\n' {
			text = line
		}
		if sign != '+' {
			before.WriteString(text)
		}
		if sign != '-' {
			after.WriteString(text)
		}
	}
	p.says(p.read(file), before.String())
	p.write(file, strings.Replace(p.read(file), before.String(), after.String(), 1))
}

// shownCommand is a command of a console block, with what the page says that it does.
type shownCommand struct {
	line, output string
	code         int
}

func shownCommands(console string) (commands []shownCommand) {
	for _, entry := range regexp.MustCompile(`(?m)^\$ `).Split(console, -1)[1:] {
		line, output, _ := strings.Cut(entry, "\n")
		code, err := strconv.Atoi(strings.TrimSpace(output))
		switch {
		case line == "echo $?" && err == nil:
			commands[len(commands)-1].code = code
		case strings.Contains(output, "Error: "):
			commands = append(commands, shownCommand{line: line, output: output, code: 1})
		default:
			commands = append(commands, shownCommand{line: line, output: output})
		}
	}
	return commands
}

const (
	question = "Enter a value:"
	answered = question + " yes"
)

func (p *project) reproduce(shown shownCommand) {
	p.t.Helper()
	code, printed := p.answering(strings.Count(shown.output, answered), `terraform() { engine "$@"; }; `+shown.line)
	printed = asInTheManual(printed)
	p.check(silentFault(printed, false))
	if code != shown.code {
		p.t.Fatalf("%s exited %d, want %d:\n%s", shown.line, code, shown.code, printed)
	}
	if missing := firstMissing(shown.output, printed); missing != "" {
		p.t.Fatalf("%s does not print these lines, or not in this order:\n%s\nIt prints:\n%s", shown.line, missing, printed)
	}
}

// answering runs a script and types yes at so many questions. Only stdin is a terminal, which keeps the progress bar out of the output.
func (p *project) answering(questions int, script string) (code int, printed string) {
	p.t.Helper()
	var output transcript
	cmd := p.command("sh", "-c", script)
	cmd.Stdout, cmd.Stderr = &output, &output
	keys, stdin, err := pty.Open()
	p.check(err)
	defer keys.Close()
	defer stdin.Close()
	if questions > 0 {
		cmd.Stdin = stdin
	}
	p.check(cmd.Start())
	for asked := 1; asked <= questions; asked++ {
		p.await(&output, question, asked)
		_, err = fmt.Fprintln(keys, "yes")
		p.check(err)
	}
	_, _ = keys.WriteString("\x04") // ends the input, so that a question too many cannot hang; the command may have ended
	_ = cmd.Wait()                  // the exit code tells
	return cmd.ProcessState.ExitCode(), output.String()
}

// asInTheManual returns output as a terminal would show it with Terraform, but without colour.
func asInTheManual(printed string) string {
	printed = regexp.MustCompile(`\x1b\[[\d;]*m`).ReplaceAllString(printed, "")
	// Only a slow run says what it is doing.
	printed = regexp.MustCompile(`(?m)^tfstage: .*\.\.\. \d.*\n`).ReplaceAllString(printed, "")
	printed = strings.NewReplacer("OpenTofu", "Terraform", question+" ", answered+"\n").Replace(printed)
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(printed, "")
}

// firstMissing returns the first run of shown lines that is not printed after the run before it.
func firstMissing(shown, printed string) string {
	for _, lines := range regexp.MustCompile(`(?m)^…\n`).Split(shown, -1) {
		at := regexp.MustCompile(`(?m)^` + strings.ReplaceAll(regexp.QuoteMeta(lines), "…", ".*")).FindStringIndex(printed)
		if at == nil {
			return lines
		}
		printed = printed[at[1]:]
	}
	return ""
}

func TestShownOutputHasToBePrintedInOrder(t *testing.T) {
	for name, tc := range map[string]struct{ shown, missing string }{
		"all":            {shown: "one\ntwo\nthree\n"},
		"lines skipped":  {shown: "one\n…\nthree\n"},
		"text skipped":   {shown: "t…o\nthree\n"},
		"unmarked gap":   {shown: "one\nthree\n", missing: "one\nthree\n"},
		"other order":    {shown: "two\n…\none\n", missing: "one\n"},
		"part of a line": {shown: "hree\n", missing: "hree\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := firstMissing(tc.shown, "one\ntwo\nthree\n"); got != tc.missing {
				t.Errorf("%q is missing, want %q", got, tc.missing)
			}
		})
	}
}

// quotesErrors marks the test of a page that quotes the engine's errors, which each release words differently.
func quotesErrors(t *testing.T) {
	t.Helper()
	if recent, _ := condition("from:1.15"); !recent || engineVersion.Tofu {
		t.Skip("the page quotes Terraform 1.15")
	}
}

func TestDocsReadmeShowsRealOutput(t *testing.T) {
	quotesErrors(t)
	t.Parallel()
	p := newProject(t, "")
	p.followPage(fencesOf(p.fromCheckout("README.md"))...)
	p.holds("terraform_data.network", `terraform_data.subnet["east"]`, `terraform_data.subnet["west"]`)
}

func TestDocsGettingStartedWorksWhenFollowed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.followPage(fencesOf(p.fromCheckout("docs/getting-started.md"))...)
	p.says(p.run(0, "tfstage", "history"), "destroy")
	p.holds()
}

func TestDocsCIWorksWhenFollowed(t *testing.T) {
	need(t, "conftest")
	t.Parallel()
	p := newProject(t, "")
	p.followPage(fencesOf(p.fromCheckout("docs/getting-started.md"))[0])
	p.followPage(fencesOf(p.fromCheckout("docs/ci.md"))...)
	p.says(p.read("summary.md"), "terraform_data.subnet")
	p.holds("terraform_data.image", "terraform_data.logs", "terraform_data.network",
		`terraform_data.subnet["east"]`, `terraform_data.subnet["west"]`)
}

func TestDocsTroubleshootingFixesLast(t *testing.T) {
	slow(t)
	quotesErrors(t)
	need(t, "providers")
	t.Parallel()
	entries := 0
	for _, section := range regexp.MustCompile(`\n##+ `).Split(newProject(t, "").fromCheckout("docs/troubleshooting.md"), -1) {
		heading, _, _ := strings.Cut(section, "\n")
		fences := fencesOf(section)
		if len(fences) == 0 {
			continue
		}
		entries++
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			if len(fences) == 2 { // the engine gives no error, so the page shows the whole run
				p := newProject(t, "")
				p.followPage(fences[0])
				p.run(0, "engine", "init")
				p.followPage(fences[1])
				return
			}
			if !slices.EqualFunc(fences, []string{"hcl", "console", "diff"}, func(f fence, language string) bool { return f.language == language }) {
				t.Fatal("want a configuration, its error and the fix")
			}
			troubleshoot(t, fences[0], fences[1], fences[2])
		})
	}
	if entries == 0 {
		t.Error("the page has no configurations")
	}
}

// troubleshoot checks that the error comes, that tfstage gets past it if it is the engine's, and that after the fix one plain apply works.
func troubleshoot(t *testing.T, configuration, failure, fix fence) {
	commands := shownCommands(failure.text)
	setUp, failing := commands[:len(commands)-1], commands[len(commands)-1]
	fresh := func(fences ...fence) *project {
		p := newProject(t, "")
		p.followPage(fences...)
		for _, shown := range setUp {
			p.reproduce(shown)
		}
		p.run(0, "engine", "init")
		return p
	}
	fresh(configuration).reproduce(failing)
	if strings.HasPrefix(failing.line, "terraform ") {
		fresh(configuration).run(0, "tfstage", "apply", "-auto-approve")
	}
	fresh(configuration, fix).run(0, "engine", "apply", "-auto-approve")
}
