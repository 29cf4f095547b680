package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/value"
)

// These list what a collection of unknown size may hold, so that a trial plan gets the keys that can be told.

type entryList = func() ([]value.Entry, bool)

func (e *env) objectEntries(expr *hclsyntax.ObjectConsExpr) entryList {
	return func() (entries []value.Entry, _ bool) {
		for _, item := range expr.Items {
			entries = append(entries, value.Entry{Item: value.Item{Key: e.computedKey(item.KeyExpr), Value: e.later(item.ValueExpr)}, Sure: true})
		}
		return entries, true
	}
}

func (e *env) loopEntries(expr *hclsyntax.ForExpr, collection value.Value) entryList {
	return func() (entries []value.Entry, _ bool) {
		sources, listed := collection.Entries()
		e.scope.ev.spend(len(sources))
		for _, source := range sources {
			inner := e.with(expr.ValVar, source.Value)
			if expr.KeyVar != "" {
				inner = inner.with(expr.KeyVar, func() value.Value { return source.Key })
			}
			entry := value.Entry{Item: value.Item{Value: inner.later(expr.ValExpr)}, Sure: source.Sure}
			if expr.CondExpr != nil {
				holds, known := truth(inner.eval(expr.CondExpr))
				if known && !holds {
					continue
				}
				entry.Sure = entry.Sure && known
			}
			if expr.KeyExpr != nil {
				entry.Key = inner.computedKey(expr.KeyExpr)
			}
			entries = append(entries, entry)
		}
		return entries, listed && !expr.Group
	}
}

func mergedEntries(maps []value.Value) entryList {
	return func() (entries []value.Entry, _ bool) {
		for _, one := range maps {
			more, listed := one.Entries()
			if !listed && !one.Null() {
				return nil, false
			}
			entries = append(entries, more...)
		}
		return entries, true
	}
}
