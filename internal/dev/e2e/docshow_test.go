//go:build unix

package e2e

import "testing"

func TestDocsHowItWorksShowsRealOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.followPage(fencesOf(p.fromCheckout("docs/how-it-works.md"))...)
	p.run(0, "engine", "plan", "-detailed-exitcode", "-var", "release=2")
}
