package cli

import "testing"

func TestABuildTakesTheFirstNameThatIsFilledIn(t *testing.T) {
	const tag, commit = "$Format:%(describe)$", "$Format:%h$"
	for want, names := range map[string][]string{
		"v1.0.0":  {"v1.0.0", "v0.9.0", "abc1234", "v0.8.0"},
		"v0.9.0":  {"", "v0.9.0", "abc1234", "v0.8.0"},
		"abc1234": {"", "", "abc1234", "(devel)"},
		"def5678": {"", "%(describe)", "def5678", "(devel)"}, // an old git
		"v0.8.0":  {"", tag, commit, "v0.8.0"},
		"dev":     {"", tag, commit, "(devel)"},
	} {
		same(t, want, firstName(names...))
	}
}
