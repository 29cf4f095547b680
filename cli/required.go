package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/mod/module"
)

const requiredVersion = "required_version"

// checkVersion refuses a file whose required_version this tfstage does not meet.
func (f settingsFile) checkVersion(given *hcl.Attribute) error {
	text, err := f.textOf(given.Name, given.Expr, anyText)
	if err != nil {
		return err
	}
	wanted, err := version.NewConstraint(text)
	if err != nil {
		return errorAt(given.Range, `%s is %q; give a constraint, such as ">= 1.2.0" or "~> 1.2"`, given.Name, text)
	}
	if why := unmet(wanted, ownVersion()); why != "" {
		return errorAt(given.Range, "%s is %q, but %s", given.Name, text, why)
	}
	return nil
}

// unmet says why a build does not meet a constraint, or nothing. A commit after a release has all of that
// release, but nothing tells which one it will be part of. So it meets only the lower bounds that the release meets.
func unmet(wanted version.Constraints, build string) string {
	base, exact := releaseOf(build)
	limits := func(c *version.Constraint) bool { return !strings.HasPrefix(strings.TrimSpace(c.String()), ">") }
	const install = "install a release that meets it"
	switch {
	case base == nil:
		return fmt.Sprintf("this is tfstage %s, which follows no known release and so meets no constraint; "+
			"%s, or build with make from a clone that has the tags", build, install)
	case !exact && (!wanted.Check(base) || slices.ContainsFunc(wanted, limits)):
		return fmt.Sprintf("this is tfstage %s, which is no release and so meets only a >= or > that %s meets; %s",
			build, base.Original(), install)
	case !wanted.Check(base):
		return fmt.Sprintf("this is tfstage %s; %s", build, install)
	}
	return ""
}

// described is a tag, and what "git describe" or Go adds for later commits and for edits.
var described = regexp.MustCompile(`^(v?\d+\.\d+\.\d+.*?)((?:-\d+-g[0-9a-f]+)?(?:[-+]dirty)?)$`)

// releaseOf returns the release that a build is or follows, or nil.
func releaseOf(build string) (base *version.Version, exact bool) {
	parts := described.FindStringSubmatch(build)
	if parts == nil {
		return nil, false
	}
	tag, exact := parts[1], parts[2] == ""
	if before, err := module.PseudoVersionBase(tag); err == nil {
		tag, exact = before, false
	}
	base, err := version.NewVersion(tag)
	if err != nil {
		return nil, false // Go's name for a commit with no tag before it
	}
	return base, exact
}
