// Package cmdline holds the flags of a command line, as they were typed.
package cmdline

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// Flag is one flag of a command line, or a positional argument.
type Flag struct {
	Name  string // without dashes; empty for a positional argument
	Value string
	Words []string // as typed

	FromEnvironment bool // it came from TF_CLI_ARGS, and may hold a secret
	FromPlan        bool // it repeats the variables of a saved plan
}

// Flags is a command line in the user's order.
type Flags []Flag

// NewFlag returns -name=value.
func NewFlag(name, value string) Flag {
	return Flag{Name: name, Value: value, Words: []string{"-" + name + "=" + value}}
}

// Parse splits a command's words. own maps tfstage's flags to whether they take a value.
func Parse(words []string, own map[string]bool) Flags {
	var flags Flags
	for ; len(words) > 0; words = words[1:] {
		word := words[0]
		if !strings.HasPrefix(word, "-") || word == "-" {
			flags = append(flags, Flag{Value: word, Words: words[:1]})
			continue
		}
		if word == "--" {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		flag := Flag{Name: name, Value: value, Words: words[:1]}
		takesValue, isOwn := own[name]
		if !isOwn {
			// After a flag that tfstage does not know, a word is its value unless it is a last word that names a file.
			takesValue = flag.Is(TakesValue) || !flag.IsKnown() &&
				len(words) > 1 && !strings.HasPrefix(words[1], "-") && (len(words) > 2 || !exists(words[1]))
		}
		if !joined && takesValue && len(words) > 1 {
			flag.Value, flag.Words, words = words[1], words[:2], words[1:]
		} else if !joined && !takesValue {
			flag.Value = "true"
		}
		flags = append(flags, flag)
	}
	return flags
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// EnvironmentWords returns what TF_CLI_ARGS_command and TF_CLI_ARGS put in front of a command's own words.
func EnvironmentWords(command string, getenv func(name string) string) ([]string, error) {
	var words []string
	for _, name := range []string{"TF_CLI_ARGS_" + command, "TF_CLI_ARGS"} {
		parsed, err := shellwords.Parse(getenv(name))
		if err != nil {
			return nil, fmt.Errorf("%s cannot be split into words; check its quotes", name)
		}
		words = append(words, parsed...)
	}
	return words, nil
}

// Only returns the flags with one of names.
func (f Flags) Only(names ...string) Flags {
	return list.Filter(f, func(flag Flag) bool { return slices.Contains(names, flag.Name) })
}

// Without returns the flags with none of names.
func (f Flags) Without(names ...string) Flags {
	return list.Filter(f, func(flag Flag) bool { return !slices.Contains(names, flag.Name) })
}

// Having returns the engine's flags with any of some traits.
func (f Flags) Having(traits Trait) Flags {
	return list.Filter(f, func(flag Flag) bool { return flag.Is(traits) })
}

// Lacking returns the flags with none of some traits.
func (f Flags) Lacking(traits Trait) Flags {
	return list.Filter(f, func(flag Flag) bool { return !flag.Is(traits) })
}

// Values returns every value of a flag.
func (f Flags) Values(name string) []string {
	return list.Map(f.Only(name), func(flag Flag) string { return flag.Value })
}

// Value returns the last value of a flag, or nothing.
func (f Flags) Value(name string) string {
	if found := f.Only(name); len(found) > 0 {
		return found[len(found)-1].Value
	}
	return ""
}

// Bool returns a switch's setting, or fallback.
func (f Flags) Bool(name string, fallback bool) bool {
	if set, err := strconv.ParseBool(f.Value(name)); err == nil {
		return set
	}
	return fallback
}

// Malformed returns the name of a switch with a bad value, or of a flag that lacks its value, or nothing.
func (f Flags) Malformed() string {
	for _, flag := range f {
		_, err := strconv.ParseBool(flag.Value)
		valueless := len(flag.Words) == 1 && !strings.Contains(flag.Words[0], "=")
		if err != nil && flag.IsKnown() && !flag.Is(TakesValue) || valueless && flag.Is(TakesValue) {
			return flag.Name
		}
	}
	return ""
}

// AfterApply returns the flags for the stage after an apply: it reads the state
// that was just written, and keeps the backup of how things were at the start.
func (f Flags) AfterApply() Flags {
	if written := f.Value("state-out"); written != "" {
		f = append(f.Without("state", "state-out"), NewFlag("state", written))
	}
	if f.Value("backup") != "" {
		f = append(f.Without("backup"), NewFlag("backup", "-"))
	}
	return f
}

// Words returns the command line.
func (f Flags) Words() []string {
	return list.FlatMap(f, func(flag Flag) []string { return flag.Words })
}

// WithoutValues returns flags with a placeholder for the value of each -var.
func WithoutValues(flags Flags) Flags {
	flags = slices.Clone(flags)
	for i, flag := range flags {
		if name, _, named := strings.Cut(flag.Value, "="); flag.Name == "var" && named {
			flags[i] = NewFlag("var", name+"=<value>")
		} else if flag.Name == "var" {
			flags[i] = NewFlag("var", "<value>")
		}
	}
	return flags
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// String returns the command line quoted for a shell, without the values of variables.
func (f Flags) String() string {
	var quoted []string
	for _, flag := range WithoutValues(f) {
		words := flag.Words
		if flag.Name == "var" {
			words = []string{"-var", flag.Value}
		}
		for _, word := range words {
			if !plainWord.MatchString(word) {
				word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
			}
			quoted = append(quoted, word)
		}
	}
	return strings.Join(quoted, " ")
}

// AddressFlags returns -name=ADDRESS for each address.
func AddressFlags(name string, addrs []addr.Addr) Flags {
	return list.Map(addrs, func(a addr.Addr) Flag { return NewFlag(name, a.String()) })
}

// Positional returns words as positional arguments.
func Positional(words ...string) Flags {
	return list.Map(words, func(word string) Flag { return Flag{Value: word, Words: []string{word}} })
}

// Tfstage returns a tfstage command for the folder that chdir names, quoted for a shell.
func Tfstage(chdir string, words Flags) string {
	line := Positional("tfstage")
	if chdir != "" {
		line = append(line, NewFlag("chdir", chdir))
	}
	return append(line, words...).String()
}
