package fill

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func TestOnlyARelativePathIsTakenFromTheRealFolder(t *testing.T) {
	// The engine's replace takes a pattern between slashes.
	replace := function.New(&function.Spec{
		Params: stdlib.RegexReplaceFunc.Params(), Type: function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return stdlib.RegexReplace(args[0], cty.StringVal(strings.Trim(args[1].AsString(), "/")), args[2])
		},
	})
	scope := &hcl.EvalContext{Functions: map[string]function.Function{"join": stdlib.JoinFunc, "replace": replace}}
	for _, tc := range []struct{ folder, path, want string }{
		{"/work", "../m/a.txt", "/work/../m/a.txt"},
		{"/work", "/etc/a.txt", "/etc/a.txt"},
		{"/work", "~/a.txt", "~/a.txt"},
		{"/${odd} $1", "a.txt", "/${odd} $1/a.txt"},
		{"C:/work", `m\a.txt`, `C:/work/m\a.txt`},
		{"C:/work", `D:\a.txt`, `D:\a.txt`},
		{"C:/work", `\\server\a.txt`, `\\server\a.txt`},
	} {
		before, after := from(tc.folder)
		expression, problems := hclsyntax.ParseExpression([]byte(before+quoted(tc.path)+after), "", hcl.InitialPos)
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		if got, problems := expression.Value(scope); problems.HasErrors() || got.AsString() != tc.want {
			t.Errorf("%s from %s is %#v (%v), want %s", tc.path, tc.folder, got, problems, tc.want)
		}
	}
}
