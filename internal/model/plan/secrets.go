package plan

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Secrets is the sensitive values of some plans, in each form that they are commonly printed in.
// One is true if it is distinct enough to be looked for inside other words.
type Secrets map[string]bool

const (
	distinctLength = 6
	hiddenValue    = "(sensitive value)"
)

// sensitivityOf names the member that flags the secrets in another.
var sensitivityOf = map[string]string{
	"before": "before_sensitive", "after": "after_sensitive", "values": "sensitive_values",
	"config_values": "config_sensitive", "value": "sensitive", "default": "sensitive",
}

// SecretsIn returns what the JSON of a plan flags as sensitive, in changes, objects, outputs and variables.
func SecretsIn(document []byte) Secrets {
	s, top := Secrets{}, Open(document)
	s.search(top)
	given := top.Open("variables")
	for name, declared := range top.Open("configuration").Open("root_module").Open("variables").Members {
		s.addFlagged(given.Open(name).At("value"), Open(declared).At("sensitive"))
	}
	return s
}

// Include adds those of another plan.
func (s Secrets) Include(others Secrets) {
	for form, distinct := range others {
		s[form] = s[form] || distinct
	}
}

func (s Secrets) search(t Tree) {
	for name, flags := range sensitivityOf {
		s.addFlagged(t.Members[name], t.Members[flags])
	}
	for _, part := range t.parts() {
		if bytes.Contains(part, []byte("sensitive")) {
			s.search(Open(part))
		}
	}
}

func (s Secrets) addFlagged(value, flags json.RawMessage) {
	if Flagged(flags) {
		s.add(value)
	} else if bytes.Contains(flags, []byte("true")) {
		values, inner := Open(value), Open(flags)
		for name, member := range values.Members {
			s.addFlagged(member, inner.At(name))
		}
		for i, item := range values.Items {
			s.addFlagged(item, inner.At(strconv.Itoa(i)))
		}
	}
}

func (s Secrets) add(value json.RawMessage) {
	switch t := Open(value); {
	case t.Members != nil || t.Items != nil:
		// The keys of a map are secret too, but nothing tells them from the common names of an object.
		for name := range t.Members {
			s.addText(name, false)
		}
		for _, part := range t.parts() {
			s.add(part)
		}
	case bytes.HasPrefix(value, []byte(`"`)):
		text := Strings(value)[0]
		s.addText(text, true)
		// The engine prints a string of JSON by its parts, and other text line by line.
		if inner := []byte(strings.TrimSpace(text)); json.Valid(inner) {
			s.add(inner)
		}
		for line := range strings.Lines(text) {
			s.addText(strings.TrimSpace(line), true)
		}
	case bytes.ContainsAny(value, "0123456789"):
		s.addText(string(value), true)
	}
}

var withoutHTMLEscapes = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func (s Secrets) addText(text string, isValue bool) {
	// Such a text is the punctuation of a longer one.
	if len(text) < distinctLength && !strings.ContainsFunc(text, isWordy) {
		return
	}
	asJSON := string(encode(text))
	for _, quoted := range []string{`"` + text + `"`, asJSON, withoutHTMLEscapes.Replace(asJSON), strconv.Quote(text)} {
		form := quoted[1 : len(quoted)-1]
		s[form] = s[form] || isValue && len(text) >= distinctLength
	}
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// HiddenInDiff returns an engine's diff without the copies of secrets that a provider has left unflagged.
// A short one goes only where it is a whole string.
func (s Secrets) HiddenInDiff(text string) string {
	return s.hidden(text, 0, func(neighbour rune) bool { return neighbour == '"' })
}

// HiddenInTail returns the last bytes of any text without the secrets. A short one goes where it is a whole word.
func (s Secrets) HiddenInTail(text string, size int) string {
	isEdge := func(neighbour rune) bool { return !isWordy(neighbour) }
	if len(text) <= size {
		return s.hidden(text, 0, isEdge)
	}
	return "…" + strings.ToValidUTF8(s.hidden(text, len(text)-size, isEdge), "")
}

// hidden finds all secrets before it hides any, so that no part is left of one that overlaps another or the start.
func (s Secrets) hidden(text string, start int, isEdge func(rune) bool) string {
	secret := make([]bool, len(text))
	for form, distinct := range s {
		for from := max(start-len(form), 0); ; {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			at += from
			before, _ := utf8.DecodeLastRuneInString(text[:at])
			after, _ := utf8.DecodeRuneInString(text[at+len(form):])
			if from = at + 1; distinct || isEdge(before) && isEdge(after) {
				for i := range len(form) {
					secret[at+i] = true
				}
			}
		}
	}
	var shown strings.Builder
	for i := start; i < len(text); i++ {
		if !secret[i] {
			shown.WriteByte(text[i])
		} else if i == start || !secret[i-1] {
			shown.WriteString(hiddenValue)
		}
	}
	return shown.String()
}
