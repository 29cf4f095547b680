//go:build unix

package e2e

import "testing"

func TestDocsTheLastingFixWorksWhenFollowed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.followPage(fencesOf(p.fromCheckout("docs/fix.md"))...)
	p.says(p.run(0, "engine", "plan", "-no-color"), "0 to add, 0 to change, 0 to destroy")
	p.run(0, "engine", "apply", "-auto-approve", "-state=fresh.tfstate")
}
