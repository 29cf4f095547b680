package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/bug"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/plan"
	"tfstage/runner/internal/process"
)

// maxInputFile keeps an endless stream from filling the disk or the memory.
const maxInputFile = 64 << 20

// copyInputFiles reads each file that a flag names once, and points the flag at a private copy.
func (e *Engine) copyInputFiles() error {
	var names []string
	for i, flag := range e.Flags {
		if !flag.Is(cmdline.InputFile) {
			continue
		}
		content, err := readInput(e.Interrupt, e.Resolve(flag.Value))
		if err != nil {
			return fmt.Errorf("cannot read the file of -%s: %w; check its path", flag.Name, err)
		}
		kind := "input"
		if strings.HasSuffix(flag.Value, ".json") {
			kind += ".json" // the engine goes by it
		}
		private, err := e.scratch.Write(kind, content)
		if err != nil {
			return err
		}
		e.Flags[i] = cmdline.NewFlag(flag.Name, private)
		e.Flags[i].FromEnvironment = flag.FromEnvironment
		names = append(names, e.asPrinted(private), e.asPrinted(flag.Value))
	}
	e.originalNames = strings.NewReplacer(names...)
	return nil
}

// asPrinted returns a path as it stands in what the user is shown.
func (e *Engine) asPrinted(path string) string {
	if !e.Flags.Bool("json", false) {
		return path
	}
	quoted, _ := json.Marshal(path) // a string always can be
	return string(quoted[1 : len(quoted)-1])
}

// readInput gives up when interrupt is closed, since a pipe may never end.
func readInput(interrupt <-chan struct{}, path string) ([]byte, error) {
	var content []byte
	var err error
	select {
	case <-interrupt:
		return nil, context.Canceled
	case <-bug.Go(func() { content, err = inputs.ReadAtMost(path, maxInputFile+1) }):
	}
	if len(content) > maxInputFile {
		err = fmt.Errorf("%s is larger than %d MiB, which is tfstage's limit", path, maxInputFile>>20)
	}
	return content, err
}

// assigned returns the names of the variables that flags set. Their files are private copies, with absolute paths.
func assigned(f cmdline.Flags) []string {
	names := list.Map(f.Values("var"), func(assignment string) string {
		name, _, _ := strings.Cut(assignment, "=")
		return name
	})
	return append(names, inputs.VariablesIn(f.Values("var-file")...)...)
}

// GivenVariables returns the names of the variables that flags, the environment or an answer have set.
func (e *Engine) GivenVariables() []string {
	names := assigned(e.Flags)
	for _, entry := range e.env {
		if assignment, isVariable := strings.CutPrefix(entry, "TF_VAR_"); isVariable {
			name, _, _ := strings.Cut(assignment, "=")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SetVariable gives a root variable to every later command, read as the engine reads an answer to its own prompt.
func (e *Engine) SetVariable(name, answer string, asText bool) error {
	value, err := inputs.Answer(name, answer, asText)
	if err != nil {
		return err
	}
	return e.addVariables(map[string]json.RawMessage{name: value}, false)
}

// ReuseVariables gives every later command the variables that a saved plan was made with.
func (e *Engine) ReuseVariables(saved *plan.Plan) error { return e.addVariables(saved.Variables, true) }

func (e *Engine) addVariables(variables map[string]json.RawMessage, fromPlan bool) error {
	file, err := writeVariables(e.scratch, variables)
	if err != nil {
		return err
	}
	flag := cmdline.NewFlag("var-file", file)
	flag.FromPlan = fromPlan
	e.Flags = append(e.Flags, flag)
	return nil
}

// writeVariables makes a private variable file. In the environment, every program would be handed the values.
func writeVariables[V string | json.RawMessage](scratch *process.Scratch, variables map[string]V) (string, error) {
	content, err := json.Marshal(variables)
	if err != nil {
		return "", err
	}
	return scratch.Write("tfvars.json", content)
}

// Addresses returns what the user gave with -name and -name-file. What does
// not parse is left out, for the engine to reject in its own words.
func (e *Engine) Addresses(name string) []addr.Addr {
	var found []addr.Addr
	for _, flag := range e.Flags.Only(name, name+"-file") {
		lines := []string{flag.Value}
		if flag.Name != name {
			content, _ := os.ReadFile(e.Resolve(flag.Value))
			lines = strings.Split(string(content), "\n")
		}
		for _, line := range lines {
			if a, _, ok := addr.Cut(strings.Trim(line, " \t\r\ufeff")); ok {
				found = append(found, a)
			}
		}
	}
	return found
}

// Mode returns what the user's flags ask of the run.
func (e *Engine) Mode() plan.Mode {
	mode := plan.Mode{
		Destroy:     e.Flags.Bool("destroy", false),
		RefreshOnly: e.Flags.Bool("refresh-only", false),
		NoRefresh:   !e.Flags.Bool("refresh", true),
		Targets:     e.Addresses("target"),
		Excludes:    e.Addresses("exclude"),
		Replace:     e.Addresses("replace"),
		Generates:   e.Flags.Value("generate-config-out"),
		Parallelism: defaultParallelism,
	}
	// The engine reports a bad one.
	if given, err := strconv.Atoi(e.Flags.Value("parallelism")); err == nil {
		mode.Parallelism = given
	}
	return mode
}

const defaultParallelism = 10

// OpenTofu 1.8 to 1.10 take the key for the state from variables when they apply a saved plan, yet refuse
// variable flags there. TF_VAR_ ranks below the automatic files, and every provisioner would see it.
// So one more automatic file is linked into the folder while the engine starts.

const linkSuffix = ".tfstage.auto.tfvars.json"

var encryptionBlock = regexp.MustCompile(`\bencryption\s*\{|"encryption"\s*:`)

func (e *Engine) mayEncrypt() (bool, error) {
	entries, err := os.ReadDir(e.Dir())
	return os.Getenv("TF_ENCRYPTION") != "" || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if inputs.ConfigFile(entry.Name()) == nil {
			return false
		}
		content, err := os.ReadFile(e.Resolve(entry.Name()))
		return err != nil || encryptionBlock.Match(content)
	}), err
}

// keyVariables gives an apply its plan's variables, and returns the link if that takes one.
func (e *Engine) keyVariables(ctx context.Context, p *Plan, version Version) (link string, err error) {
	byFlag := assigned(e.Flags)
	if !version.Has(varsAtShow) || version.Has(varsAtApply) || p.Remote || len(byFlag) == 0 && !p.adopted {
		return "", nil
	}
	if encrypts, err := e.mayEncrypt(); !encrypts || err != nil {
		return "", err
	}
	values, err := e.decode(ctx, p)
	if err != nil {
		return "", err
	}
	files, err := inputs.AutomaticFiles(e.Dir())
	if err != nil {
		return "", err
	}
	byFile, given := inputs.VariablesIn(files...), e.GivenVariables()
	byLink := map[string]json.RawMessage{}
	for name, value := range values.Variables {
		var text string
		inFile := slices.Contains(byFile, name)
		switch {
		case !p.adopted && !slices.Contains(byFlag, name):
		case !inFile && !slices.Contains(given, name) && values.AtDefault[name]:
		case !inFile && json.Unmarshal(value, &text) == nil && slices.Contains(e.env, "TF_VAR_"+name+"="+text):
		default:
			byLink[name] = value
		}
	}
	if len(byLink) > 0 {
		link, err = e.linkVariables(byLink, files)
	}
	return link, err
}

// linkVariables makes an automatic file that the engine reads after the others. The values stay in the private folder.
func (e *Engine) linkVariables(variables map[string]json.RawMessage, others []string) (link string, err error) {
	private, err := writeVariables(e.scratch, variables)
	if err != nil {
		return "", err
	}
	link = slices.Max(append(others, e.Resolve("terraform.tfvars"))) + linkSuffix
	if err := os.Symlink(private, link); err != nil {
		return "", fmt.Errorf("this OpenTofu takes no variable flags with a saved plan, "+
			"so it might encrypt the state with another key; the link that prevents that cannot be made (%w). "+
			"Make the folder writable, give the variables as TF_VAR_ alone, or use OpenTofu 1.11", err)
	}
	return link, nil
}

// removeLeftLinks takes away what a killed run has left, once its private folder is swept.
func removeLeftLinks(dir string) {
	entries, _ := os.ReadDir(dir) // the engine reports a folder that cannot be read
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, linkSuffix) && !process.Exists(path) {
			os.Remove(path)
		}
	}
}
