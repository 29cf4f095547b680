package output

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Value is one entry of the outputs event.
type Value struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Action    string          `json:"action,omitempty"` // in a plan
}

// OutputsHeading opens the list of outputs.
const OutputsHeading = bold + green + "\nOutputs:\n\n" + reset

// outputsText lists root outputs in the form that people and scripts know from the engine.
func outputsText(outputs map[string]Value) string {
	if len(outputs) == 0 {
		return ""
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fmt.Fprintf(&text, "%s = %s\n", name, outputs[name].text())
	}
	return OutputsHeading + text.String()
}

func (o Value) text() string {
	if o.Sensitive {
		return "<sensitive>"
	}
	v, err := ctyjson.Unmarshal(fmt.Appendf(nil, `{"type":%s,"value":%s}`, o.Type, o.Value), cty.DynamicPseudoType)
	if err != nil {
		return string(o.Value)
	}
	return valueText(v, "")
}

// conversionOf returns the function that gives a value a primitive or collection type, such as tolist.
func conversionOf(ty cty.Type) string { return "to" + strings.Fields(ty.FriendlyName())[0] }

// valueText prints v on a line that starts with indent.
func valueText(v cty.Value, indent string) string {
	switch ty := v.Type(); {
	case ty == cty.DynamicPseudoType:
		return "null"
	case v.IsNull() && ty.IsPrimitiveType():
		return conversionOf(ty) + "(null)"
	case v.IsNull() && ty.IsCollectionType():
		return conversionOf(ty) + "(null) /* of " + ty.ElementType().FriendlyName() + " */"
	case v.IsNull():
		return "null /* " + ty.FriendlyName() + " */"
	case ty == cty.String:
		return stringText(v.AsString(), indent)
	case ty == cty.Number:
		return v.AsBigFloat().Text('f', -1)
	case ty == cty.Bool:
		return strconv.FormatBool(v.True())
	case ty.IsCollectionType():
		return conversionOf(ty) + "(" + collectionText(v, indent) + ")"
	}
	return collectionText(v, indent)
}

func stringText(text, indent string) string {
	if !strings.Contains(text, "\n") {
		return strconv.Quote(text)
	}
	lines := strings.Split(text, "\n")
	opener, marker := "<<", "EOT"
	for slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == marker }) {
		marker += "_"
	}
	if indent != "" {
		opener = "<<-"
	}
	return opener + strings.Join(slices.Concat([]string{marker}, lines, []string{marker}), "\n"+indent)
}

func collectionText(v cty.Value, indent string) string {
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	var entries strings.Builder
	inner := indent + "  "
	for key, element := range v.Elements() {
		if keyed {
			fmt.Fprintf(&entries, "\n%s%s = %s", inner, valueText(key, inner), valueText(element, inner))
		} else {
			fmt.Fprintf(&entries, "\n%s%s,", inner, valueText(element, inner))
		}
	}
	if entries.Len() > 0 {
		entries.WriteString("\n" + indent)
	}
	if keyed {
		return "{" + entries.String() + "}"
	}
	return "[" + entries.String() + "]"
}
