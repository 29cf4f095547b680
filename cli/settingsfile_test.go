package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tfstage/internal/model/record"
)

func withSettingsFile(t *testing.T, content, line string, env environment) Invocation {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("live", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join("live", defaultSettings), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return parsed(t, "-chdir=live "+line, env).withFile(nil)
}

func TestBadSettingsNameTheirLineAndTheWayOut(t *testing.T) {
	for content, want := range map[string]string{
		`strategie = "eager"`:                    `Did you mean "strategy"?`,
		`max-stages = 3`:                         `Did you mean "max_stages"?`,
		`parallelism = 3`:                        `the flags of "tfstage help apply"`,
		`stages "a" {}`:                          `Did you mean "stage"?`,
		`strategy = "quick"`:                     "choose from minimal, eager, fastest",
		`strategy = eager`:                       "text in quotes",
		`continue = "yes"`:                       "true or false",
		`max_stages = 1.5`:                       "a whole number",
		`max_stages = 0`:                         "1 or more",
		`check = null`:                           "text in quotes",
		`between = ["a", "b"]`:                   "text in quotes",
		`check = "echo ${HOME}"`:                 "$${NAME}",
		`allow_early_destroy = true`:             "pass -allow-early-destroy",
		`engine = "tofu"`:                        "set TFSTAGE_ENGINE",
		`settings = "other.hcl"`:                 "is no setting",
		`stage "a" { target = [a.b] }`:           `Did you mean "targets"?`,
		`stage "a" {}`:                           `"targets" is required`,
		`stage "a" { targets = [] }`:             "one or more addresses",
		`stage "a" { targets = a.b }`:            "has to be a list",
		`stage "a" { targets = [a.b.id] }`:       "not the address of a managed resource",
		`stage "a" { targets = [data.a.b] }`:     "not the address of a managed resource",
		`stage "a" { targets = [var.all] }`:      "not the address of a managed resource",
		`stage "" { targets = [a.b] }`:           "has no name",
		`stage { targets = [a.b] }`:              "must have 1 labels",
		`stage "first" { targets = [a.b] }`:      "already declared on line 1",
		`stage "a" {`:                            "closing brace",
		`first = ` + strings.Repeat("[", 60_000): "nested more than 100 deep",
	} {
		err := withSettingsFile(t, "stage \"first\" { targets = [c.d] }\n"+content, "apply", nil).invalid
		if err == nil || !strings.HasPrefix(err.Error(), "live/tfstage.hcl:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want line 2 and %q", content, err, want)
		}
	}
}

func TestASettingsFileThatCannotBeUsedIsRefused(t *testing.T) {
	for want, inv := range map[string]Invocation{
		"larger than 64 KiB":       withSettingsFile(t, strings.Repeat("\n", maxSettings+1), "plan", nil),
		"cannot read the settings": withSettingsFile(t, "", "plan -settings=missing.hcl", nil),
	} {
		if inv.invalid == nil || !strings.Contains(inv.invalid.Error(), want) {
			t.Errorf("got %v, want %q", inv.invalid, want)
		}
	}
}

func TestAFlagWinsOverAVariableAndThatOverTheFile(t *testing.T) {
	const file = "\ufeffstrategy = \"eager\"\r\nmax_stages = 7\r\ncontinue = true\r\nreport = \"out/r.json\"\r\nfirst = [a.b, \"module.c\"]\r\n"
	s := withSettingsFile(t, file, "apply -max-stages=9", environment{"TFSTAGE_MAX_STAGES": "8", "TFSTAGE_STRATEGY": "fastest", "TFSTAGE_CONTINUE": ""})
	same(t, "-strategy=fastest -max-stages=9 -first=a.b -first=module.c -continue=true -report=live/out/r.json", notDefault(s))
	same(t, "-settings=none", notDefault(withSettingsFile(t, file, "apply -settings=none", nil)))
}

func TestChecksAddUpAndStartFromTheirOwnFolder(t *testing.T) {
	inv := withSettingsFile(t, "check = [\"one\", \"two\"]\nbetween = \"own\"", "apply -check= -check=two -between=other", environment{"TFSTAGE_CHECK": "dropped"})
	var got []string
	for _, command := range inv.Settings.Only("check", "between") {
		for _, dir := range inv.foldersOf(command.Name, command.Value) {
			got = append(got, dir+" "+command.Value)
		}
	}
	same(t, []string{"live one", "live two", ". two", ". other"}, got)
}

func TestStageBlocksKeepTheirOrderAndPlaces(t *testing.T) {
	inv := withSettingsFile(t, "stage \"b\" {\r\n  targets = [module.m[\"x\"]]\r\n  after = <<-END\r\n    one\r\n    two\r\n  END\r\n}\r\nstage \"a\" { targets = [\"a.b\"] }", "plan", nil)
	at := func(line int) record.Place { return record.Place{File: "live/tfstage.hcl", Line: line} }
	same(t, []record.DeclaredStage{
		{Declaration: record.Declaration{Name: "b", Place: at(1)}, Targets: []record.DeclaredTarget{{Addr: addrs(t, `module.m["x"]`)[0], Place: at(2)}}, After: "one\ntwo"},
		{Declaration: record.Declaration{Name: "a", Place: at(8)}, Targets: []record.DeclaredTarget{{Addr: addrs(t, "a.b")[0], Place: at(8)}}},
	}, inv.file.stages)
}

func TestNothingInTheSettingsIsComputed(t *testing.T) {
	loops := strings.Repeat("[for x in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] : ", 12) + "x" + strings.Repeat("]", 12)
	for _, expr := range []string{
		`"x${1e99999999}"`, `"x${1e-99999999}"`, "<<-END\n${1e99999999}\nEND\n", `true ? 1e99999999 : ""`,
		`{ (1e99999999) = 1 }`, `1e99999999 % 7`, `"1e99999999" + 1 == 2`, `-"1e99999999"`, loops, "(" + loops + ")",
		`"` + strings.Repeat("%{for x in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}", 12) + strings.Repeat("x%{endfor}", 12) + `"`,
	} {
		for place, want := range map[string]string{
			"between = @":                      "write the value out",
			"check = [@]":                      "write the value out",
			"continue = @":                     "true or false",
			"max_stages = @":                   "a whole number",
			"first = @":                        "not the address",
			`stage "a" { targets = [@] }`:      "not the address",
			`stage "a" { targets = [a.b[@]] }`: "not the address",
			"stage \"a\" {\ntargets = [a.b]\nafter = @\n}": "write the value out",
		} {
			content := strings.Replace(place, "@", expr, 1)
			err := withSettingsFile(t, content, "apply", nil).invalid
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60s: got %v, want %q", content, err, want)
			}
		}
	}
}

func TestTextInTheSettingsKeepsItsEscapes(t *testing.T) {
	for written, want := range map[string]string{
		`"echo $A $${B} %%{c} 5% \"d\""`:        `echo $A ${B} %{c} 5% "d"`,
		"<<-END\n  echo $${B}\n    $A\n  END\n": "echo ${B}\n  $A\n",
		`("a")`:                                 "a",
	} {
		same(t, []string{want}, withSettingsFile(t, "between = "+written, "apply", nil).file.values["between"])
	}
}

func TestAKeyThatIsWrittenOutIsTaken(t *testing.T) {
	s := withSettingsFile(t, `first = [a.b[0], a.b["$5%"], module.m["x"].a.b, "a.b[\"y\"]"]`, "apply", nil).Settings
	same(t, strings.Fields(`a.b[0] a.b["$5%"] module.m["x"].a.b a.b["y"]`), s.Values("first"))
}

func TestALineThatEndsWithCRAloneIsRefused(t *testing.T) {
	for content, line := range map[string]string{
		"# policy\rcheck = \"false\"\r":                      "1",
		"// policy\rcheck = \"false\"":                       "1",
		"continue = true\rcheck = \"false\"\r":               "1",
		"continue = true\r\n# policy\rcheck = \"false\"\r\n": "2",
		"check = <<END\none\rtwo\nEND\n":                     "2",
	} {
		err := withSettingsFile(t, content, "apply", nil).invalid
		if err == nil || !strings.Contains(err.Error(), "tfstage.hcl:"+line+": this line ends with CR alone") {
			t.Errorf("%q: got %v, want a refusal of line %s", content, err, line)
		}
	}
}

func TestEveryErrorOfTheSettingsIsReportedInOrder(t *testing.T) {
	const content = `stage "a" { target = [a.b] }
max_stages = 0
strategie = "eager"
first = [var.a, var.b]
stage "a" {
  targets = [data.a.b]
  after   = 1
}`
	var lines []int
	for _, err := range byLine(withSettingsFile(t, content, "apply", nil).invalid) {
		lines = append(lines, located(err).Line)
	}
	same(t, []int{1, 2, 3, 4, 4, 5, 6, 7}, lines)
}
