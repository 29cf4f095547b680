package eval

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/plan"
)

var knownOperands = []string{
	`"a"`, `""`, `0`, `1`, `-1`, `0.5`, `true`, `null`, `tostring(null)`, `[]`, `["a"]`, `[null]`, `[1, ["a"]]`,
	`toset(["a"])`, `{}`, `{ a = 1 }`, `{ a = null }`, `{ a = [null] }`,
}

// otherOperands are unknown in whole or in part, or are treated differently by the engines.
var otherOperands = []string{
	`timestamp()`, `jsondecode(timestamp())`, `length(timestamp())`, `[timestamp(), null]`, `{ a = timestamp() }`,
	`{ (timestamp()) = 1 }`, `toset([timestamp(), "a"])`, `[for x in split("", timestamp()) : x]`,
	`(timestamp() == "" ? [1] : null)`, `sensitive(["a"])`, `tolist(null)`, `tomap(null)`, `(1 / 0)`, `(-1 / 0)`,
	`[1 / 0, -1 / 0]`, `[][0]`, `[[][0]]`, `1e30`, `-1e30`, `64`, `"::/0"`, `"%"`,
}

var operatorForms = []string{
	"-@", "!@", "@ + @", "@ - @", "@ * @", "@ / @", "@ % @", "@ == @", "@ != @", "@ < @", "@ <= @", "@ > @", "@ >= @",
	"@ && @", "@ || @", "@ ? 1 : 2", "(@)[@]", "(@).a", "(@)[*]", "(@)[*].a", "{ (@) = 1 }", `"a${@}"`,
	`"%{if @}a%{endif}"`, `"%{for x in @}${x}%{endfor}"`, "[for k, v in @ : k]", "[for x in [1] : x if @]",
	"{ for x in @ : x => x... }", "concat([[]], (@)...)",
}

// functionNames lists those that the evaluator knows, in its table or not.
func functionNames(ev *Evaluator) []string {
	names := slices.Concat(slices.Collect(maps.Keys(ev.functions)), slices.Collect(maps.Keys(signatures)))
	names = append(names, "try", "can", "convert", "timestamp", "plantimestamp", "uuid", "bcrypt")
	slices.Sort(names)
	return slices.Compact(names)
}

// callForms gives a function no to four arguments. Two vary at a time, so that the number of calls stays small.
func callForms(ev *Evaluator, name string) []string {
	least, most := ev.signature(name).least, ev.signature(name).most
	forms := []string{"()", "(@)", "(1, 1)", "(1, 1, 1)", "(1, 1, 1, 1)", "((@)...)"}
	if least <= 2 && most >= 2 {
		forms = append(forms, "(@, @)")
	}
	if least <= 3 && most == 3 {
		forms = append(forms, `(@, @, 1)`, `(@, 0, @)`, `("10.0.0.0/8", @, @)`, `(["a"], @, @)`, `({ a = 1 }, @, @)`)
	}
	if strings.HasPrefix(name, "cidr") || name == "format" || name == "formatlist" {
		forms = append(forms, `("10.0.0.0/8", @)`, `("%d", @)`, `("%s", @)`, `("%v", @)`)
	}
	for i, form := range forms {
		forms[i] = name + form
	}
	return forms
}

// filled returns the forms with every choice of operands in the place of each @.
func filled(forms, operands []string) (exprs []string) {
	for _, form := range forms {
		if !strings.Contains(form, "@") {
			exprs = append(exprs, form)
			continue
		}
		for _, operand := range operands {
			exprs = append(exprs, filled([]string{strings.Replace(form, "@", operand, 1)}, operands)...)
		}
	}
	return exprs
}

func evaluatorIn(dir string, rules Rules) *Evaluator {
	return New(deps.New(config.NewLoader(dir, dir, config.Syntax{})), Inputs{Rules: rules, Values: plan.New(nil, nil)})
}

// evaluated works out all of an expression, and fails the test on a panic.
func evaluated(t *testing.T, ev *Evaluator, text string) (v value.Value) {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(text, diags)
	}
	err := ev.Guard(func() {
		v = (&env{scope: ev.root}).eval(expr)
		v.Scan()
		v.Entries()
	})
	if _, isBug := errors.AsType[*bug.Error](err); isBug {
		t.Errorf("%s: %v", text, err)
	}
	return v
}

func TestNoOperandMakesAFunctionOrAnOperatorPanic(t *testing.T) {
	for _, rules := range []Rules{{}, {Refines: true, ShortCircuits: true, PreciseTry: true}} {
		ev := evaluatorIn(t.TempDir(), rules)
		forms := append([]string{"true ? @ : @", `timestamp() == "" ? @ : @`}, operatorForms...)
		for _, name := range functionNames(ev) {
			forms = append(forms, callForms(ev, name)...)
		}
		for _, text := range filled(forms, slices.Concat(knownOperands, otherOperands)) {
			evaluated(t, ev, text)
		}
	}
}

// excused matches the calls on which can() is not held to the engine's answer.
var excused = regexp.MustCompile(strings.Join([]string{
	// These go by exact types, which a plan's JSON does not have.
	`^(chunklist|setproduct|tolist|toset)\(.*\[1, \["a"\]\]`,
	`^coalescelist\((.*[ (])?null\)|^coalescelist\((tostring\()?null`,
	`^coalesce\(([-.\d]+, true|true, [-.\d]+|[\[{].*, ([\[{]|toset).*|toset.*, \[.*)\)$`,
	`^coalesce\(.*tostring\(null\)`,
	// The engines take these by accident, and not in every version.
	`null\)? (&&|\|\|)|(&&|\|\|) (tostring\()?null`, `^merge\(null, (\[|toset)`, `^cidrsubnet\(.*-1`,
	// Older engines refuse these.
	`^element\(.*, -1\)`, `^nonsensitive\(`,
	// Terraform wants a reference here.
	`^templatestring\("`,
}, "|"))

func TestCanAgreesWithTheEngineOnWrongOperands(t *testing.T) {
	dir := t.TempDir()
	ev, inEngine := evaluatorIn(dir, Rules{}), enginesFunctions(t, dir)
	forms := slices.Clone(operatorForms)
	for _, name := range functionNames(ev) {
		if inEngine[name] != nil && !notEvaluated[name] {
			forms = append(forms, callForms(ev, name)...)
		}
	}
	exprs := slices.DeleteFunc(filled(forms, knownOperands), excused.MatchString)
	source := fmt.Sprintf("locals {\n  all = [\ncan(%s)]\n}\n", strings.Join(exprs, "),\ncan("))
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	printed := askEngine(t, dir, "local.all\n", "console")
	want := regexp.MustCompile(`true|false|known after apply`).FindAllString(string(printed), -1)
	if len(want) != len(exprs) {
		t.Fatalf("the console printed %.500s", printed)
	}
	for i, text := range exprs {
		if strings.HasPrefix(text, "format") && want[i] == "known after apply" {
			continue // Terraform 1.11 does not format a bare null
		}
		if got, known := evaluated(t, ev, "can("+text+")").Cty(); known && strconv.FormatBool(got.True()) != want[i] {
			t.Errorf("can(%s) = %t, the engine says %s", text, got.True(), want[i])
		}
	}
}

func TestBytesThatAreNoTextAreNotLogged(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	v := evaluated(t, evaluatorIn(t.TempDir(), Rules{}), `base64decode("/2h1bnRlcjI=")`)
	if v.Kind() != value.Invalid || logged.Len() > 0 {
		t.Errorf("got kind %d and the log %q, want an error and no log", v.Kind(), &logged)
	}
}
