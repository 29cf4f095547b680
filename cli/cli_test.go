//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tfstage/cli/ui"
)

// scriptedEngine plans and applies one bucket.
const scriptedEngine = `#!/bin/sh
for word; do case $word in -out=*) : >"${word#-out=}" ;; -help) echo "Usage: engine $1"; exit ;; esac; done
case $1 in -chdir=*) shift; for word; do case $word in -out=*) : >"${word#-out=}" ;; esac; done ;; esac
case $1 in
version) echo '{"terraform_version": "1.9.0", "terraform_outdated": false}' ;;
plan) printf 'Terraform will perform the following actions:\n\n  # aws_s3_bucket.logs will be created\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n'; exit 2 ;;
show) echo '{"format_version": "1.2", "resource_changes": [{"address": "aws_s3_bucket.logs", "mode": "managed", "type": "aws_s3_bucket", "name": "logs", "change": {"actions": ["create"], "after": {}}}]}' ;;
apply) printf 'aws_s3_bucket.logs: Creating...\naws_s3_bucket.logs: Creation complete after 1s\n\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n' ;;
*) echo "no $1 here" >&2; exit 7 ;;
esac
`

func TestCommandsRunWithAScriptedEngine(t *testing.T) {
	for line, tc := range map[string]struct {
		answer, says, file, holds string
		code                      int
	}{
		"help":                     {says: "explain     say why"},
		"apply -help":              {says: "engine:\n\nUsage: engine apply"},
		"explain -help":            {says: "--max-stages N [$TFSTAGE_MAX_STAGES]\n       stop after N stages (default: 25)"},
		"completion zsh":           {says: "-between= -check= -check-preview= -continue "},
		"completion fish":          {says: "allow-early-destroy"},
		"completion csh":           {code: 1, says: "name a shell"},
		"version":                  {says: "}\ntfstage "},
		"history":                  {says: "No runs are recorded"},
		"history -all":             {code: 1, says: "history does not take -all"},
		"import aws_vpc.a id":      {code: 7, says: "no import here"},
		"plan -detailed-exitcode":  {code: 2, says: "Plan: 1 to add"},
		"plan -out=p -lock=false":  {says: "run:\n    tfstage apply -lock=false p\n"},
		"plan -timings=main.tf":    {code: 1, says: "cannot use main.tf for -timings"},
		"plan -report=no/r":        {code: 1, says: "cannot write the file of -report"},
		"plan -out -report=r a b":  {code: 1, says: "that many arguments"},
		"plan -first=[ -report=r":  {code: 1, file: "r", holds: `"outcome": "failed"`},
		"explain":                  {says: "Nothing is blocked: one apply is enough."},
		"explain -format=tftest":   {says: "a test needs no early runs"},
		"apply -summary=s":         {answer: "yes\n", says: "Apply complete!", file: "s", holds: "create <code>aws_s3_bucket.logs</code>"},
		"apply":                    {answer: "y\n", code: 1, says: "stage 1 was not approved"},
		"apply -input=false":       {answer: "yes\n", code: 1, says: "input is turned off"},
		"apply -check=false":       {answer: "yes\n", code: 1, says: "No stage was applied."},
		"apply -check=env>seen":    {answer: "yes\n", file: "seen", holds: "TFSTAGE_STAGE_LAST=true"},
		"apply -engine=no-such-tf": {code: 1, says: `"no-such-tf" was not found`},
	} {
		t.Run(line, func(t *testing.T) {
			dir := t.TempDir()
			t.Chdir(dir)
			t.Setenv("TF_WORKSPACE", "default")
			for name, content := range map[string]string{"engine": scriptedEngine, "main.tf": `resource "aws_s3_bucket" "logs" {}`, "answer": tc.answer} {
				if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			in, err := os.Open("answer")
			if err != nil {
				t.Fatal(err)
			}
			defer in.Close()
			var out, errOut strings.Builder
			code, err := run(strings.Fields("tfstage "+line), environment{"TFSTAGE_ENGINE": filepath.Join(dir, "engine"), "NO_COLOR": "1"}.lookUp, ui.Streams{In: in, Out: &out, Err: &errOut})
			if err != nil {
				code = exitFailed
			}
			if said := fmt.Sprint(out.String(), errOut.String(), err); code != tc.code || !strings.Contains(said, tc.says) {
				t.Errorf("exit code %d, want %d and %q in:\n%s", code, tc.code, tc.says, said)
			}
			if tc.file != "" {
				if content, err := os.ReadFile(tc.file); err != nil || !strings.Contains(string(content), tc.holds) {
					t.Errorf("%s lacks %q (%v):\n%s", tc.file, tc.holds, err, content)
				}
			}
		})
	}
}
