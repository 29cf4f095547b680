package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/cli/ui"
	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/runner"
	"tfstage/stage"
)

// runValidate is the engine's validate, with the faults of the settings file added to its own.
func runValidate(inv Invocation, streams ui.Streams) (int, error) {
	if len(inv.Flags.Only("h", "help")) > 0 {
		return handOver(inv)
	}
	path, err := findEngine(inv)
	if err != nil {
		return exitFailed, err
	}
	root := cmp.Or(pathOf(inv, ""), inv.Chdir) // the engine also takes the folder as an argument
	file, invalid := readSettings(inv.Settings.Value("settings"), root)
	faults, unchecked := checkStages(inv, path, root, file)
	if len(faults) == 0 && invalid == nil && unchecked == nil {
		return handOver(inv)
	}
	var printed bytes.Buffer
	code, err := runner.Relay(path, inv.EngineArgs, streams.In, &printed, streams.Err)
	if err != nil {
		return exitFailed, err
	}
	// An engine that has failed has said better why the configuration cannot be read.
	if unchecked != nil && code == exitOK {
		invalid = errors.Join(invalid, fmt.Errorf("cannot check the targets in %s: %w", file.Name, unchecked))
	}
	for _, at := range list.Map(byLine(invalid), located) {
		faults = append(faults, diag.Diagnostic{File: at.File, Line: at.Line, Detail: at.text})
	}
	slices.SortStableFunc(faults, func(a, b diag.Diagnostic) int { return a.Line - b.Line })
	if len(diag.Errors(faults)) > 0 {
		code = cmp.Or(code, exitFailed)
	}
	// The engine prints no document if it rejects a flag.
	if inv.Flags.Bool("json", false) && json.Valid(printed.Bytes()) {
		return code, writeValidationJSON(streams, inv.Chdir, printed.Bytes(), faults)
	}
	return code, writeValidation(streams, printed.Bytes(), faults)
}

// checkStages holds the file's targets against the configuration in root.
func checkStages(inv Invocation, path, root string, file settingsFile) ([]diag.Diagnostic, error) {
	first, err := parseAddresses(strings.Join(file.values["first"], ","))
	if err != nil || len(first)+len(file.stages) == 0 {
		return nil, err
	}
	engine, err := runner.New(runner.Config{Path: path, Chdir: inv.Chdir})
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	version, err := engine.Version()
	if err != nil {
		return nil, err
	}
	folder := engine.Folder()
	folder.Root = runner.Resolve(root, ".")
	target := func(a addr.Addr) record.DeclaredTarget { return record.DeclaredTarget{Addr: a, Place: file.first} }
	stages := slices.Concat([]record.DeclaredStage{{Targets: list.Map(first, target)}}, file.stages)
	return stage.Validate(folder, version, stages)
}

var successLine = regexp.MustCompile(`(?m)^(\x1b\[\d+m)*Success!.*\n`)

func writeValidation(streams ui.Streams, printed []byte, faults []diag.Diagnostic) error {
	if len(diag.Errors(faults)) > 0 {
		printed = successLine.ReplaceAll(printed, nil)
	}
	var text strings.Builder
	for _, fault := range faults {
		text.WriteString("tfstage: ")
		if fault.Warning {
			text.WriteString("warning: ")
		}
		if fault.File != "" {
			text.WriteString(fault.Place() + ": ")
		}
		text.WriteString(fault.Detail + "\n")
	}
	_, err := streams.Out.Write(printed)
	return errors.Join(err, ui.WriteText(streams.Err, text.String()))
}

// fromChdir names a file as the engine does, from the folder that it runs in.
func fromChdir(chdir, file string) string {
	dir, noDir := filepath.Abs(runner.Resolve(chdir, "."))
	whole, noFile := filepath.Abs(file)
	inside, unrelated := filepath.Rel(dir, whole)
	if cmp.Or(noDir, noFile, unrelated) != nil {
		return file // as on another drive
	}
	return inside
}

// validation is the document of validate -json. The engine's diagnostics stay as it wrote them.
type validation struct {
	FormatVersion string            `json:"format_version,omitempty"`
	Valid         bool              `json:"valid"`
	Errors        int               `json:"error_count"`
	Warnings      int               `json:"warning_count"`
	Diagnostics   []json.RawMessage `json:"diagnostics"`
}

func writeValidationJSON(streams ui.Streams, chdir string, printed []byte, faults []diag.Diagnostic) error {
	var document validation
	if err := json.Unmarshal(printed, &document); err != nil {
		return fmt.Errorf("cannot read the engine's validate -json: %w", err)
	}
	for _, fault := range faults {
		d := tfjson.Diagnostic{Summary: "Invalid tfstage settings", Detail: fault.Detail}
		if fault.Warning {
			d.Severity, d.Summary = tfjson.DiagnosticSeverityWarning, "Doubtful tfstage settings"
			document.Warnings++
		} else {
			d.Severity, document.Valid = tfjson.DiagnosticSeverityError, false
			document.Errors++
		}
		if start := (tfjson.Pos{Line: fault.Line, Column: 1}); fault.File != "" {
			d.Range = &tfjson.Range{Filename: fromChdir(chdir, fault.File), Start: start, End: start}
		}
		encoded, err := json.Marshal(d)
		if err != nil {
			return err
		}
		document.Diagnostics = append(document.Diagnostics, encoded)
	}
	encoder := json.NewEncoder(streams.Out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
