package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
)

// field is a typed field of Settings, as text sets it.
type field struct {
	syntax  syntax
	initial string
	// set takes one value. Its error goes on from the flag's name.
	set func(string) error
	get func() []string
}

type syntax string

const (
	anyText       syntax = "string"
	pathSyntax    syntax = "path"
	addressSyntax syntax = "address"
	boolSyntax    syntax = "bool"
	intSyntax     syntax = "int"
)

// check returns why a value is malformed.
func (s syntax) check(value string) (err error) {
	switch s {
	case boolSyntax:
		_, err = strconv.ParseBool(value)
	case intSyntax:
		_, err = strconv.ParseInt(value, 0, 64)
	}
	return err
}

// single is a field that holds one value.
func single[T any](to *T, syntax syntax, initial string, parse func(string) (T, error)) field {
	return field{
		syntax: syntax, initial: initial,
		get: func() []string { return []string{fmt.Sprint(*to)} },
		set: func(value string) (err error) {
			*to, err = parse(value)
			return err
		},
	}
}

func text(to *string) field {
	return single(to, anyText, "", func(value string) (string, error) { return value, nil })
}

func filePath(to *string) field {
	f := text(to)
	f.syntax = pathSyntax
	return f
}

func toggle(to *bool) field { return single(to, boolSyntax, "false", strconv.ParseBool) }

// optionalToggle is nil until it is given.
func optionalToggle(to **bool) field {
	return field{
		syntax: boolSyntax,
		get: func() []string {
			if *to == nil {
				return []string{""}
			}
			return []string{strconv.FormatBool(**to)}
		},
		set: func(value string) error {
			if *to = nil; value == "" {
				return nil
			}
			on, err := strconv.ParseBool(value)
			*to = &on
			return err
		},
	}
}

func positive(to *int, initial int) field {
	return single(to, intSyntax, strconv.Itoa(initial), func(value string) (int, error) {
		number, err := strconv.ParseInt(value, 0, 0)
		if err != nil || number < 1 {
			return 0, errors.New("must be 1 or more")
		}
		return int(number), nil
	})
}

// oneOf takes one of choices. The first is the default.
func oneOf[T ~string](to *T, choices ...T) field {
	return single(to, anyText, string(choices[0]), func(value string) (T, error) {
		var names []string
		for _, choice := range choices {
			if value == "" || value == string(choice) {
				return choice, nil
			}
			names = append(names, string(choice))
		}
		return "", fmt.Errorf("is %q; choose from %s", value, strings.Join(names, ", "))
	})
}

// shellCommands collects each command once.
func shellCommands(to *[]string) field {
	return field{
		get: func() []string { return *to },
		set: func(command string) error {
			if command != "" && !slices.Contains(*to, command) {
				*to = append(*to, command)
			}
			return nil
		},
	}
}

// addresses collects lists of addresses, which commas or spaces keep apart.
func addresses(to *[]addr.Addr) field {
	const separators = ", \t\r\n"
	return field{
		syntax: addressSyntax,
		get:    func() []string { return addr.Strings(*to) },
		set: func(list string) error {
			for rest := strings.Trim(list, separators); rest != ""; rest = strings.TrimLeft(rest, separators) {
				a, after, ok := addr.Cut(rest)
				if !ok {
					return fmt.Errorf("is %q; give the address of a resource or a module, as for -target", list)
				}
				*to, rest = append(*to, a), after
			}
			return nil
		},
	}
}
