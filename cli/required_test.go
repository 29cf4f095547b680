package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
)

func TestWhichBuildsMeetARequiredVersion(t *testing.T) {
	const other, later, unknown = "; install", "is no release", "follows no known release"
	for _, tc := range []struct{ build, wanted, refusal string }{
		{"v1.2.3", "1.2.3", ""},
		{"1.2.3", "~> 1.2", ""},
		{"v1.2.3", ">= 1.3", other},
		{"v1.3.0-rc.1", "1.3.0-rc.1", ""},
		{"v1.3.0-rc.1", ">= 1.3.0", other},
		{"v1.2.3-4-gabc1234", ">= 1.2.3, > 1.0", ""},
		{"v1.2.3-4-gabc1234-dirty", ">= 1.2.4", later},
		{"v1.2.3-4-gabc1234", "1.2.3", later},
		{"v1.2.3-4-gabc1234", ">= 1.0, < 2.0", later},
		{"v1.2.3-dirty", "~> 1.2", later},
		{"v1.2.3+dirty", "1.2.3", later},
		{"v1.2.4-0.20260102030405-abcdef123456", ">= 1.2.3", ""},
		{"v1.2.4-0.20260102030405-abcdef123456+dirty", ">= 1.2.4", later},
		{"v0.0.0-20260102030405-abcdef123456", ">= 0", unknown},
		{"1234567", ">= 1", unknown},
		{"dev", ">= 0", unknown},
	} {
		got := unmet(version.MustConstraints(version.NewConstraint(tc.wanted)), tc.build)
		if (got == "") != (tc.refusal == "") || !strings.Contains(got, tc.refusal) {
			t.Errorf("%s for %q: got %q, want %q", tc.build, tc.wanted, got, tc.refusal)
		}
	}
}

func TestTheRequiredVersionHidesTheErrorsOfANewerFile(t *testing.T) {
	defer func(before string) { release = before }(release)
	release = "v1.2.3"
	for content, want := range map[string]string{
		"newer = true\nrequired_version = \">= 2\"":  `:2: required_version is ">= 2", but this is tfstage v1.2.3;`,
		"required_version = \">= 2\"\nstage \"a\" {": `:1: required_version is ">= 2"`,
		"required_version = \">= 1\"\nstage \"a\" {": "closing brace",
		"newer = true\nrequired_version = \">= 1\"":  `"newer" is not expected`,
		`required_version = "latest"`:                "give a constraint",
		`required_version = 1`:                       "text in quotes",
		`required_version = "~> 1.2"`:                "<nil>",
	} {
		got := fmt.Sprint(withSettingsFile(t, content, "plan", nil).invalid)
		if !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%q: got %s, want only %q", content, got, want)
		}
	}
}
