//go:build unix

package e2e

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// An expression is written as a template. Each of these in it is filled with an
// expression of that type: a string, a non-empty list of strings, a non-empty
// map of strings, a bool, a small number. No value depends on a random id.
const (
	str, list, dict, truth, number = "§S", "§L", "§M", "§B", "§N"
)

var types = []string{str, list, dict, truth, number}

var literals = map[string][]string{
	str: {`"a"`, `"b"`, `"c,d"`}, list: {`["a"]`, `["b", "c"]`}, dict: {`{ a = "x" }`, `{ b = "y", c = "z" }`},
	truth: {"true", "false"}, number: {"1", "2"},
}

var templates = map[string][]string{
	str: {
		`"${§S}-${§S}"`, `upper(§S)`, `join("+", §L)`, `element(§L, §N)`, `(§L)[0]`, `lookup(§M, "a", §S)`, `(§B ? §S : §S)`,
		`coalesce("", §S, §S)`, `try((§M)["b"], §S)`, `md5(jsonencode(§M))`, `format("%s/%d", §S, §N)`, `{ one = §S, two = §S }.one`,
		`"%{if §B}${§S}%{else}e%{endif}"`, `templatefile("${path.root}/t.tftpl", { used = §S, unused = §S })`, `one([§S])`,
	},
	list: {
		`[§S, §S]`, `concat(§L, §L)`, `keys(§M)`, `values(§M)`, `flatten([§L, [§S], §S])`, `distinct(§L)`, `sort(§L)`, `compact(§L)`,
		`[for x in §L : "${x}${§S}"]`, `concat([for x in §L : x if §B], ["z"])`, `slice(§L, 0, 1)`, `reverse(§L)`, `tolist(toset(§L))`,
		`(§B ? tolist(§L) : tolist(§L))`, `try(§L, ["t"])`, `split(",", §S)`, `formatlist("%s!", §L)`, `[{ k = §S, v = §S }][*].k`,
		`[for pair in setproduct(§L, [§S]) : pair[0]]`, `coalescelist([], §L)`,
	},
	dict: {
		`{ a = §S, b = §S }`, `{ (§S) = §S }`, `merge(§M, §M)`, `{ for x in distinct(§L) : x => §S }`, `zipmap(["k", "l"], [§S, §S])`,
		`{ for k, v in §M : "${k}!" => v }`, `try(§M, { t = "t" })`, `tomap(§M)`, `jsondecode(jsonencode(§M))`,
		`{ for k, v in { for x in §L : x => §S... } : k => v[0] }`,
	},
	truth:  {`(§S == §S)`, `(§B && §B)`, `(§B || §B)`, `!§B`, `contains(§L, §S)`, `(§N > 1)`, `can((§M)["a"])`, `(§S != null)`, `(§S != "")`},
	number: {`min(length(§L), 2)`, `min(length(§M), 2)`, `(§B ? §N : §N)`, `max(§N, §N)`},
}

// generator writes one module.
type generator struct {
	*rapid.T
	text   strings.Builder
	leaves map[string][]string // references of each type
	files  *strings.Builder    // the child modules, in txtar form
}

func (g *generator) pick(from []string) string { return rapid.SampledFrom(from).Draw(g.T, "pick") }

func (g *generator) expr(ty string, depth int) string {
	if depth == 0 || rapid.IntRange(0, 3).Draw(g.T, "leaf") == 0 {
		if refs := g.leaves[ty]; len(refs) > 0 && rapid.IntRange(0, 3).Draw(g.T, "literal") < 3 {
			return g.pick(refs)
		}
		return g.pick(literals[ty])
	}
	return g.fill(g.pick(templates[ty]), depth-1)
}

func (g *generator) fill(text string, depth int) string {
	for _, hole := range types {
		for strings.Contains(text, hole) {
			text = strings.Replace(text, hole, g.expr(hole, depth), 1)
		}
	}
	return text
}

func (g *generator) offer(ty string, refs ...string) { g.leaves[ty] = append(refs, g.leaves[ty]...) }

func (g *generator) repetition() (argument, kind string) {
	switch kind = g.pick([]string{"map", "set", "count", ""}); kind {
	case "count":
		argument = "count = " + g.expr(number, 2)
	case "set":
		argument = "for_each = toset(slice(sort(" + g.expr(list, 2) + "), 0, 1))"
		if rapid.Bool().Draw(g.T, "whole") {
			argument = "for_each = toset(" + g.expr(list, 2) + ")"
		}
	case "map":
		argument = "for_each = " + g.expr(dict, 2)
	}
	return argument, kind
}

// offerRepeated offers a string attribute of a block that may have instances.
func (g *generator) offerRepeated(block, kind, attribute string) {
	switch kind {
	case "":
		g.offer(str, block+"."+attribute)
	case "count":
		g.offer(str, block+"[0]."+attribute)
		g.offer(list, block+"[*]."+attribute)
		g.offer(number, "length("+block+")")
	default:
		g.offer(list, "keys("+block+")", "[for r in "+block+" : r."+attribute+"]")
		g.offer(dict, "{ for k, r in "+block+" : k => r."+attribute+" }")
	}
}

func (g *generator) seed(name string) {
	ty, block := g.pick([]string{list, dict, str, truth, number}), "terraform_data."+name
	fmt.Fprintf(&g.text, "resource \"terraform_data\" %q { input = %s }\n", name, g.expr(ty, 1))
	g.offer(str, `"i${length(`+block+`.id)}"`)
	g.offer(ty, block+".output", block+".output", block+".input")
}

func (g *generator) resource(name string) {
	argument, kind := g.repetition()
	own := map[string]string{"count": "${count.index}", "set": "${each.key}", "map": "${each.value}"}[kind]
	fmt.Fprintf(&g.text, "resource \"terraform_data\" %q {\n  %s\n  input = \"r%s${%s}\"\n}\n", name, argument, own, g.expr(str, 1))
	g.offerRepeated("terraform_data."+name, kind, "output")
}

func (g *generator) local(name string) {
	ty := g.pick(types)
	fmt.Fprintf(&g.text, "locals { %s = %s }\n", name, g.expr(ty, 2))
	g.offer(ty, "local."+name)
}

// typedVariable is a declaration, a template for its value, and the references that it offers, with @ for its name.
type typedVariable struct {
	declaration, value string
	offers             map[string][]string
}

var typedVariables = []typedVariable{
	{"type = object({ label = string })", "{ label = §S, dropped = §S }", map[string][]string{str: {"@.label"}}},
	{"type = tuple([string, number, list(string)])", "[§S, §N, §L]", map[string][]string{str: {"@[0]"}, number: {"@[1]"}, list: {"@[2]"}}},
	{
		`type = object({ on = optional(bool, true), tag = optional(string, "t"), size = optional(number) })`, "{ tag = §S }",
		map[string][]string{truth: {"@.on", "(@.size == null)"}, str: {"@.tag"}},
	},
	{
		`type = map(object({ inner = object({ name = string, zones = optional(set(string), ["z"]) }) }))`,
		"{ k = { inner = { name = §S } }, l = { inner = { name = §S, zones = §L } } }",
		map[string][]string{str: {"@.k.inner.name"}, list: {"keys(@)", "sort(@.k.inner.zones)", "sort(@.l.inner.zones)"}, dict: {"{ for k, v in @ : k => v.inner.name }"}},
	},
	{"type = list(object({ name = string }))", "[{ name = §S }, { name = §S }]", map[string][]string{list: {"@[*].name"}, number: {"length(@)"}}},
	{"type = object({ name = string })\n  nullable = false\n  default = { name = \"d\" }", "(§B ? null : { name = §S })", map[string][]string{str: {"@.name"}}},
	{"type = object({ name = string })\n  nullable = true", "(§B ? null : { name = §S })", map[string][]string{truth: {"(@ == null)"}, str: {`try(@.name, "none")`}}},
}

// variable declares a typed variable, and returns the template of its value.
func (g *generator) variable(name string) string {
	v := rapid.SampledFrom(typedVariables).Draw(g.T, "variable")
	fmt.Fprintf(&g.text, "variable %q {\n  %s\n}\n", name, v.declaration)
	for _, ty := range types {
		for _, ref := range v.offers[ty] {
			g.offer(ty, strings.ReplaceAll(ref, "@", "var."+name))
		}
	}
	return v.value
}

func (g *generator) module(name string) {
	child := &generator{T: g.T, leaves: map[string][]string{list: {"var.names"}}}
	child.text.WriteString("variable \"names\" { type = list(string) }\n")
	settings := child.variable("settings")
	child.seed("own")
	child.resource("inner")
	fmt.Fprintf(g.files, "-- %s/main.tf --\n%soutput \"result\" { value = %s }\n", name, &child.text, child.expr(str, 1))
	argument, kind := g.repetition()
	fmt.Fprintf(&g.text, "module %q {\n  source = \"./%[1]s\"\n  %s\n  names = %s\n  settings = %s\n}\n",
		name, argument, g.expr(list, 1), g.fill(settings, 1))
	g.offerRepeated("module."+name, kind, "result")
}

// generate returns a valid configuration in the form that newProject takes.
func generate(t *rapid.T) string {
	g := &generator{T: t, leaves: map[string][]string{}, files: &strings.Builder{}}
	constants := &generator{T: t}
	fmt.Fprintf(g.files, "-- terraform.tfvars --\ngiven = %s\n", constants.fill(g.variable("given"), 0))
	for i := range rapid.IntRange(4, 7).Draw(t, "seeds") {
		g.seed(fmt.Sprintf("s%d", i))
	}
	for i := range rapid.IntRange(2, 6).Draw(t, "blocks") {
		rapid.SampledFrom([]func(string){g.resource, g.resource, g.local, g.module}).Draw(t, "block")(fmt.Sprintf("b%d", i))
	}
	return g.text.String() + g.files.String() + "-- t.tftpl --\n<${used}>\n"
}
