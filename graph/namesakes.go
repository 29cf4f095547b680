package graph

import (
	"maps"
	"path"
	"regexp"
	"slices"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/eval"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
)

// These go by the last word of a name, so a profile is no file.
var (
	fileAttribute = regexp.MustCompile(`(^|_)(file|filename|filepath|path)s?$`)
	fileSetting   = regexp.MustCompile(fileAttribute.String() + `|(^|_)(kubeconfig|credentials|ca_bundle)$`)
)

// Namesakes returns the pending instances that have one of the strings which a block is given.
// For a provider, or a resource that stands for its provider, both sides have to name it as a file.
func (v *View) Namesakes(n Node, ofProvider bool) []record.Prerequisite {
	if ofProvider {
		n = v.providerFor(n)
	}
	given := map[string]bool{}
	v.ask(func() {
		v.eachInstance(n, func(scope *eval.Scope, b *config.Block, key addr.Key) {
			for name, e := range b.Args {
				eachString(name, scope.Eval(b, key, e), func(name, text string) {
					if !ofProvider || fileSetting.MatchString(name) {
						given[path.Clean(text)] = true
					}
				})
			}
		})
	})
	var found []record.Prerequisite
	for _, c := range v.facts.Values.Pending() {
		b, attributes := v.deps.Block(NodeOf(c.Addr)), plan.Open(c.After).Members
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			texts := plan.Strings(attributes[name])
			counts := b != nil && b.Args[name] != nil && (!ofProvider || fileAttribute.MatchString(name))
			if counts && len(texts) == 1 && texts[0] != "" && given[path.Clean(texts[0])] && !v.Blocked(c.Addr) {
				found = append(found, record.Prerequisite{Addr: c.Addr, Attribute: name, Place: placeOf(b.Ranges[0])})
				break
			}
		}
	}
	return found
}

// eachString visits the strings in v, each with the innermost name that it stands under.
func eachString(name string, v value.Value, visit func(name, text string)) {
	if text, known := v.Text(); known && text != "" {
		visit(name, text)
	}
	items, _ := v.Items()
	for _, item := range items {
		inner := name
		if !v.Unkeyed() {
			inner, _ = item.Key.Text()
		}
		eachString(inner, item.Value(), visit)
	}
}
