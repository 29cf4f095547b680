package printed

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSplitPartsARenderingAndLosesNothing(t *testing.T) {
	const (
		drift  = "Note: Objects have changed outside of Terraform\n\n  # a.old has been deleted\n\n"
		legend = "Terraform used the selected providers to generate the following execution\n  + create\n\nTerraform will perform the following actions:\n"
		one    = "  # a.one will be created\n  + resource \"a\" \"one\" {\n      + text = \"Plan: forged\"\n    }\n"
		two    = " # a.two[\"x y\"] will no longer be managed\n . resource \"a\" \"two\" {}\n"
		tally  = "Plan: 1 to add, 0 to change, 0 to destroy.\n"
		values = OutputsHeading + "\n  + id = (known after apply)\n"
	)
	failed := strings.Replace(legend, willPerform, plannedInPart, 1)
	got := Split(drift + failed + "\n" + one + "\n" + two + "\n" + tally + "\n" + values)
	parts := []string{got.Drift, got.Legend, got.Tally}
	for _, s := range got.Sections {
		parts = append(parts, s.Addr.String(), s.Text)
	}
	if diff := cmp.Diff([]string{drift, legend, tally, "a.one", one, `a.two["x y"]`, two, "", values}, parts); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
