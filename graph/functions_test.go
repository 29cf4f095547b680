package graph

import "testing"

func TestFunctionsThatPassAValueOnWaitOnlyWhereItDoes(t *testing.T) {
	const ephemeral = "variable \"token\" { ephemeral = true }\nephemeral \"e\" \"e\" { name = \"n\" }\n"
	for keys, want := range map[string]string{
		`merge(convert({ k = a.a.x }, map(string)), a.b.x)`:                   "b",
		`convert([a.a.x], set(string))`:                                       "a",
		`convert({ k = a.a.x, v = a.b.x }, object({ k = any })).k`:            "a",
		`convert([1, a.a.x], tuple([string, any]))[0] == "1" ? a.b.x : a.c.x`: "b",
		`convert(a.a.x, future(string))`:                                      "a",
		`merge(ephemeralasnull({ k = a.a.x }), a.b.x)`:                        "b",
		`ephemeralasnull({ k = "${var.token}!" }).k == null ? a.b.x : a.c.x`:  "b",
		`ephemeralasnull(ephemeral.e.e.name) == null ? a.b.x : a.c.x`:         "b",
		`ephemeralasnull({ k = var.token, v = 1 }).v == null ? a.b.x : a.c.x`: "c",

		// A function that tfstage does not know, such as OpenTofu's assume functions, waits for all of its arguments.
		`assumenotnull(a.a.x)`:                                   "a",
		`assumenotnull(a.a.x) != null ? a.b.x : {}`:              "a b?",
		`merge(assumenotnull({ k = a.a.x }), a.b.x)`:             "b a",
		`length(assumelistlengthmin(a.a.x, 1)) > 0 ? a.b.x : {}`: "a b?",
	} {
		if got, _ := trace(t, open(t, map[string]string{"main.tf": ephemeral + "resource \"u\" \"u\" {\n for_each = " + keys + "\n}"})); got != want {
			t.Errorf("%s waits for %q, want %q", keys, got, want)
		}
	}
}
