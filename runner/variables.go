package runner

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"tfstage/internal/model/inputs"
	"tfstage/internal/model/plan"
)

// assigned returns the names of the variables that flags set. Their files are private copies, with absolute paths.
func assigned(f Flags) []string {
	var names []string
	for _, flag := range f.Only("var") {
		name, _, _ := strings.Cut(flag.Value, "=")
		names = append(names, name)
	}
	for _, flag := range f.Only("var-file") {
		names = append(names, inputs.VariablesIn(flag.Value)...)
	}
	return names
}

// GivenVariables returns the names of the variables that flags, the environment or an answer have set.
func (e *Engine) GivenVariables() []string {
	names := assigned(e.Flags)
	for _, entry := range e.env {
		if assignment, isVariable := strings.CutPrefix(entry, "TF_VAR_"); isVariable {
			name, _, _ := strings.Cut(assignment, "=")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReuseVariables gives every later command the variables that a saved plan was made with.
func (e *Engine) ReuseVariables(saved *plan.Plan) error {
	file, err := e.writeVariables(saved.Variables)
	if err != nil {
		return err
	}
	flag := NewFlag("var-file", file)
	flag.FromPlan = true
	e.Flags = append(e.Flags, flag)
	return nil
}

func (e *Engine) writeVariables(variables map[string]json.RawMessage) (file string, err error) {
	content, err := json.Marshal(variables)
	if err != nil {
		return "", err
	}
	file = e.scratch.file("tfvars.json")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return "", scratchError(err)
	}
	return file, nil
}
