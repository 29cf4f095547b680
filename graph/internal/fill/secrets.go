package fill

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// secretsVariable carries the secrets that the keys' values hold. As unknowns they would show false replacements.
const secretsVariable = "tfstage_secrets"

// secrets is a list of values as JSON.
type secrets struct {
	values []string
	places map[string]int
}

// add returns an expression for a secret, which is sensitive. It fails for one that JSON cannot hold.
func (s *secrets) add(v cty.Value) (reference string, kept bool) {
	text, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if _, has := s.places[string(text)]; !has {
		if err != nil {
			return "", false
		}
		if s.places == nil {
			s.places = map[string]int{}
		}
		s.places[string(text)], s.values = len(s.values), append(s.values, string(text))
	}
	return fmt.Sprintf("jsondecode(var.%s)[%d]", secretsVariable, s.places[string(text)]), true
}

func (s *secrets) text() string { return "[" + strings.Join(s.values, ",") + "]" }
