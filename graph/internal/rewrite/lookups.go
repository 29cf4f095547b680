package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/list"
)

// A lookup such as x[subnet["east"].id] has to become x["east"] when x gets new keys.
// A table from old keys to new ones would serve every lookup. But while one old key is unknown all of it is,
// and a plan would then replace what the other lookups feed. So a lookup follows only if its text shows the new key.

// follower edits the lookups in one module.
type follower struct {
	*deps.Graph
	keys    written  // a map from each new key to the old one
	rekeyed []string // the names of the blocks that get those keys
}

// Following returns an edit of the keys of n with the lookups that can follow it. probed is the result of its Probe.
func (c Candidate) Following(probed *deps.Graph, n deps.Node) Candidate {
	g, forEach := c.graph, c.graph.Block(n).Repetition()
	if !isNative(g, forEach.Range) {
		return c
	}
	f := follower{g, finder{probed, n, nil}.throughLocal(probed.Block(n).Repetition().Syntax), []string{n.Name}}
	oldText := writtenIn(g, forEach.Syntax).String()
	newText := string(c.edited(forEach.Range.Filename, forEach.Range.Start.Byte, forEach.Range.End.Byte))
	c.splices = slices.Clip(c.splices)
	for known := 0; known < len(f.rekeyed); {
		known = len(f.rekeyed)
		for _, b := range g.Module(n.Path).Blocks {
			over := f.repeatsOver(b)
			// A block that repeats over the same, and looks the instances up by its own key, needs the same keys.
			isTwin := over == oldText && (newText == oldText || slices.ContainsFunc(f.lookupsIn(b), isOwnKey))
			if slices.Contains(f.rekeyed, b.Name) || !isTwin && !slices.Contains(f.rekeyed, over) {
				continue
			}
			if f.rekeyed = append(f.rekeyed, b.Name); isTwin && newText != oldText {
				c.splices = append(f.asTwin(b, newText, c.FromSet), c.splices...)
			}
		}
	}
	for _, b := range g.Module(n.Path).Blocks {
		for _, key := range f.lookupsIn(b) {
			c.splices = append(c.splices, f.followed(b, writtenIn(g, key))...)
		}
	}
	return c
}

// repeatsOver returns the text of a block's for_each, or nothing.
func (f follower) repeatsOver(b *config.Block) string {
	if e := b.Meta["for_each"]; e != nil && isNative(f.Graph, e.Range) {
		return writtenIn(f.Graph, e.Syntax).String()
	}
	return ""
}

// lookupsIn returns the keys by which a block looks up instances that get new ones.
func (f follower) lookupsIn(b *config.Block) (keys []hclsyntax.Expression) {
	for _, e := range nativeExprs(f.Graph, b) {
		for _, index := range config.Find[*hclsyntax.IndexExpr](e.Syntax) {
			if slices.Contains(f.rekeyed, config.Dotted(index.Collection)) {
				keys = append(keys, index.Key)
			}
		}
	}
	return keys
}

func isOwnKey(e hclsyntax.Expression) bool {
	return config.Dotted(e) == "each.key" || config.Dotted(e) == "each.value"
}

func (f follower) asTwin(b *config.Block, forEach string, wasSet bool) []splice {
	splices := []splice{replacing(b.Repetition().Range, forEach)}
	if !wasSet {
		return splices
	}
	for _, key := range list.Filter(f.lookupsIn(b), isOwnKey) {
		splices = append(splices, replacing(key.Range(), "each.key"))
	}
	// These come second, so that the ones above take their place.
	return append(splices, valuesForKeys(f.Graph, b)...)
}

// followed returns the edit of one old key in a block, or nothing.
func (f follower) followed(b *config.Block, old written) []splice {
	switch keys := f.keys.Expression.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range keys.Items {
			name := f.keys.part(item.KeyExpr).String()
			if strings.Trim(f.keys.part(item.ValueExpr).String(), "()") == old.String() && hclsyntax.ValidIdentifier(name) {
				return []splice{replacing(old.Range(), strconv.Quote(name))}
			}
		}
	case *hclsyntax.ForExpr:
		if keys.KeyExpr != nil {
			return f.followedByLoop(b, old, keys)
		}
	}
	return nil
}

// followedByLoop finds what an old key has in the place of the loop's variable, and makes the new key from that.
func (f follower) followedByLoop(b *config.Block, old written, loop *hclsyntax.ForExpr) []splice {
	variable, before, after := f.keys.part(loop.ValExpr).splitAtVariable(loop)
	inner, opens := strings.CutPrefix(old.String(), before)
	inner, closes := strings.CutSuffix(inner, after)
	if variable == "" || !opens || !closes || !isExpression(inner) {
		return nil
	}
	keyVariable, before, after := f.keys.part(loop.KeyExpr).splitAtVariable(loop)
	if keyVariable == variable {
		return []splice{replacing(old.Range(), before+inner+after)}
	} else if keyVariable == "" || keyVariable != loop.KeyVar {
		return nil
	}
	key, splices := f.keyOfElement(b, old, inner, f.keys.part(loop.CollExpr).String())
	if key == "" {
		return nil
	}
	return append(splices, replacing(old.Range(), key))
}

// splitAtVariable returns the text around the only use of a loop's variables. variable is empty if there is no such.
func (w written) splitAtVariable(loop *hclsyntax.ForExpr) (variable, before, after string) {
	uses := list.Filter(w.Variables(), func(use hcl.Traversal) bool {
		return use.RootName() == loop.KeyVar || use.RootName() == loop.ValVar
	})
	if len(uses) != 1 {
		return "", "", ""
	}
	name, all := uses[0][0].SourceRange(), w.Range()
	before, after = string(w.source[all.Start.Byte:name.Start.Byte]), string(w.source[name.End.Byte:all.End.Byte])
	return uses[0].RootName(), before, after
}

func isExpression(text string) bool {
	_, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	return !diags.HasErrors()
}

// keyOfElement returns the key of an element of a collection, as it can be written where old stands, or nothing.
// A loop may need a variable for it.
func (f follower) keyOfElement(b *config.Block, old written, element, collection string) (string, []splice) {
	key, opens := strings.CutPrefix(element, collection+"[")
	if key, closes := strings.CutSuffix(key, "]"); opens && closes && isExpression(key) {
		return key, nil
	} else if element == "each.value" && f.repeatsOver(b) == collection {
		return "each.key", nil
	}
	for _, e := range nativeExprs(f.Graph, b) {
		for _, loop := range slices.Backward(config.Find[*hclsyntax.ForExpr](e.Syntax)) {
			switch whole := old.part(loop); {
			case loop.ValVar != element || !loop.Range().Overlaps(old.Range()):
			case old.part(loop.CollExpr).String() != collection:
				return "", nil
			case loop.KeyVar != "":
				return loop.KeyVar, nil
			default:
				key := whole.unused("key")
				return key, []splice{inserting(e.Range.Filename, whole.afterFor(loop), " "+key+",")}
			}
		}
	}
	return "", nil
}
