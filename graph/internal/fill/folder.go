package fill

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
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
	locals map[string]string        // names by expression
	stored map[*config.Block]string // what follows a reference to a data source, once that has been worked out
	blocks []string
}

// choice returns an expression that has the given value in each place, and otherwise the fallback.
func (d *folder) choice(byPlace map[string]string, fallback string) string {
	return d.local(fmt.Sprintf("lookup(%s, var.%s, %s)", object(byPlace), atVariable, fallback))
}

// local returns a reference to an expression. The engine then evaluates it once in each place, and not for each instance.
func (d *folder) local(expression string) string {
	if d.locals[expression] == "" {
		d.locals[expression] = "tfstage_" + strconv.Itoa(len(d.locals))
		d.blocks = append(d.blocks, "locals {\n"+d.locals[expression]+" = "+expression+"\n}")
	}
	return "local." + d.locals[expression]
}

// byPlace returns an expression for each place where b has a filling. It leaves out the empty ones.
func (d *folder) byPlace(b *config.Block, expression func(*filling) string) map[string]string {
	found := map[string]string{}
	for _, path := range d.paths {
		for _, f := range d.filled[deps.Node{Path: path, Name: b.Name}] {
			if text := expression(f); text != "" {
				found[f.place.at] = text
			}
		}
	}
	return found
}

func (d *folder) edit() {
	for _, b := range d.module.Blocks {
		for _, e := range slices.Concat(b.Inputs(), b.Checks) {
			// The actions of a trigger are addresses, not values.
			if e != nil && (e.Name != "actions" || len(b.ActionTriggers()) == 0) {
				d.editExpression(b, e.Syntax)
			}
		}
		d.runInPlace(b)
		d.fillElements(b)
		d.replace(b.Repetition(), d.byPlace(b, func(f *filling) string { return f.expression }), "")
		if b.Managed() && b.Repetition() != nil {
			d.fillArguments(b, b.Body)
		}
	}
	for _, e := range d.module.Backend {
		d.editExpression(nil, e.Syntax)
	}
	d.deferReads()
}

// replace gives an expression other values in some places. It stays beside them, for its references and for other places.
// index, if any, picks an instance's own from such a value.
func (d *folder) replace(e *config.Expr, byPlace map[string]string, index string) {
	if len(byPlace) == 0 {
		return
	}
	if whole, can := editable(e.Syntax); can {
		d.replaceAt(whole, byPlace, index)
	}
}

func (d *folder) replaceAt(whole hcl.Range, byPlace map[string]string, index string) {
	d.files.wrap(whole, "[", "\n"+d.instead(byPlace, index)) // the line break ends a heredoc
}

// instead returns the end of a list that starts with the original expression, with the index that chooses between them.
func (d *folder) instead(byPlace map[string]string, index string) string {
	expressions, numberAt := slices.Compact(slices.Sorted(maps.Values(byPlace))), map[string]string{}
	for at, expression := range byPlace {
		i, _ := slices.BinarySearch(expressions, expression)
		numberAt[at] = strconv.Itoa(i + 1)
	}
	// Elsewhere a reference in such a value may fail. A conditional drops that error, and null keeps it from changing types.
	number, options := d.choice(numberAt, "0"), []string{"null"}
	for i, expression := range expressions {
		options = append(options, fmt.Sprintf("%s == %d ? %s : null", number, i+1, expression))
	}
	chosen := d.local(tuple(options) + "[" + number + "]")
	return fmt.Sprintf(", %s == 0 ? null : %s%s][min(%[1]s, 1)]", number, chosen, index)
}

func (d *folder) editExpression(b *config.Block, e hclsyntax.Expression) {
	free := list.Set(list.Map(e.Variables(), func(t hcl.Traversal) hcl.Pos { return t.SourceRange().Start }))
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
	firstStandIn := func(f *filling) string {
		if len(f.standIns()) == 0 {
			return ""
		}
		return strconv.Itoa(len(f.keys) - len(f.standIns()))
	}
	switch {
	case e.Traversal.RootName() == "path":
		d.editPath(config.Dotted(e), e.SrcRange)
	case !isBlock || ref.Name == "each" && (ref.Attr == "value" || ref.Key == addr.Name("value")):
	case ref.Name == "each":
		if len(d.byPlace(from, firstStandIn)) > 0 {
			d.hide(e.SrcRange, fmt.Sprintf("substr(each.key, 0, %d) == %q", len(standIn), standIn))
		}
	case ref.Name == "count":
		if first := d.byPlace(from, firstStandIn); len(first) > 0 {
			d.hide(e.SrcRange, "count.index >= "+d.choice(first, strconv.Itoa(math.MaxInt32)))
		}
	case d.module.Resolve(ref) != nil:
		d.expectResult(d.module.Resolve(ref), e.Traversal[:len(e.Traversal)-len(rest)].SourceRange())
		d.hideGuess(d.module.Resolve(ref), ref.Key, e.SrcRange, index, len(rest) == 0)
	}
}

// hideGuess makes a reference to b unknown while b's keys are guesses, so that no stand-in key shows.
// A reference to an instance that the copy has, such as b["east"], stays as it is.
func (d *folder) hideGuess(b *config.Block, key addr.Key, r hcl.Range, index *hclsyntax.IndexExpr, bare bool) {
	places := d.byPlace(b, func(f *filling) string {
		inCopy := key != addr.NoKey && key != addr.AnyKey && slices.Contains(f.keys, key)
		if (f.Told() || inCopy) && len(f.keys) == len(f.Keys) {
			return ""
		}
		return "true"
	})
	switch {
	case len(places) == 0:
	case index == nil || !bare || b.Repetition().Name == "enabled":
		d.hide(r, d.choice(places, "false"))
	default:
		// B[K] becomes a loop over the one pair [B, [K]], which can ask whether B has K.
		has := "contains(keys(p[0]), tostring(p[1][0]))"
		if b.Repetition().Name == "count" {
			has = "p[1][0] < length(p[0])"
		}
		end := fmt.Sprintf("]] : (%s ? %s : true) ? p[0][p[1][0]] : %s][0]", d.choice(places, "false"), has, unknown)
		d.files.insertIn(r.Filename, r.End.Byte, ", ")
		d.files.wrap(hcl.RangeBetween(r, index.BracketRange), "[for p in [[", end)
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
	reads := list.Filter(d.module.Blocks, (*config.Block).IsData)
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

// Guard is the target that keeps guardOutput in a plan.
var Guard = addr.Addr{Name: "terraform_data." + guardOutput}

const guard = `variable "` + inputs.UnsavedVariable + `" {
type = bool
default = false
}
resource "terraform_data" "` + guardOutput + `" {}
output "` + guardOutput + `" {
value = null
depends_on = [terraform_data.` + guardOutput + `]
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

// fillArguments gives a blocked resource the arguments that are unknown only because its keys are,
// such as rules[count.index].port, where every rule has the same port or the rules can be told.
func (d *folder) fillArguments(b *config.Block, body config.Body) {
	for _, e := range (config.Body{Args: body.Args}).Exprs() {
		index := map[string]string{"count": "[count.index]", "for_each": "[each.key]"}[b.Repetition().Name]
		d.replace(e, d.byPlace(b, func(f *filling) string { return f.argument(e) }), index)
	}
	for _, nested := range body.Nested {
		if nested.ForEach == nil && nested.Type != "action_trigger" {
			d.fillArguments(b, nested.Body)
		}
	}
}
