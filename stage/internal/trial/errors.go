package trial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tfstage/graph"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/internal/model/record"
	"tfstage/stage/internal/blocker"
)

// failure is an error of the trial plan, as the original would give it.
type failure struct {
	diag.Diagnostic
	nodes    []graph.Node // the blocks that it can be about
	instance addr.Addr    // zero unless it names one
	presence plan.Presence
	line     string // the user's text at its place
}

// failures leaves out the errors that the copy raises on purpose, and repeats.
func (r reading) failures(errs []diag.Diagnostic) (failures []failure) {
	isUnset := func(n graph.Node) bool { return slices.Contains(r.copy.UnsetProviders, n) }
	seen := map[diag.Diagnostic]bool{}
	for _, d := range errs {
		f := r.original(d)
		if !r.copy.Guards(d) && !slices.ContainsFunc(f.nodes, isUnset) && !seen[f.Diagnostic] {
			seen[f.Diagnostic], failures = true, append(failures, f)
		}
	}
	return failures
}

// original writes an error anew, since the engine's own text quotes the edited line.
func (r reading) original(d diag.Diagnostic) (f failure) {
	d.Summary, d.Detail = r.copy.WithoutStandIn(d.Summary), r.copy.WithoutStandIn(d.Detail)
	d.Line, f.line = r.copy.Line(d.File, d.Line)
	f.nodes = r.View.Locate(record.Place{File: d.File, Line: d.Line}, d.Context)
	d.Raw = "Error: " + d.Summary + "\n\n"
	if a, err := addr.Parse(d.Address); err == nil {
		f.instance, f.presence = r.copy.Original(a)
		f.nodes, d.Address = []graph.Node{graph.NodeOf(a)}, f.instance.String()
		d.Raw += "  with " + d.Address + ",\n"
	}
	if d.File != "" {
		d.Raw += fmt.Sprintf("  on %s line %d:\n%4[2]d: %s\n\n", d.File, d.Line, f.line)
	}
	d.Raw += d.Detail + "\n"
	f.Diagnostic = d
	return f
}

// incurable returns the errors that are no blockers, which a stage would clear.
func (r reading) incurable(failures []failure) map[diag.Diagnostic]bool {
	if len(failures) == 0 {
		return nil
	}
	errs, original := slices.Clone(r.Errors), map[diag.Diagnostic]diag.Diagnostic{}
	for _, f := range failures {
		d := f.Diagnostic
		// A kind of blocker can look only at an instance that has an address.
		if !f.instance.Exact() {
			d.Address = f.nodes[0].Addr().String()
		}
		if !blocker.SaysKeysUnknown(d) {
			errs, original[d] = append(errs, d), f.Diagnostic
		}
	}
	diagnosis := blocker.Diagnose(r.View.Graph, errs, graph.Facts{Values: r.View.Values()})
	incurable := list.Set(list.Map(diagnosis.Unrelated, func(d diag.Diagnostic) diag.Diagnostic { return original[d] }))
	for _, f := range failures {
		here := list.Filter(diagnosis.Blockers, func(b record.Blocker) bool {
			return b.Place == record.Place{File: f.File, Line: f.Line} && b.IsSuspected()
		})
		mayBeStale := func(b record.Blocker) bool { return r.mayBeStale(f, b) }
		if f.Address == "" && len(here) > 0 && !slices.ContainsFunc(here, mayBeStale) {
			incurable[f.Diagnostic] = true
		}
	}
	return incurable
}

// mayBeStale reports whether a lookup can have failed on a value that a stage renews. Otherwise it is a typo.
// What is created has no old value, and an update does not change which attributes there are.
func (r reading) mayBeStale(f failure, suspected record.Blocker) bool {
	return slices.ContainsFunc(suspected.Prerequisites, func(s record.Prerequisite) bool {
		isRead := slices.ContainsFunc(s.Path, func(h record.Hop) bool { return h.Kind == record.DataSource })
		return isRead || f.Summary != "Unsupported attribute" && r.View.Values().Object(s.Addr) != nil
	})
}

var (
	blockHeader = regexp.MustCompile(`^\s*resource\s`)
	// ofValidation is how providers start an error that comes from the arguments alone.
	ofValidation = regexp.MustCompile(`^(?i:invalid|missing|conflicting|expected|unsupported|incorrect)\b`)
	fileFunction = regexp.MustCompile(`\bfile\w*\(`)
	ofFiles      = []string{"no file exists", "no such file", "cannot find the file", "Failed to read"}
)

// isSure reports whether an error will come whatever the stages before it do.
func (r reading) isSure(f failure, changes []*plan.Change) bool {
	for _, n := range f.nodes {
		reads := strings.HasPrefix(n.Name, "data.") || strings.HasPrefix(n.Name, "ephemeral.")
		if reads && (f.Address != "" || strings.Contains(f.Summary, "postcondition")) {
			return false // what it reads may be there by then
		}
		if r.copy.Retyped.Has(n) {
			return false // it may be the copy's fault
		}
	}
	// Of the blocks in a shared folder, those that the full plan has reached did not raise it.
	nodes := list.Filter(f.nodes, func(n graph.Node) bool { return r.View.Blocked(n.Addr()) })
	allCertain := !slices.ContainsFunc(nodes, func(n graph.Node) bool { return !r.copy.Certain(n) })
	switch {
	case len(nodes) == 0:
		return false
	case f.Says("prevent_destroy"):
		return slices.ContainsFunc(changes, func(c *plan.Change) bool {
			return slices.Contains(nodes, graph.NodeOf(c.Addr)) && r.surelyDestroys(c)
		})
	case f.Says(ofFiles...), fileFunction.MatchString(f.line),
		f.Says("replace_triggered_by", "provider instance", "Provider instance", "import"):
		return false // a stage may write the file, and the others can come of a key that is not the real one
	case len(r.Unrelated) > 0 && slices.ContainsFunc(r.Errors, func(d diag.Diagnostic) bool { return d.Place() == f.Place() }):
		return false // the full plan had it too, and it waits for what is declared
	case r.hasSideEffects && ofValidation.MatchString(f.Summary) && !r.View.ReadsOutside(nodes):
		return f.presence == plan.Certain && (f.Address != "" || allCertain) // no command changes those arguments
	case r.hasSideEffects && (f.Address != "" || strings.Contains(f.Summary, "function")):
		return false
	case f.Address != "":
		// An error about the resource as a whole may be a server's answer, which a stage can change.
		aboutArgument := !blockHeader.MatchString(f.line) && !strings.HasSuffix(f.File, ".json")
		return f.presence == plan.Certain && (aboutArgument || ofValidation.MatchString(f.Summary))
	}
	return allCertain
}

// surelyDestroys reports whether a deletion or a replacement rests on no unknown,
// which may yet come out as the old value.
func (r reading) surelyDestroys(c *plan.Change) bool {
	if !c.Destroys() || c.MayBeDeleted {
		return false
	}
	if len(c.ForcedBy) == 0 {
		return !r.copy.Vague.Has(graph.NodeOf(c.Addr))
	}
	unknown := plan.Open(c.AfterUnknown)
	return slices.ContainsFunc(c.ForcedBy, func(argument string) bool { return !plan.AnyFlagged(unknown.At(argument)) })
}

// FailureReason says why a part is untried. Files keep the text, so it omits the detail, which may hold values.
func FailureReason(d diag.Diagnostic) string {
	summary := d.Summary
	if d.Unsure {
		summary = "an error"
	}
	if d.File == "" {
		return fmt.Sprintf("it fails with %q", summary)
	}
	return fmt.Sprintf("it fails with %q at %s", summary, d.Place())
}
