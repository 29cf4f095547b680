package cli

import (
	"cmp"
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
	boolSyntax syntax = "bool"
	intSyntax  syntax = "int"
)

// check returns why a value is malformed. Without a syntax, none is.
func (s syntax) check(value string) (err error) {
	switch s {
	case boolSyntax:
		_, err = strconv.ParseBool(value)
	case intSyntax:
		_, err = strconv.ParseInt(value, 0, 64)
	}
	return err
}

func text(to *string) field {
	return field{
		get: func() []string { return []string{*to} },
		set: func(value string) error {
			*to = value
			return nil
		},
	}
}

func toggle(to *bool) field {
	return field{
		syntax: boolSyntax, initial: "false",
		get: func() []string { return []string{strconv.FormatBool(*to)} },
		set: func(value string) (err error) {
			*to, err = strconv.ParseBool(value)
			return err
		},
	}
}

func positive(to *int, initial int) field {
	return field{
		syntax: intSyntax, initial: strconv.Itoa(initial),
		get: func() []string { return []string{strconv.Itoa(*to)} },
		set: func(value string) error {
			number, err := strconv.ParseInt(value, 0, 0)
			if err != nil || number < 1 {
				return errors.New("must be 1 or more")
			}
			*to = int(number)
			return nil
		},
	}
}

// oneOf takes one of choices. The first is the default.
func oneOf[T ~string](to *T, choices ...T) field {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return field{
		initial: names[0],
		get:     func() []string { return []string{string(*to)} },
		set: func(value string) error {
			if *to = cmp.Or(T(value), choices[0]); !slices.Contains(choices, *to) {
				return fmt.Errorf("is %q; choose from %s", value, strings.Join(names, ", "))
			}
			return nil
		},
	}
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
		get: func() []string { return addr.Strings(*to) },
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
