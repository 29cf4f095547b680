package graph

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// firstEdit returns the files with the best edit for the keys of t.keyed, or nothing.
func firstEdit(t *testing.T, text string) string {
	t.Helper()
	return string(firstEditOf(t, Node{Name: "t.keyed"}, map[string]string{"main.tf": text}, "{}")["main.tf"])
}

// firstEditOf takes the list of modules as init writes it.
func firstEditOf(t *testing.T, blocked Node, files map[string]string, manifest string) map[string][]byte {
	t.Helper()
	// The files are the user's own only outside the folder that init fills.
	root := open(t, files).deps.Resolve(".")
	data := open(t, map[string]string{}).deps.Resolve(".")
	if err := os.WriteFile(filepath.Join(data, "modules", "modules.json"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	g := Open(root, data, "default", Dialect{Rules: Rules{Refines: true}})
	v := g.View(Facts{Values: planned(t).As(plan.FullPlan), Failed: []Node{blocked}})
	t.Cleanup(func() {
		if err := errors.Join(g.InternalErrors()...); err != nil {
			t.Error(err)
		}
	})
	b := v.Trace(record.Blocker{Kind: record.UnknownKeys}, blocked)[0]
	for e := range v.Edits(b, b.Prerequisites[0], nil) {
		return e.Files
	}
	return nil
}

func TestEditsOfKeys(t *testing.T) {
	const (
		named     = `locals { all = { p = a.a, q = a.b } }` + "\n"
		loop      = named + `resource "t" "keyed" { for_each = toset([for one in local.all : one.x]) }` + "\n"
		spare     = "locals {\nown = true\nspare = local.own ? a.b.x : a.a.x\n}\n"
		withSpare = `resource "t" "keyed" { for_each = toset([a.a.x, local.spare]) }`
		overIDs   = `resource "t" "keyed" { for_each = toset(local.ids) }`
		off       = `locals { on = false }` + "\n"
		two       = `resource "t" "keyed" { for_each = toset([a.a.x, a.b.x]) }` + "\n"
	)
	for name, c := range map[string]struct{ text, want string }{
		"two computed keys": {
			`resource "t" "keyed" { for_each = { (a.a.x) = 1, (a.b.x) = 2 } }`, "{ a = 1, b = 2 }\n\n  depends_on = [a.a, a.b]",
		},
		"an empty local":    {`locals { none = "" }` + "\n" + `resource "t" "keyed" { count = length(compact([local.none, a.a.id])) }`, ""},
		"an optional local": {`locals { some = "s" }` + "\n" + `resource "t" "keyed" { count = length(compact([local.some, a.a.id])) }`, ""},
		"the same id twice": {`resource "t" "keyed" { count = length(distinct([a.a.id, a.a.id])) }`, ""},
		"what may be equal": {`resource "t" "keyed" { count = length(distinct([a.a.x, a.b.x])) }`, ""},
		"lookup()":          {two + `resource "t" "user" { v = lookup(t.keyed, a.a.x, { id = "none" }).id }`, ""},
		"lookup in a local": {two + `locals { keyed = t.keyed }` + "\n" + `output "o" { value = local.keyed[a.a.x].id }`, ""},
		"lookup in a dynamic block": {
			two + "resource \"t\" \"user\" {\ndynamic \"d\" {\nfor_each = [a.a.x]\ncontent { v = t.keyed[d.value].id }\n}\n}", "",
		},
		"comments in what is rewritten": {
			named + "resource \"t\" \"keyed\" {\n  for_each = toset([ // why\n    # one each\n    for one in local.all : one.x /* id */\n  ])\n}",
			"{\n  // why\n  # one each\n  /* id */\n  for_each = { for key, one in local.all : key => one.x }\n}",
		},
		"a comment that moves with its part": {
			"resource \"t\" \"keyed\" {\nfor_each = toset([lower(/* kept */ a.a.x), a.b.x])\n}", "{\nfor_each = { a = lower(/* kept */ a.a.x)",
		},
		"a computed key":        {`resource "t" "keyed" { for_each = { (a.a.x) = 1, b = 2 } }`, `{ a = 1, b = 2 }`},
		"empty elements":        {`resource "t" "keyed" { count = length(distinct(compact([a.a.id, "", a.b.id]))) }`, `length([a.a.id, a.b.id])`},
		"lookup by a reference": {two + `output "o" { value = t.keyed[a.b.x].id }`, `t.keyed["b"].id`},
		"lookup by an element":  {loop + `output "o" { value = t.keyed[local.all["p"].x] }`, `t.keyed["p"]`},
		"lookup in a loop": {
			loop + `output "o" { value = [for e in local.all : t.keyed[e.x]] }`, `[for key, e in local.all : t.keyed[key]]`,
		},
		"lookup in another loop": {loop + `output "o" { value = [for e in [a.a] : t.keyed[e.x]] }`, ""},
		"lookup by each.value": {
			loop + "resource \"t\" \"user\" {\nfor_each = local.all\nv = t.keyed[each.value.x].id\n}", `v = t.keyed[each.key].id`,
		},
		"lookup in a block that follows": {
			two + `resource "t" "next" { for_each = t.keyed }` + "\n" + `output "o" { value = t.next[a.a.x] }`, `t.next["a"]`,
		},
		"a block with the same set": {
			two + "resource \"t\" \"twin\" {\nfor_each = toset([a.a.x, a.b.x])\nv = [each.key, t.keyed[each.key].id]\n}",
			"for_each = { a = a.a.x, b = a.b.x }\nv = [each.value, t.keyed[each.key].id]",
		},
		"a next level that reads its own key": {
			two + "resource \"t\" \"next\" {\nfor_each = toset([for k in t.keyed : k.id])\nv = each.key\n}", `{ a = a.a.x, b = a.b.x }`,
		},
		"a block that is switched off":         {two + off + "resource \"t\" \"log\" {\nfor_each = local.on ? t.keyed : {}\nv = each.key\n}", ""},
		"keys in a block with no instance":     {two + "resource \"t\" \"log\" {\ncount = 0\nv = keys(t.keyed)\n}", ""},
		"a lookup in a block with no instance": {two + "resource \"t\" \"log\" {\nfor_each = {}\nv = t.keyed[each.key].id\n}", ""},
		"keys in a branch that is not taken":   {two + off + `output "o" { value = local.on ? keys(t.keyed) : [] }`, ""},
		"keys of a local that is empty": {
			two + off + `locals { some = local.on ? t.keyed : {} }` + "\n" + `output "o" { value = keys(local.some) }`, "",
		},
		"keys in an inner loop over nothing": {
			two + `resource "t" "rules" { v = flatten([for id, k in t.keyed : [for port in [] : [id, port]]]) }`, "",
		},
		"keys that a filter drops":       {two + off + `output "o" { value = [for id, k in t.keyed : id if local.on] }`, ""},
		"keys in an empty product":       {two + `resource "t" "rules" { v = setproduct([], keys(t.keyed)) }`, ""},
		"keys as a fall-back":            {two + `resource "t" "user" { v = coalesce("x", keys(t.keyed)[0]) }`, ""},
		"keys in a local's elements":     {two + off + `locals { ids = keys(t.keyed) }` + "\n" + `output "o" { value = [for id in local.ids : id if local.on] }`, ""},
		"keys in an output that is off":  {two + off + `output "o" { value = local.on ? t.keyed : {} }`, ""},
		"keys in a part of a for_each":   {two + off + `resource "t" "next" { for_each = merge({ x = 1 }, { for id, k in t.keyed : "n-${id}" => 1 if local.on }) }`, ""},
		"a loop that leaves its key":     {two + `output "o" { value = length([for id, k in t.keyed : k.id]) }`, `{ a = a.a.x, b = a.b.x }`},
		"keys that stay keys in a merge": {two + `resource "t" "next" { for_each = merge(t.keyed, {}) }`, `{ a = a.a.x, b = a.b.x }`},
		"values in a block that is switched off": {
			two + off + "resource \"t\" \"log\" {\nfor_each = local.on ? t.keyed : {}\nv = [each.value.id, length(t.keyed)]\n}", `{ a = a.a.x, b = a.b.x }`,
		},
		"a known element":             {`resource "t" "keyed" { for_each = toset([a.a.x, "k"]) }`, `{ a = a.a.x, ("k") = "k" }`},
		"a known element by position": {`resource "t" "keyed" { for_each = toset(concat([a.a.x], ["k"])) }`, ""},
		"an index that may repeat":    {`resource "t" "keyed" { for_each = toset([for i in range(2) : [a.a, a.b][i % 2].x]) }`, ""},
		"a fall-back":                 {named + `resource "t" "keyed" { for_each = toset([for one in local.all : coalesce(null, one.x)]) }`, ""},
		"a fall-back in a local":      {spare + withSpare, ""},
		"a fall-back as a key":        {spare + `resource "t" "keyed" { for_each = { (a.a.x) = 1, (local.spare) = 2 } }`, ""},
		"a fall-back by itself":       {spare + `resource "t" "keyed" { for_each = toset([local.spare]) }`, "{ spare = local.spare }"},
		"a fall-back in try()":        {`locals { spare = try(a.b.x, a.a.x) }` + "\n" + withSpare, ""},
		"a fall-back in lookup()": {
			named + "locals {\ngiven = {}\nids = [for k, one in local.all : lookup(local.given, k, one.x)]\n}\n" + overIDs, "",
		},
		"an override": {
			named + "locals {\ngiven = {}\nids = values(merge({ p = a.a.x, q = a.b.x }, local.given))\n}\n" + overIDs, "",
		},
		"the first of two lists":        {`locals { spare = concat([a.b.x], [a.a.x])[0] }` + "\n" + withSpare, ""},
		"an element that a local picks": {named + "locals {\nwhich = \"q\"\nspare = local.all[local.which].x\n}\n" + withSpare, ""},
		"lookups by each.key in a chain": {
			two + "resource \"t\" \"last\" {\nfor_each = t.next\nv = [t.keyed[each.key].id, t.next[each.key].id]\n}\n" +
				`resource "t" "next" { for_each = t.keyed }`, `{ a = a.a.x, b = a.b.x }`,
		},
		"the number of keys": {two + `resource "t" "list" { size = length(keys(t.keyed)) }`, `{ a = a.a.x, b = a.b.x }`},
		"comments in a try()": {
			`locals { m = { p = a.a.x } }` + "\nresource \"t\" \"keyed\" {\n  for_each = try( # one\n    local.m, # two\n    {} # three\n  )\n}",
			"{\n  # one\n  # two\n  # three\n  for_each = local.m\n}",
		},
		"a name from the key":      {two + "resource \"t\" \"next\" {\nfor_each = t.keyed\nname = \"${each.key}${a.c.x}\"\n}", ""},
		"the keys as an argument":  {two + `resource "t" "list" { ids = keys(t.keyed) }`, ""},
		"the count as an argument": {two + `resource "t" "list" { size = length(t.keyed) }`, `{ a = a.a.x, b = a.b.x }`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := firstEdit(t, c.text); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("want an edit with %q, got:\n%s", c.want, got)
			}
		})
	}
}

func TestEditsOfAModuleWithTwoCalls(t *testing.T) {
	const (
		loop     = `[for one in local.all : one.id]`
		overList = "variable \"v\" { type = list(string) }\n" + `resource "t" "keyed" { for_each = toset(var.v) }` + "\n"
		overSet  = "variable \"v\" { type = set(string) }\n" + `resource "t" "keyed" { for_each = var.v }` + "\n"
		joined   = `output "o" { value = join(",", var.v) }` + "\n"
		manifest = `{"Modules":[{"Key":"m","Dir":"m","Source":"./m"},{"Key":"other","Dir":"m","Source":"./m"}]}`
	)
	tests := func(condition string) string {
		return "variable \"v\" {}\nresource \"t\" \"keyed\" { count = " + condition + " ? 1 : 0 }\n"
	}
	for name, c := range map[string]struct{ given, module, passed, inside string }{
		"a loop":                         {loop, overList, "v_keys = keys(local.all)", "zipmap(coalesce(var.v_keys, var.v), var.v)"},
		"a loop with an if":              {`[for k, one in local.all : one.id if k != "p"]`, overList, `v_keys = [for k, one in local.all : k if k != "p"]`, "zipmap"},
		"references":                     {`[a.b.id, a.a.id] # both`, overList, "# both\n  v_keys = [\"b\", \"a\"]", "zipmap"},
		"no names":                       {`concat([a.a.id], [a.b.id])`, overList, "v_keys = range(length(concat(", "zipmap"},
		"a list or none":                 {"local.on ? " + loop + " : []", overList, "v_keys = local.on ? keys(local.all) : null", "zipmap"},
		"a switch in the module":         {loop, strings.Replace(overList, "toset(var.v)", "true ? toset(var.v) : []", 1), "v_keys", "var.v) : {}"},
		"a set in a local":               {loop, strings.Replace(overList, "toset(var.v)", "local.v", 1) + "locals { v = toset(var.v) }", "v_keys", "for_each = zipmap"},
		"a map of itself":                {loop, strings.Replace(overList, "toset(var.v)", "{ for id in var.v : id => id }", 1), "v_keys", "for_each = zipmap"},
		"known elements keep their keys": {`[a.a.id, "one", local.name]`, overList, `v_keys = ["a", "one", local.name]`, "zipmap"},
		"two names for one instance":     {`[for name, k in { x = "p", y = "q" } : local.all[k].id]`, overList, "", ""},
		"no type":                        {loop, strings.Replace(overList, "type = list(string)", "", 1), "v_keys", "tolist(var.v))"},
		"a set keeps its use":            {"toset(" + loop + ")", overSet + joined, "v = " + loop, `join(",", toset(var.v))`},
		"a set in a toset()": {
			loop, overSet + `output "o" { value = toset([join(",", var.v)]) }`, "v_keys", `[join(",", toset(var.v))]`,
		},
		"a list that was sorted": {"toset(" + loop + ")", overList + joined, "", ""},
		"a second call": {
			loop, strings.Replace(overList, "toset(var.v)", "zipmap(coalesce(var.v_keys, var.v), var.v)", 1) +
				"variable \"v_keys\" {\ndescription = \"A key for each of v, in the same order, that is known at plan time.\"\ndefault = null\n}",
			"v_keys = keys(local.all)", "",
		},
		"an id":               {`a.a.id`, tests(`var.v != null`), "has_v = true", "(var.has_v ? true : var.v != null) ?"},
		"two tests":           {`a.a.id`, tests(`var.v == null || "" == var.v`), "has_v = true", `(var.has_v ? false : var.v == null) || (var.has_v ? false : "" == var.v)`},
		"an optional id":      {`local.on ? a.a.id : ""`, tests(`var.v != ""`), "has_v = local.on", "var.has_v"},
		"its length":          {`local.on ? a.a.id : "old"`, tests(`length(var.v) > 0`), "has_v = local.on", "(var.has_v ? true : length(var.v) > 0)"},
		"an id by default":    {`!local.on ? "old" : a.a.id`, tests(`var.v != ""`), "has_v = !local.on ? false : true", "var.has_v"},
		"another way to lack": {`local.on ? a.a.id : null`, tests(`var.v != ""`), "has_v = local.on", `true : var.v != "")`},
		"what may be empty":   {`a.a.x`, tests(`var.v != ""`), "", ""},
		"a name that is used": {`a.a.id`, tests(`var.v != ""`) + `variable "has_v" { default = null }`, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			root := "locals {\nall = { p = a.a, q = a.b }\non = true\nname = \"two\"\n}\n" +
				"module \"other\" {\nsource = \"./m\"\nv = []\n}\n" +
				"module \"m\" {\nsource = \"./m\"\nv = " + c.given + "\n}\n"
			files := firstEditOf(t, Node{Path: "m", Name: "t.keyed"}, map[string]string{"main.tf": root, "m/main.tf": c.module}, manifest)
			for file, want := range map[string]string{"main.tf": c.passed, filepath.Join("m", "main.tf"): c.inside} {
				if got := string(files[file]); !strings.Contains(got, want) || (got == "") != (want == "") {
					t.Errorf("want %s with %q, got:\n%s", file, want, got)
				}
			}
		})
	}
}

func TestEditsOfValuesThatPassThroughAModule(t *testing.T) {
	const (
		named    = `locals { all = { p = a.a, q = a.b } }` + "\n"
		keyed    = `resource "t" "keyed" { for_each = toset([for one in module.m : one.v]) }` + "\n"
		module   = "variable \"v\" {}\n" + `output "v" { value = var.v }`
		manifest = `{"Modules":[{"Key":"m","Dir":"m","Source":"./m"}]}`
	)
	for name, c := range map[string]struct {
		forEach, given string
		isEdited       bool
	}{
		"picked by a value":     {`{ web = "p", db = "q" }`, "local.all[each.value].id", false},
		"the same for each":     {`{ web = "p" }`, "a.a.id", false},
		"picked by its own key": {`{ p = 1, q = 2 }`, "local.all[each.key].id", true},
	} {
		t.Run(name, func(t *testing.T) {
			root := named + keyed + "module \"m\" {\nsource = \"./m\"\nfor_each = " + c.forEach + "\nv = " + c.given + "\n}\n"
			files := firstEditOf(t, Node{Name: "t.keyed"}, map[string]string{"main.tf": root, "m/main.tf": module}, manifest)
			if (files != nil) != c.isEdited {
				t.Errorf("got the edit %q", files)
			}
		})
	}
}

func TestKeysFromAGivenListMayComeTwice(t *testing.T) {
	files := map[string]string{
		"main.tf": "module \"m\" {\nsource = \"./m\"\nzones = [\"p\", \"q\"]\nall = { p = a.a, q = a.b }\n}\n",
		"m/main.tf": "variable \"zones\" { type = list(string) }\nvariable \"all\" {}\n" +
			`resource "t" "keyed" { for_each = toset([for zone in var.zones : "${zone}-${var.all.p.id}"]) }`,
	}
	edited := firstEditOf(t, Node{Path: "m", Name: "t.keyed"}, files, `{"Modules":[{"Key":"m","Dir":"m","Source":"./m"}]}`)
	if got := string(edited[filepath.Join("m", "main.tf")]); !strings.Contains(got, "for zone in distinct(var.zones) : zone =>") {
		t.Errorf("got the edit:\n%s", got)
	}
}
