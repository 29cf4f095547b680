package diag

import (
	"encoding/json"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Event is the diagnostic of a machine-readable event, with the parts that tfjson leaves out.
type Event struct {
	tfjson.Diagnostic
	call       *call       // nil unless a function failed
	comparison *comparison // nil unless OpenTofu has compared two values in a condition
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(data []byte) error {
	var rest struct {
		Snippet struct {
			Call *call `json:"function_call"`
		} `json:"snippet"`
		Comparison *comparison `json:"difference"`
	}
	if err := json.Unmarshal(data, &rest); err != nil {
		return err
	}
	e.call, e.comparison = rest.Snippet.Call, rest.Comparison
	return json.Unmarshal(data, &e.Diagnostic)
}

type call struct {
	Name      string `json:"called_as"`
	Signature *struct {
		Params   []parameter `json:"params"`
		Variadic *parameter  `json:"variadic_param"`
	} `json:"signature"`
}

type parameter struct {
	Name string `json:"name"`
}

// lines returns the function with the names of its parameters, which the detail refers to.
func (c *call) lines() []string {
	if c == nil || c.Signature == nil {
		return nil
	}
	var names []string
	for _, p := range c.Signature.Params {
		names = append(names, p.Name)
	}
	if c.Signature.Variadic != nil {
		names = append(names, c.Signature.Variadic.Name+"...")
	}
	return []string{"while calling " + bold + c.Name + reset + "(" + strings.Join(names, ", ") + ")"}
}
