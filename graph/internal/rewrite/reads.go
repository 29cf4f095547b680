package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
)

// These edits let a data source be read at plan time. No plan can prove that this is soon enough: a lookup finds
// the objects of the real stack even when the state is empty. So they are only for reads that look nothing up.

var (
	// looksNothingUp matches the data sources that compute from their arguments, or tell where the provider runs.
	looksNothingUp = regexp.MustCompile(`^(cloudinit_config|template_file|google_iam_policy|\w+_client_config|` +
		`aws_(caller_identity|partition|region|availability_zones|service_principal|iam_policy_document))$`)
	readsFile    = regexp.MustCompile(`^local_(sensitive_)?file$`)
	writesNoFile = regexp.MustCompile(`^(terraform|null|random|time|tls|aws|azurerm|google)_`)
)

// MayComeEarly reports whether n is a data source that gives the same before what it depends on is applied.
func MayComeEarly(g *deps.Graph, n deps.Node) bool {
	mayWrite := func(need deps.Node) bool {
		b := g.Block(need)
		if b == nil || b.Kind != config.Resource || !b.Managed() && need.Type() != "external" {
			return false
		}
		return len(b.Hooks) > 0 || !writesNoFile.MatchString(need.Type())
	}
	readsUnwrittenFile := readsFile.MatchString(n.Type()) && !slices.ContainsFunc(g.Needs(n), mayWrite)
	return strings.HasPrefix(n.Name, "data.") && (looksNothingUp.MatchString(n.Type()) || readsUnwrittenFile)
}

// ForRead returns the edits that let a data source be read at plan time, where the block at n puts it off.
// That is the data source itself, or the call of a module around it.
func ForRead(g *deps.Graph, read, n deps.Node) []Candidate {
	f := finder{g, n, g.Block(n)}
	if !MayComeEarly(g, read) || !slices.Contains(read.Enclosing(), n) || f.syntaxOf(f.block) == nil {
		return nil
	}
	found, dependsOn := f.inputsThroughLocals(), f.syntaxOf(f.block).Body.Attributes["depends_on"]
	if dependsOn == nil {
		return found
	}
	m := &mover{editor{finder: f, possible: true}, read}
	items := list.Map(f.block.Meta["depends_on"].Items(), config.Dotted)
	if n == read {
		// What a variable stands for is up to each root that calls the module.
		m.possible = !slices.ContainsFunc(items, func(item string) bool { return strings.HasPrefix(item, "var.") })
		m.remove(dependsOn)
		m.orderUsers(strings.Join(items, ", "))
	} else {
		// In quotes, as old configurations have them, the items would turn into text.
		m.possible = !hasQuotedItem(writtenIn(g, dependsOn.Expr).String())
		m.splices = []splice{replacing(dependsOn.NameRange, orderVariable)}
		m.orderModule(n)
	}
	if m.possible {
		found = append(found, f.candidate(record.MoveDependsOn, m.splices...))
	}
	return found
}

var hasQuotedItem = regexp.MustCompile(`(^\[|[,\n])\s*"`).MatchString

// syntaxOf returns nil for a block that is not in the native syntax, or not the user's own.
func (f finder) syntaxOf(b *config.Block) *hclsyntax.Block {
	if at := b.Ranges[0]; isNative(f.Graph, at) && f.Own(at.Filename) {
		for _, block := range f.Parsed(at.Filename).Body.(*hclsyntax.Body).Blocks {
			if block.Range().Overlaps(at) {
				return block
			}
		}
	}
	return nil
}

// inputsThroughLocals gives a data source the input of a terraform_data by way of a local.
// The engines put off only a read that names a pending resource itself.
func (f finder) inputsThroughLocals() []Candidate {
	var splices []splice
	for _, e := range nativeExprs(f.Graph, f.block) {
		for _, use := range e.Syntax.Variables() {
			ref, rest, ok := config.ParseRef(use)
			label, builtin := strings.CutPrefix(ref.Name, "terraform_data.")
			if !ok || !builtin || !f.block.IsData() || ref.Key != addr.NoKey || ref.Attr != "input" && ref.Attr != "output" {
				continue
			}
			name, whole := label+"_input", f.syntaxOf(f.block).Range()
			reference := replacing(use.SourceRange(), "local."+name)
			reference.to = rest[0].SourceRange().End.Byte
			switch local := f.Module(f.Path).Block("local." + name); {
			case local == nil:
				declaration := fmt.Sprintf("\n\nlocals {\n  # A data source that names the resource itself has to wait for it.\n"+
					"  %s = %s.input\n}", name, ref.Name)
				splices = append(splices, reference, inserting(whole.Filename, whole.End.Byte, declaration))
			case config.Dotted(local.Args["value"].Syntax) == ref.Name+".input":
				splices = append(splices, reference)
			}
		}
	}
	if splices == nil {
		return nil
	}
	return []Candidate{f.candidate(record.ReadEarly, splices...)}
}
