package runner

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-exec/tfexec"
)

// Version is an engine's release and what it can do.
type Version struct {
	Tofu   bool
	Number *version.Version
}

func (v Version) String() string { return v.product() + " v" + v.Number.String() }

func (v Version) product() string {
	if v.Tofu {
		return "OpenTofu"
	}
	return "Terraform"
}

// Trait is something that only some releases can do.
type Trait struct{ terraform, tofu string } // the first release of each that can; empty for none

// What each version can do. docs/compatibility.md says which releases were tested.
var (
	PlanJSON            = Trait{"0.12", "1.6"}   // show -json; also HCL 2
	chdirFlag           = Trait{"0.14", "1.6"}   // -chdir
	ForceRemoved        = Trait{"0.15", "1.6"}   // destroy no longer takes -force for -auto-approve
	outputDiffs         = Trait{"0.14", "1.6"}   // a plan tells whether outputs change
	framedDiagnostics   = Trait{"0.15", "1.6"}   // in colour, a frame marks each diagnostic
	applyEvents         = Trait{"0.15.3", "1.6"} // apply -json
	ImportBlocks        = Trait{"1.5", "1.6"}    // import as a block of the configuration
	cloudPlans          = Trait{"1.6", "1.6"}    // a cloud block saves and shows remote plans
	Refinements         = Trait{"1.6", "1.6"}    // partly known unknowns
	PreciseTry          = Trait{"1.7", "1.6"}    // try() looks only at its result
	SensitiveConditions = Trait{"1.7", "1.6"}    // a sensitive condition makes its result sensitive
	ShortCircuits       = Trait{"1.12", "1.10"}  // && and || with one unknown side
	paddedElapsed       = Trait{"1.12", ""}      // 00m10s for 10s
	varsAtApply         = Trait{"1.10", "1.11"}  // apply FILE takes, and may need, variable flags
	varsAtShow          = Trait{"1.15", "1.8"}   // show needs variables, for a module's source or to decrypt
)

// Has reports whether this release has a trait.
func (v Version) Has(t Trait) bool {
	first := t.terraform
	if v.Tofu {
		first = t.tofu
	}
	return first != "" && v.Number.Core().GreaterThanOrEqual(version.Must(version.NewVersion(first)))
}

var tofuBanner = regexp.MustCompile(`(?m)^OpenTofu v(\S+)`)

func askVersion(path, dir string, env []string) (Version, error) {
	variables := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	variables["CHECKPOINT_DISABLE"] = "1" // or it waits for a look-up of the newest release
	var printed bytes.Buffer
	var number *version.Version
	tf, err := tfexec.NewTerraform(dir, path)
	if err == nil {
		err = tf.SetEnv(tfexec.CleanEnv(variables))
	}
	if err == nil {
		tf.SetStdout(&printed)
		number, _, err = tf.Version(context.Background(), true)
	}
	// A wrapper's own lines spoil the JSON, and terraform-exec then reads only Terraform's banner.
	if banner := tofuBanner.FindStringSubmatch(printed.String()); err != nil && banner != nil {
		number, err = version.NewVersion(banner[1])
	}
	if err != nil {
		return Version{}, fmt.Errorf("%s does not tell its version; check that it is terraform or tofu: %w", path, err)
	}
	// The JSON names no product, but only Terraform says in it whether it is outdated.
	terraform := strings.Contains(printed.String(), "terraform_outdated") || strings.Contains(printed.String(), "Terraform v")
	return Version{Tofu: !terraform, Number: number}, nil
}
