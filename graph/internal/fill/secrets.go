package fill

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// secretsVariable carries the secrets that the keys' values hold. As unknowns they would show false replacements.
const secretsVariable = "tfstage_secrets"

// maxSecrets is how many bytes of them every system takes in one environment variable.
const maxSecrets = 30_000

// secrets is a list of values as JSON.
type secrets struct {
	values []string
	places map[string]int
	size   int
}

// add returns an expression for a secret, which is sensitive. It fails if there is no room.
func (s *secrets) add(v cty.Value) (reference string, kept bool) {
	text, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if _, has := s.places[string(text)]; !has {
		if err != nil || s.size+len(text) >= maxSecrets {
			return "", false
		}
		if s.places == nil {
			s.places = map[string]int{}
		}
		s.places[string(text)], s.values, s.size = len(s.values), append(s.values, string(text)), s.size+len(text)+1
	}
	return fmt.Sprintf("jsondecode(var.%s)[%d]", secretsVariable, s.places[string(text)]), true
}

func (s *secrets) text() string { return "[" + strings.Join(s.values, ",") + "]" }
