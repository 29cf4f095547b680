package plan

import "testing"

func TestSecretsAreHiddenInEachForm(t *testing.T) {
	secrets := SecretsIn([]byte(`{
		"variables": {"unused": {"value": "variable-1"}, "open": {"value": "public"}},
		"configuration": {"root_module": {"variables": {"unused": {"sensitive": true}, "open": {}}}},
		"output_changes": {"o": {"after": {"alice": 4711}, "after_sensitive": true}},
		"prior_state": {"values": {"root_module": {"resources": [
			{"values": {"key": "first line\nsecond <\"line\">"}, "sensitive_values": {"key": true}}]}}},
		"resource_changes": [{"change": {
			"before": {"a": ["public", "abc"]}, "before_sensitive": {"a": [false, true]},
			"after": {"a": "{\"k\": \"in-json\"}"}, "after_sensitive": {"a": true}}}]}`))
	const x = hiddenValue
	for name, tc := range map[string]struct {
		text, want string
		size       int
	}{
		"variable":   {text: "public xvariable-1x", want: "public x" + x + "x"},
		"map":        {text: "alice has 4711", want: x + " has " + x},
		"escaped":    {text: `"first line\nsecond \u003c\"line\"\u003e"`, want: `"` + x + `"`},
		"one line":   {text: `  second <"line">`, want: "  " + x},
		"short":      {text: "abc abcd", want: x + " abcd"},
		"JSON":       {text: "got in-json", want: "got " + x},
		"cut in two": {text: "a variable-1 z", size: 5, want: "…" + x + " z"},
	} {
		if tc.size == 0 {
			tc.size = len(tc.text)
		}
		if got := secrets.HiddenInTail(tc.text, tc.size); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	if got := secrets.HiddenInDiff(`abc = "abc"`); got != `abc = "`+x+`"` {
		t.Errorf("a diff became %q", got)
	}
}
