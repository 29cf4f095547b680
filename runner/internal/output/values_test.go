package output

import "testing"

func TestAnOutputShowsItsType(t *testing.T) {
	for _, tc := range []struct{ ty, value, want string }{
		{`"dynamic"`, `null`, "null"},
		{`"number"`, `null`, "tonumber(null)"},
		{`["set","string"]`, `null`, "toset(null) /* of string */"},
		{`["object",{}]`, `null`, "null /* object */"},
		{`["map","bool"]`, `{"a":true}`, "tomap({\n  \"a\" = true\n})"},
		{`["tuple",["string"]]`, `["a\nb"]`, "[\n  <<-EOT\n  a\n  b\n  EOT,\n]"},
		{``, `[1]`, "[1]"},
	} {
		if got := (Value{Type: []byte(tc.ty), Value: []byte(tc.value)}).text(); got != tc.want {
			t.Errorf("%s of type %s:\ngot  %q\nwant %q", tc.value, tc.ty, got, tc.want)
		}
	}
}
