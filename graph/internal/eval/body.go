package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/value"
	"tfstage/internal/model/addr"
)

// BodyWaits returns what any argument of one instance of b waits for.
func (s *Scope) BodyWaits(b *config.Block, key addr.Key) *value.Waits {
	return s.env(b, key).bodyWaits(b.Body)
}

// DynamicWaits returns what the number of blocks inside one instance of b waits for.
func (s *Scope) DynamicWaits(b *config.Block, key addr.Key) *value.Waits {
	return s.env(b, key).dynamicWaits(b.Body)
}

// IndexWaits returns what the keys in an address wait for, as in provider = p[key].
func (s *Scope) IndexWaits(b *config.Block, key addr.Key, address *config.Expr) *value.Waits {
	var waits []*value.Waits
	if address != nil {
		for _, index := range config.Find[*hclsyntax.IndexExpr](address.Syntax) {
			waits = append(waits, s.env(b, key).computedKey(index.Key).Waits())
		}
	}
	return value.Join(waits...)
}

func (e *env) bodyWaits(body config.Body) *value.Waits {
	var waits []*value.Waits
	for _, name := range slices.Sorted(maps.Keys(body.Args)) {
		argument := body.Args[name]
		waits = append(waits, e.eval(argument.Syntax).Scan().Waits.Via(hop(value.Reference, "argument "+name, argument.Range)))
	}
	return value.Join(append(waits, e.nestedWaits(body, (*env).bodyWaits))...)
}

func (e *env) dynamicWaits(body config.Body) *value.Waits {
	return e.nestedWaits(body, (*env).dynamicWaits)
}

// nestedWaits joins what inside finds in each nested block with what the dynamic ones' number waits for.
func (e *env) nestedWaits(body config.Body, inside func(*env, config.Body) *value.Waits) *value.Waits {
	var waits []*value.Waits
	for _, nested := range body.Nested {
		if nested.ForEach == nil {
			waits = append(waits, inside(e, nested.Body))
			continue
		}
		collection := e.eval(nested.ForEach.Syntax)
		waits = append(waits, collection.Waits().Via(hop(value.Reference, "dynamic "+nested.Type, nested.ForEach.Range)))
		items, confidence := iterate(collection)
		for _, item := range items {
			iterator := value.ObjectOf(map[string]func() value.Value{"key": func() value.Value { return item.Key }, "value": item.Value})
			waits = append(waits, inside(e.with(nested.Iterator, func() value.Value { return iterator }), nested.Body).AtMost(confidence))
		}
	}
	return value.Join(waits...)
}
