package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tfstage/internal/model/inputs"
	"tfstage/runner/internal/process"
)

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
		return "", fmt.Errorf("this OpenTofu takes no variable flags with a saved plan, so it might encrypt the state with another key; "+
			"the link that prevents that cannot be made (%w). Make the folder writable, give the variables as TF_VAR_ alone, or use OpenTofu 1.11", err)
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
