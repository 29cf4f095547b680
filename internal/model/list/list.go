// Package list has the operations on slices that the standard library lacks. None changes its argument.
package list

import "slices"

// Filter returns the elements that keep accepts.
func Filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

// Map converts each element. The result is never nil, so that JSON shows an empty list.
func Map[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}

// FlatMap joins the parts that each element gives. The result is nil if there are none.
func FlatMap[From, To any](all []From, parts func(From) []To) []To {
	return slices.Concat(Map(all, parts)...)
}

// Unique returns the first of each element, in the same order.
func Unique[T comparable](all []T) []T { return UniqueBy(all, func(one T) T { return one }) }

// UniqueBy returns the first element for each key, in the same order.
func UniqueBy[T any, Key comparable](all []T, keyOf func(T) Key) (unique []T) {
	seen := map[Key]bool{}
	for _, one := range all {
		if key := keyOf(one); !seen[key] {
			seen[key], unique = true, append(unique, one)
		}
	}
	return unique
}

// Set returns a look-up for the elements. It is never nil, so more can be added.
func Set[T comparable](all []T) map[T]bool {
	has := make(map[T]bool, len(all))
	for _, one := range all {
		has[one] = true
	}
	return has
}
