//go:build unix

package e2e

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var generatedChecks = flag.Int("generated.checks", 12, "how many configurations to generate")

// useRapid sets up a property test. Its settings are global, so they are made before any such test goes parallel.
func useRapid(t *testing.T) {
	settings := map[string]string{"rapid.checks": strconv.Itoa(*generatedChecks), "rapid.nofailfile": "true"}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		settings["rapid.seed"] = "1"
	}
	for name, value := range settings {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	t.Parallel()
}

func TestGeneratedConfigurationsConvergeWithNothingToSpare(t *testing.T) {
	useRapid(t)
	root, reasons := t.TempDir(), map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		config := generate(t)
		t.Log(config)
		p := projectIn(t, root, config)
		defer os.RemoveAll(p.dir)
		p.run(0, "engine", "get")
		if code, printed := p.try("engine", "validate"); code != 0 {
			t.Skip(printed) // the engine's type rules are stricter than the generator's
		}
		code, printed := p.try("tfstage", "apply", "-auto-approve", "-report=report.json")
		if code != 0 && !p.convergesByHand() {
			t.Skip(printed)
		} else if code != 0 {
			t.Fatalf("tfstage did not converge:\n%s", printed)
		}
		p.run(0, "engine", "plan", "-detailed-exitcode")
		r := p.report()
		for i, s := range r.Stages {
			for _, target := range s.Targets {
				if reasons[target.Reason]++; target.Reason == "needed" && p.doesWithout(r, i, target.Address) {
					t.Fatalf("%s is not needed in %s", target.Address, r.staging())
				}
			}
		}
	})
	t.Logf("targets by reason: %v", reasons)
}

func (p *project) forgetState() { p.check(os.RemoveAll(p.path("terraform.tfstate"))) }

// convergesByHand applies the blocks one by one. Each refers only to those before it.
func (p *project) convergesByHand() bool {
	p.forgetState()
	for line := range strings.Lines(p.read("main.tf")) {
		switch words := strings.Fields(strings.ReplaceAll(line, `"`, "")); {
		case strings.HasPrefix(line, "resource"):
			p.try("engine", "apply", "-auto-approve", "-target=terraform_data."+words[2])
		case strings.HasPrefix(line, "module"):
			targets := []string{"apply", "-auto-approve"}
			for range 2 {
				_, planned := p.try("engine", "plan", "-no-color", "-target=module."+words[1])
				for line := range strings.Lines(planned) {
					if address, found := strings.CutSuffix(line, " will be created\n"); found {
						targets = append(targets, "-target="+strings.TrimPrefix(address, "  # "))
					}
				}
				p.try("engine", targets...)
			}
		}
	}
	code, _ := p.try("engine", "apply", "-auto-approve")
	return code == 0
}

// doesWithout replays the early stages with one target dropped. It reports
// whether nothing stays blocked, and no later stage had to bring that target along.
func (p *project) doesWithout(r report, stage int, dropped string) bool {
	p.forgetState()
	hasDropped := func() bool {
		return slices.ContainsFunc(p.instances(), func(a string) bool { return a == dropped || strings.HasPrefix(a, dropped+"[") })
	}
	var broughtAtOnce bool
	for i, s := range r.Stages {
		args := []string{"apply", "-auto-approve"}
		for _, target := range s.Targets {
			if i != stage || target.Address != dropped {
				args = append(args, "-target="+target.Address)
			}
		}
		if len(args) > 2 {
			if code, _ := p.try("engine", args...); code != 0 {
				return false
			}
		}
		broughtAtOnce = broughtAtOnce || i == stage && hasDropped()
	}
	code, _ := p.try("engine", "plan")
	return code == 0 && (broughtAtOnce || !hasDropped())
}

func TestGeneratedConfigurationsContinueOnlyInsideThePreview(t *testing.T) {
	useRapid(t)
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		config := generate(t)
		t.Log(config)
		p := projectIn(t, root, config)
		defer os.RemoveAll(p.dir)
		p.run(0, "engine", "get")
		if code, printed := p.try("tfstage", "apply", "-auto-approve"); code != 0 {
			t.Skip(printed) // the other property sees to whether it should have converged
		}
		built := p.instances()
		p.forgetState()
		p.staysInsideThePreview()
		// From nothing, there is no object whose fate could be unknown.
		p.holds(built...)
	})
}
