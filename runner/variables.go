package runner

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"tfstage/internal/plan"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// variablesAsEnvironment returns the variable flags as TF_VAR_ entries. OpenTofu
// 1.8 to 1.10 need the key of an encrypted plan at apply, yet refuse the flags there.
// The files are private copies, so their paths are absolute.
func variablesAsEnvironment(flags Flags) []string {
	var env []string
	for _, flag := range flags.Only(variableFlags...) {
		if flag.Name == "var" {
			env = append(env, "TF_VAR_"+flag.Value)
			continue
		}
		for name, attribute := range readVariables(flag.Value) {
			v, _ := attribute.Expr.Value(nil)
			if text, err := convert.Convert(v, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
				env = append(env, "TF_VAR_"+name+"="+text.AsString())
			}
		}
	}
	return env
}

// readVariables ignores errors, since the engine has just planned with the file.
func readVariables(path string) hcl.Attributes {
	source, _ := os.ReadFile(path)
	parse := hclparse.NewParser().ParseHCL
	if strings.HasSuffix(path, ".json") {
		parse = hclparse.NewParser().ParseJSON
	}
	file, _ := parse(source, path)
	attributes, _ := file.Body.JustAttributes()
	return attributes
}

// GivenVariables returns the names of the variables that flags, the environment or an answer have set.
func (e *Engine) GivenVariables() []string {
	var names []string
	for _, entry := range slices.Concat(e.env, variablesAsEnvironment(e.Flags.Only("var"))) {
		if assignment, isVariable := strings.CutPrefix(entry, "TF_VAR_"); isVariable {
			name, _, _ := strings.Cut(assignment, "=")
			names = append(names, name)
		}
	}
	for _, flag := range e.Flags.Only("var-file") {
		names = slices.AppendSeq(names, maps.Keys(readVariables(flag.Value)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReuseVariables gives every later command the variables that a saved plan was made with.
func (e *Engine) ReuseVariables(saved *plan.Plan) error {
	content, err := json.Marshal(saved.Variables)
	if err != nil {
		return err
	}
	flag := NewFlag("var-file", e.scratch.file("tfvars.json"))
	flag.fromPlan = true
	if err := os.WriteFile(flag.Value, content, 0o600); err != nil {
		return scratchError(err)
	}
	e.Flags = append(e.Flags, flag)
	return nil
}
