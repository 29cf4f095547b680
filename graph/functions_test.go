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

		`assumenotnull(a.a.x)`:                                                                "a",
		`assumenotnull(a.a.x) != null ? a.b.x : a.c.x`:                                        "b",
		`assumenotnull(a.a.x).k != null ? a.b.x : {}`:                                         "a b?",
		`merge(assumenotnull({ k = a.a.x }), a.b.x)`:                                          "b",
		`try(assumenotnull(null), a.b.x)`:                                                     "b",
		`assumeequal(a.a.x, "k") == "k" ? a.b.x : a.c.x`:                                      "b",
		`try(assumeequal("j", "k"), a.b.x)`:                                                   "b",
		`assumenotnull(assumestringprefix(a.a.x, "vpc-")) != "" ? a.b.x : a.c.x`:              "b",
		`assumestringprefix(a.a.x, "vpc-") == "vpc-1" ? a.b.x : {}`:                           "a b?",
		`try(assumestringprefix("sg-1", "vpc-"), a.b.x)`:                                      "b",
		`try(assumestringprefix(assumestringprefix(a.a.x, "sg-"), "vpc-"), a.b.x)`:            "b",
		`length(assumelistlengthmin(a.a.x, 1)) > 0 ? a.b.x : a.c.x`:                           "b",
		`length(assumesetlengthmin(a.a.x, 1)) > 1 ? a.b.x : {}`:                               "a b?",
		`length(assumemaplengthmax(a.a.x, 2)) > 3 ? a.b.x : a.c.x`:                            "c",
		`length(assumesetlength(a.a.x, 2, 2)) == 2 ? a.b.x : a.c.x`:                           "b",
		`length(assumemaplengthmin(assumemaplengthmax(a.a.x, 2), 2)) == 2 ? a.b.x : a.c.x`:    "b",
		`length(toset(assumelistlength(a.a.x, 2, 2))) == 2 ? a.b.x : {}`:                      "a b?",
		`merge({ for i, v in assumenotnull(assumelistlength(a.a.x, 2, 2)) : i => v }, a.b.x)`: "b",
		`merge(assumemaplength({ k = a.a.x }, 1, 2), a.b.x)`:                                  "b",
		`assumemaplength(a.a.x, 2, 2)`:                                                        "a",
		`try(assumelistlengthmax([1, 2], 1), assumesetlengthmax([1, 2], 1), a.b.x)`:           "b",
	} {
		if got, _ := trace(t, open(t, map[string]string{"main.tf": ephemeral + "resource \"u\" \"u\" {\n for_each = " + keys + "\n}"})); got != want {
			t.Errorf("%s waits for %q, want %q", keys, got, want)
		}
	}
}
