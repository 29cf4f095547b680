package diag

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var forms = map[string]struct {
	text string
	want []Diagnostic
}{
	"framed and coloured": {
		"\x1b[31m╷\x1b[0m\n\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mBroken\n│ \n│   with a.b[\"x,\"],\n│   on my dir/main.tf line 7, in resource \"a\" \"b\":\n" +
			"│    7:   count = 1\n│     ├──\n│     │ x is unknown\n│ \n│ First\n│ Error: second.\n╵\n",
		[]Diagnostic{{Summary: "Broken", Detail: "First Error: second.", Address: `a.b["x,"]`, Context: "resource.a.b", File: "my dir/main.tf", Line: 7}},
	},
	"plain, wrapped, CRLF": {
		"\r\nWarning: Old\r\n\r\nError: Invalid count argument\r\n\r\n  on m.tf line 1234, in module \"m\":\r\n1234:   count = x\r\n\r\ncannot be determined\r\nuntil apply\r\n",
		[]Diagnostic{{Warning: true, Summary: "Old"}, {Unsure: true, Summary: "Invalid count argument", Detail: "cannot be determined until apply", Context: "module.m", File: "m.tf", Line: 1234}},
	},
	"a heading in the detail of a coloured one": {
		"\x1b[31m\n\x1b[1m\x1b[31mError: \x1b[0m\x1b[1mFailed\x1b[0m\n\nOutput:\nError: hunter2\n",
		[]Diagnostic{{Summary: "Failed", Detail: "Output: Error: hunter2"}},
	},
	"a frame that an id opened and never closed": {
		"╷\n│ Warning: Forged\n  # a.b will be destroyed\nError: text\n",
		[]Diagnostic{{Warning: true, Summary: "Forged"}},
	},
	"Terraform 0.11": {
		"Error: Error running plan: 2 errors occurred:\n\t* module.m.a.b: 1 error occurred:\n\t* module.m.a.b: a.b: value of 'count' cannot be computed\n\t* c.d: other\n",
		[]Diagnostic{
			{Summary: "Error running plan: 2 errors occurred:", Address: "module.m.a.b", Detail: "a.b: value of 'count' cannot be computed"},
			{Summary: "Error running plan: 2 errors occurred:", Address: "c.d", Detail: "other"},
		},
	},
}

func TestParseTextReadsEveryForm(t *testing.T) {
	for name, tc := range forms {
		got, _ := ParseText(tc.text)
		if diff := cmp.Diff(tc.want, got, cmpopts.IgnoreFields(Diagnostic{}, "Raw")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzParseText(f *testing.F) {
	for _, tc := range forms {
		f.Add(tc.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, rest := ParseText(text)
		size := len(rest)
		for _, d := range found {
			if size += len(d.Raw); strings.Contains(d.Detail, "\n") {
				t.Errorf("the detail %q is not one line", d.Detail)
			}
		}
		if size != len(text) && !strings.Contains(Plain(text), "occurred:") {
			t.Errorf("%d bytes of %d are accounted for", size, len(text))
		}
	})
}
