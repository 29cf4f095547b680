// Package memo keeps answers, so that each is worked out once.
package memo

// Get returns the answer for key, and calls find if answers lacks it.
// Meanwhile the answer is the zero value, which ends a cycle.
func Get[K comparable, V any](answers map[K]V, key K, find func() V) V {
	answer, known := answers[key]
	if !known {
		answers[key] = answer
		answer = find()
		answers[key] = answer
	}
	return answer
}
