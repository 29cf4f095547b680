package addr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Parse reads an address as -target takes it.
func Parse(text string) (Addr, error) { return parse(text, false) }

func parse(text string, anyKeys bool) (Addr, error) {
	a, rest, ok := cut(strings.TrimSpace(text), anyKeys)
	if !ok || rest != "" {
		return Addr{}, fmt.Errorf("%q is not the address of a resource or module", text)
	}
	return a, nil
}

// Cut reads the address at the start of text and returns what follows it.
func Cut(text string) (a Addr, rest string, ok bool) { return cut(text, false) }

func cut(text string, anyKeys bool) (a Addr, rest string, ok bool) {
	rest = text
	for strings.HasPrefix(rest, "module.") {
		var step Step
		if step, rest, ok = cutStep(rest[len("module."):]); !ok || step.Key == AnyKey && !anyKeys {
			return Addr{}, text, false
		}
		a.Module = a.Module.Child(step.Name, step.Key)
		if rest, ok = strings.CutPrefix(rest, "."); !ok {
			return a, rest, true
		}
	}
	words := 2
	if strings.HasPrefix(rest, "data.") || strings.HasPrefix(rest, "ephemeral.") {
		words = 3
	}
	for ; words > 0; words-- {
		var step Step
		step, rest, ok = cutStep(rest)
		if ok && words > 1 {
			rest, ok = strings.CutPrefix(rest, ".")
			ok = ok && step.Key == NoKey
		}
		if !ok || step.Key == AnyKey && !anyKeys {
			return Addr{}, text, false
		}
		a.Name, a.Key = Join(a.Name, step.Name), step.Key
	}
	return a, rest, true
}

func cutStep(text string) (step Step, rest string, ok bool) {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.Pc)
	})
	if end < 0 {
		end = len(text)
	}
	if end == 0 {
		return Step{}, "", false
	}
	step.Name, rest = text[:end], text[end:]
	if rest, ok = strings.CutPrefix(rest, "["); !ok {
		return step, rest, true
	}
	if step.Key, rest, ok = cutKey(strings.TrimLeft(rest, " ")); !ok {
		return Step{}, "", false
	}
	rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " "), "]")
	return step, rest, ok
}

func cutKey(text string) (key Key, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "*"); ok {
		return AnyKey, rest, true
	}
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		name, _ := strconv.Unquote(quoted)
		return Name(templates.Replace(name)), text[len(quoted):], err == nil && utf8.ValidString(name)
	}
	rest = strings.TrimLeft(text, "0123456789")
	index, err := strconv.Atoi(text[:len(text)-len(rest)])
	return Index(index), rest, err == nil
}
