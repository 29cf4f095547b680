package addr

import (
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var wellFormed = []string{
	`a.b`, `a.b[10]`, `data.a.b["x"]`, `ephemeral.a.b`, `module.m`, `module.m[0].module.n["a.b"].t.n["]\""]`, `größe.名前-1`,
	`a.b["$${x} %%{y} \\ \n \u001b"]`,
}

func must(t *testing.T, text string) Addr {
	t.Helper()
	a, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAddressesPrintBackAsWritten(t *testing.T) {
	for _, text := range wellFormed {
		if got := must(t, text).String(); got != text {
			t.Errorf("%s prints as %s", text, got)
		}
	}
}

func TestParseRejectsWhatIsNoAddress(t *testing.T) {
	for _, text := range []string{``, `a`, `a.b.c`, `a[0].b`, `a.b[*]`, `a.b[-1]`, `a.b["x]`, `module.`, `module.m.`, `data.a`, `provider["x"]`} {
		if a, err := Parse(text); err == nil {
			t.Errorf("%q parses as %s", text, a)
		}
	}
}

func TestContainsSelectsAsTargetDoes(t *testing.T) {
	for _, tc := range []struct {
		outer, inner string
		want         bool
	}{
		{`a.b`, `a.b[0]`, true}, {`a.b[0]`, `a.b[1]`, false}, {`a.b[0]`, `a.b`, false},
		{`module.m`, `module.m["k"].a.b`, true}, {`module.m`, `module.mm.a.b`, false},
		{`module.m["k"]`, `module.m["l"].a.b`, false}, {`module.m.a.b`, `module.m["k"].a.b`, false},
	} {
		if got := must(t, tc.outer).Contains(must(t, tc.inner)); got != tc.want {
			t.Errorf("%s contains %s: %t", tc.outer, tc.inner, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range wellFormed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := Parse(text); err == nil {
			var rebuilt Module
			for _, step := range a.Module.Steps() {
				rebuilt = rebuilt.Child(step.Name, step.Key)
			}
			if must(t, a.String()) != a || rebuilt != a.Module {
				t.Errorf("%q does not survive printing as %s", text, a)
			}
		}
	})
}

// The engines read a -target with HCL, so HCL is the judge of how a key prints.
func FuzzKey(f *testing.F) {
	for _, name := range []string{"", `"`, "${", "$${", "%{", "a\\b", "\x1b\u200b\U000e0001", "日本"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if !utf8.ValidString(name) || cty.NormalizeString(name) != name {
			t.Skip("the engines have no such keys")
		}
		a := Addr{Name: "a.b", Key: Name(name)}
		read, diags := hclsyntax.ParseTraversalAbs([]byte(a.String()), "", hcl.InitialPos)
		if diags.HasErrors() || read[2].(hcl.TraverseIndex).Key.AsString() != name || must(t, a.String()) != a {
			t.Errorf("%q prints as %s, which reads back wrongly: %v", name, a, diags)
		}
	})
}
