package runner

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/runner/internal/process"
)

func release(name string) Version {
	number, tofu := strings.CutPrefix(name, "tofu ")
	return Version{Tofu: tofu, Number: version.Must(version.NewVersion(number))}
}

func flagsOf(line string) cmdline.Flags { return cmdline.Parse(strings.Fields(line), nil) }

func TestExactArguments(t *testing.T) {
	user := flagsOf("-auto-approve -no-color -var a=1 -target=x.y -replace=x.z -backup=b -compact-warnings -parallelism 2")
	stage := PlanRequest{Targets: []addr.Addr{{Name: "s.t"}}, Replace: []addr.Addr{{Name: "o.w"}}}
	hidden := process.MarkEnvironment(flagsOf("-var first=1 -var secret=it's -var last=2"), []string{`TF_CLI_ARGS_apply=-var "secret=it's"`})
	newer := flagsOf("-minimal-refresh -policies dir -suppress-forget-errors -json-into=events.json")
	const planned = " -input=false -detailed-exitcode=true -out=F | "
	for name, tc := range map[string]struct {
		call process.Call
		want string
	}{
		"a full plan":        {planCall(process.Call{Flags: user}, PlanRequest{}, "F"), "plan -var a=1 -target=x.y -compact-warnings -parallelism 2" + planned},
		"a stage's plan":     {planCall(process.Call{Flags: user}, stage, "F"), "plan -var a=1 -parallelism 2 -target=s.t -replace=o.w" + planned},
		"no refresh":         {planCall(process.Call{Flags: flagsOf("-destroy")}, PlanRequest{SkipRefresh: true}, "F"), "plan -destroy -refresh=false" + planned},
		"newer plan flags":   {planCall(process.Call{Flags: newer}, PlanRequest{SkipRefresh: true}, "F"), "plan -policies dir -refresh=false -json-into=F.events" + planned},
		"newer apply flags":  {applyCall(process.Call{Flags: newer}, release("tofu 1.12.0"), &Plan{File: "F"}, true), "apply -policies dir -suppress-forget-errors -json -input=false F | "},
		"a const variable":   {showCall(process.Call{Flags: user}, release("1.15.5"), "F"), "show -json -var a=1 F | "},
		"the environment":    {planCall(process.Call{Flags: hidden}, PlanRequest{}, "F"), "plan -var last=2" + planned + `TF_CLI_ARGS_plan=-var first=1 -var 'secret=it'\''s'`},
		"an apply":           {applyCall(process.Call{Flags: user}, release("1.15.5"), &Plan{File: "F"}, true), "apply -var a=1 -backup=b -compact-warnings -parallelism 2 -json -input=false F | "},
		"before 1.10":        {applyCall(process.Call{Flags: user}, release("1.5.7"), &Plan{File: "F", targeted: true}, true), "apply -backup=b -parallelism 2 -json -input=false F | "},
		"with no events":     {applyCall(process.Call{Flags: nil}, release("0.13.7"), &Plan{File: "F"}, false), "apply -input=false F | "},
		"an encrypted apply": {applyCall(process.Call{Flags: flagsOf("-var a=1")}, release("tofu 1.9.1"), &Plan{File: "F"}, true), "apply -json -input=false F | "},
		"a show":             {showCall(process.Call{Flags: user}, release("1.10.3"), "F"), "show -json F | "},
		"an encrypted show":  {showCall(process.Call{Flags: user}, release("tofu 1.11.5"), ""), "show -json -var a=1 | "},
	} {
		words, env := tc.call.Arguments()
		if got := strings.Join(words, " ") + " | " + strings.Join(env, " "); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tc.want)
		}
	}
}

func TestTooManyTargetsAreRefused(t *testing.T) {
	var targets []addr.Addr
	for i := range 40_000 {
		targets = append(targets, addr.Addr{Name: "a.b", Key: addr.Name(fmt.Sprintf("%0200d", i))})
	}
	for count, want := range map[int]bool{100: true, 200: false} {
		words, _ := planCall(process.Call{Flags: nil}, PlanRequest{Targets: targets[:count]}, "F").Arguments()
		if process.FitsCommandLine("windows", words) != want {
			t.Errorf("%d targets fit on Windows: %t, want %t", count, !want, want)
		}
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	_, err = process.Program{Path: self}.Run(t.Context(), planCall(process.Call{Flags: nil}, PlanRequest{Targets: slices.Clip(targets)}, "F"), process.Streams{})
	if err == nil || !strings.Contains(err.Error(), "40000 -target and -replace addresses") {
		t.Errorf("error %v, want the number of targets", err)
	}
}
