package runner

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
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
	forceRemoved        = Trait{"0.15", "1.6"}   // destroy no longer takes -force for -auto-approve
	outputDiffs         = Trait{"0.14", "1.6"}   // a plan tells whether outputs change
	framedDiagnostics   = Trait{"0.15", "1.6"}   // in colour, a frame marks each diagnostic
	applyEvents         = Trait{"0.15.3", "1.6"} // apply -json
	builtinData         = Trait{"1.4", "1.6"}    // terraform_data
	ImportBlocks        = Trait{"1.5", "1.6"}    // import as a block of the configuration
	cloudPlans          = Trait{"1.6", "1.6"}    // a cloud block saves and shows remote plans
	Refinements         = Trait{"1.6", "1.6"}    // partly known unknowns
	PreciseTry          = Trait{"1.7", "1.6"}    // try() looks only at its result
	SensitiveConditions = Trait{"1.7", "1.6"}    // a sensitive condition makes its result sensitive
	RemovedDeletes      = Trait{"1.7", "1.10"}   // a removed block can delete its objects
	ShortCircuits       = Trait{"1.12", "1.10"}  // && and || with one unknown side
	ExcludeFlag         = Trait{"", "1.9"}       // -exclude
	TargetedOutputs     = Trait{"1.10", ""}      // a targeted apply leaves an output that also needs other resources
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

// Find returns the path of the engine. That is the one asked for, else the one
// that tfstage was called as, else the one whose registry the lock file names,
// else terraform, else tofu. It is never tfstage itself.
func Find(asked, calledAs, chdir string) (string, error) {
	if name := strings.TrimSuffix(filepath.Base(calledAs), ".exe"); asked == "" && (name == "terraform" || name == "tofu") {
		asked = name
	}
	if asked != "" {
		if path, found := lookPath(asked); found {
			return path, nil
		}
		return "", fmt.Errorf("%q was not found, or is tfstage itself; install it, or name another with -engine or TFSTAGE_ENGINE", asked)
	}
	names := []string{"terraform", "tofu"}
	if lock, _ := os.ReadFile(Resolve(chdir, ".terraform.lock.hcl")); bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`)) {
		names = []string{"tofu", "terraform"}
	}
	for _, name := range names {
		if path, found := lookPath(name); found {
			return path, nil
		}
	}
	return "", errors.New("neither terraform nor tofu is on PATH; install one, or name it with -engine or TFSTAGE_ENGINE")
}

func lookPath(name string) (string, bool) {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && !isTfstage(path) {
			path, err = filepath.Abs(path)
			return path, err == nil
		}
	}
	return "", false
}

// isTfstage goes by the build information, so that it knows copies as well as links.
func isTfstage(path string) bool {
	own, known := debug.ReadBuildInfo()
	other, err := buildinfo.ReadFile(path)
	return known && err == nil && other.Path == own.Path
}
