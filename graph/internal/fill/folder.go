package fill

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
)

// The names that the copy adds.
const (
	atVariable = "tfstage_at"
	// waitResource has a pending instance wherever data sources must not be read.
	waitResource = "terraform_data." + waitLabel
	waitLabel    = "tfstage_wait"
	// guardOutput fails last in every plan of the copy, so that none can be applied.
	guardOutput = "tfstage_trial"
	// guardMessage is in its error.
	guardMessage = "tfstage: a trial plan is never applied"

	rootAt = "."
)

// folder edits the files of one module, which may serve several calls and many instances.
type folder struct {
	*Copy
	paths  []string
	module *config.Module
	locals map[string]string // names by expression
	blocks []string
}

// choice returns an expression that has the given value in each place, and otherwise the fallback.
func (d *folder) choice(byPlace map[string]string, fallback string) string {
	places := slices.Sorted(maps.Keys(byPlace))
	table := object(len(places), func(i int) (cty.Value, string) { return cty.StringVal(places[i]), byPlace[places[i]] })
	return d.local(fmt.Sprintf("lookup(%s, var.%s, %s)", table, atVariable, fallback))
}

// local returns a reference to an expression. The engine then evaluates it once in each place, and not for each instance.
func (d *folder) local(expression string) string {
	if d.locals[expression] == "" {
		d.locals[expression] = "tfstage_" + strconv.Itoa(len(d.locals))
		d.blocks = append(d.blocks, "locals {\n"+d.locals[expression]+" = "+expression+"\n}")
	}
	return "local." + d.locals[expression]
}

func (d *folder) fillingsOf(b *config.Block) (all []*filling) {
	for _, path := range d.paths {
		all = append(all, d.filled[deps.Node{Path: path, Name: b.Name}]...)
	}
	return all
}

// where returns a condition that holds in the places where a filling of b passes a test, or nothing if there is none.
func (d *folder) where(b *config.Block, test func(*filling) bool) string {
	places := map[string]string{}
	for _, f := range d.fillingsOf(b) {
		if test(f) {
			places[f.place.at] = "true"
		}
	}
	if len(places) == 0 {
		return ""
	}
	return d.choice(places, "false")
}

func (d *folder) edit() {
	for _, b := range d.module.Blocks {
		exprs := slices.Concat(b.Exprs(), b.Checks)
		if b.Repetition() != nil {
			exprs = append(exprs, b.Repetition())
		}
		for _, e := range exprs {
			// The actions of a trigger are addresses, not values.
			if e.Name != "actions" || len(b.ActionTriggers()) == 0 {
				d.editExpression(b, e.Syntax)
			}
		}
		d.runInPlace(b)
		if d.fillKeys(b); b.Managed() {
			d.fillArguments(b, b.Body)
		}
	}
	for _, e := range d.module.Backend {
		d.editExpression(nil, e.Syntax)
	}
	d.deferReads()
}

func (d *folder) fillKeys(b *config.Block) {
	byPlace := map[string]string{}
	for _, f := range d.fillingsOf(b) {
		byPlace[f.place.at] = f.expression
	}
	if len(byPlace) > 0 {
		whole, _ := editable(b.Repetition().Syntax)
		d.replace(whole, byPlace, "")
	}
}

// replace gives an expression other values in some places. It stays beside them, for its references and for other places.
// index, if any, picks an instance's own from such a value.
func (d *folder) replace(whole hcl.Range, byPlace map[string]string, index string) {
	var expressions []string
	numbers, numberAt := map[string]string{}, map[string]string{}
	for _, at := range slices.Sorted(maps.Keys(byPlace)) {
		if numbers[byPlace[at]] == "" {
			expressions = append(expressions, byPlace[at])
			numbers[byPlace[at]] = strconv.Itoa(len(expressions))
		}
		numberAt[at] = numbers[byPlace[at]]
	}
	if len(expressions) == 0 {
		return
	}
	// Elsewhere a reference in such a value may fail. A conditional drops that error, and null keeps it from changing types.
	number := d.choice(numberAt, "0")
	chosen := d.local("[null, " + joined(len(expressions), func(i int) string {
		return fmt.Sprintf("%s == %d ? %s : null", number, i+1, expressions[i])
	}) + "][" + number + "]")
	// The line break ends a heredoc.
	d.files.wrap(whole, "[", fmt.Sprintf("\n, %s == 0 ? null : %s%s][min(%[1]s, 1)]", number, chosen, index))
}

func (d *folder) editExpression(b *config.Block, e hclsyntax.Expression) {
	free := map[hcl.Pos]bool{}
	for _, traversal := range e.Variables() {
		free[traversal.SourceRange().Start] = true
	}
	indexed := map[hclsyntax.Expression]*hclsyntax.IndexExpr{}
	_ = hclsyntax.VisitAll(e, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.IndexExpr:
			indexed[n.Collection] = n
		case *hclsyntax.FunctionCallExpr:
			d.editCall(n)
		case *hclsyntax.ScopeTraversalExpr:
			if free[n.SrcRange.Start] {
				d.editReference(b, n, indexed[n])
			}
		}
		return nil
	})
}

// editReference makes unknown all that could give a stand-in away. index is set if a computed key follows.
func (d *folder) editReference(from *config.Block, e *hclsyntax.ScopeTraversalExpr, index *hclsyntax.IndexExpr) {
	ref, rest, isBlock := config.ParseRef(e.Traversal)
	hasStandIn := func(f *filling) bool { return slices.Contains(f.keys, addr.AnyKey) }
	switch {
	case e.Traversal.RootName() == "path":
		d.editPath(config.Dotted(e), e.SrcRange)
	case !isBlock || ref.Name == "each" && (ref.Attr == "value" || ref.Key == addr.Name("value")):
	case ref.Name == "each":
		if slices.ContainsFunc(d.fillingsOf(from), hasStandIn) {
			d.hide(e.SrcRange, "each.key == "+quoted(standIn))
		}
	case ref.Name == "count":
		last := map[string]string{}
		for _, f := range slices.DeleteFunc(d.fillingsOf(from), func(f *filling) bool { return !hasStandIn(f) }) {
			last[f.place.at] = strconv.Itoa(len(f.keys) - 1)
		}
		if len(last) > 0 {
			d.hide(e.SrcRange, "count.index == "+d.choice(last, "-1"))
		}
	case d.module.Resolve(ref) != nil:
		d.hideGuess(d.module.Resolve(ref), ref.Key, e.SrcRange, index, len(rest) == 0)
	}
}

// hideGuess hides a block whose keys are not told, but for an instance of it that is named and is in the copy.
func (d *folder) hideGuess(b *config.Block, key addr.Key, r hcl.Range, index *hclsyntax.IndexExpr, bare bool) {
	hidden := d.where(b, func(f *filling) bool {
		return !f.Told() && (key == addr.NoKey || key == addr.AnyKey || !slices.Contains(f.keys, key)) || len(f.keys) < len(f.Keys)
	})
	switch {
	case hidden == "":
	case index == nil || !bare || b.Repetition().Name == "enabled":
		d.hide(r, hidden)
	default:
		// B[K] becomes a loop over the one pair [B, [K]], which can ask whether B has K.
		has := "contains(keys(p[0]), tostring(p[1][0]))"
		if b.Repetition().Name == "count" {
			has = "p[1][0] < length(p[0])"
		}
		d.files.insertIn(r.Filename, r.End.Byte, ", ")
		d.files.wrap(hcl.RangeBetween(r, index.BracketRange), "[for p in [[", fmt.Sprintf("]] : (%s ? %s : true) ? p[0][p[1][0]] : %s][0]", hidden, has, unknown))
	}
}

func (d *folder) hide(r hcl.Range, condition string) {
	d.files.wrap(r, "("+condition+" ? "+unknown+" : ", ")")
}

// deferReads keeps data sources from being read in an instance of the module that may never exist.
// They are made to depend on a resource that is pending there, and only there.
func (d *folder) deferReads() {
	doubtful := map[string]string{}
	for _, path := range d.paths {
		for _, here := range d.places[path] {
			if here.presence == plan.Perhaps {
				doubtful[here.at] = "1"
			}
		}
	}
	reads := slices.DeleteFunc(slices.Clone(d.module.Blocks), func(b *config.Block) bool { return !strings.HasPrefix(b.Name, "data.") })
	if len(doubtful) == 0 || len(reads) == 0 {
		return
	}
	d.blocks = append(d.blocks, fmt.Sprintf("resource \"terraform_data\" %q {\ncount = %s\n}",
		waitLabel, d.choice(doubtful, "0")))
	for _, b := range reads {
		d.files.addDependency(b, waitResource)
	}
}

// passAt tells the instances of a call which they are.
func (d *folder) passAt(call *config.Block) {
	key := ""
	if repetition := call.Repetition(); repetition != nil {
		key = map[string]string{"count": "[${count.index}]", "for_each": "[${jsonencode(each.key)}]"}[repetition.Name]
	}
	template := "${var." + atVariable + "}" + call.Name + key + "."
	d.files.addArgument(call, atVariable, `"`+template+`"`, jsonString(template))
	d.files.addArgument(call, secretsVariable, "var."+secretsVariable, jsonString("${var."+secretsVariable+"}"))
}

// breakProvider makes a provider's settings fail, so that it is never configured, and reports whether that can be done.
func (d *folder) breakProvider(b *config.Block) bool {
	for _, e := range b.Exprs() {
		if whole, can := editable(e.Syntax); can {
			d.files.wrap(whole, "[", "\n][length(var."+atVariable+")]")
			return true
		}
	}
	return false
}

const guard = `variable "` + inputs.UnsavedVariable + `" {
type = bool
default = false
}
output "` + guardOutput + `" {
value = null
precondition {
condition = var.` + inputs.UnsavedVariable + `
error_message = "` + guardMessage + `."
}
}`

// finish declares what the edits have used.
func (d *folder) finish() {
	at := "elsewhere."
	if d.paths[0] == "" {
		at, d.blocks = rootAt, append(d.blocks, guard)
	}
	d.blocks = append(d.blocks, fmt.Sprintf("variable %q {\ntype = string\ndefault = \"[]\"\nsensitive = true\n}", secretsVariable))
	d.files.declare(d.paths[0], fmt.Sprintf("variable %q {\ndefault = %q\n}\n%s", atVariable, at, strings.Join(d.blocks, "\n")))
}
