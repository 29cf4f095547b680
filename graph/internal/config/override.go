package config

import (
	"maps"
	"slices"
)

// notOverridden are the arguments that the engines accept in an override file and then ignore.
var notOverridden = map[Kind][]string{
	Resource: {"replace_triggered_by", "enabled"},
	Call:     {"enabled"},
	Provider: {"for_each"},
}

// override merges the block of an override file into b, as the engines do.
func (b *Block) override(with *Block) {
	b.Ranges = append(b.Ranges, with.Ranges...)
	for name, e := range with.Meta {
		emptyList := (name == "ignore_changes" || name == "providers") && e.empty()
		keepsAll := name == "ignore_changes" && b.Meta[name] != nil && Dotted(b.Meta[name].Syntax) == "all"
		if !emptyList && !keepsAll && !slices.Contains(notOverridden[b.Kind], name) {
			b.Meta[name] = e
		}
	}
	// In JSON a nested block reads as an argument, so either takes the place of the other.
	replaced := func(name string) bool {
		return with.Args[name] != nil || slices.ContainsFunc(with.Nested, func(n *Nested) bool { return n.Type == name })
	}
	maps.DeleteFunc(b.Args, func(name string, _ *Expr) bool { return replaced(name) })
	maps.Copy(b.Args, with.Args)
	b.Nested = append(slices.DeleteFunc(b.Nested, func(n *Nested) bool { return replaced(n.Type) }), with.Nested...)
	if with.provisioners != nil {
		b.provisioners = with.provisioners
	}
	if with.connection != nil {
		b.connection = with.connection
	}
	b.Hooks = slices.Concat(b.provisioners, b.connection)
}
