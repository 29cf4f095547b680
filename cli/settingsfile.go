package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/list"
	"tfstage/internal/model/record"
	"tfstage/runner"
)

const (
	defaultSettings = "tfstage.hcl"
	noSettings      = "none"
	maxSettings     = 64 << 10
	maxNesting      = 100
)

// settingsFile is a tfstage.hcl. The zero value is none.
type settingsFile struct {
	record.SettingsFile
	values map[string][]string // by flag
	stages []record.DeclaredStage
	first  record.Place // of that setting
}

// settingsError is a fault at one line of the file.
type settingsError struct {
	record.Place
	text string
}

func (e *settingsError) Error() string { return fmt.Sprintf("%s: %s", e.Place, e.text) }

func (f settingsFile) dir() string { return filepath.Dir(f.Name) }

// readSettings reads the file that -settings names, or else that of the root module if there is one.
func readSettings(name, chdir string) (settingsFile, error) {
	if name == noSettings {
		return settingsFile{}, nil
	}
	path := cmp.Or(name, runner.Resolve(chdir, defaultSettings))
	if _, absent := os.Lstat(path); name == "" && errors.Is(absent, fs.ErrNotExist) {
		return settingsFile{}, nil
	}
	source, err := inputs.ReadAtMost(path, maxSettings+1)
	switch {
	case err != nil:
		return settingsFile{}, fmt.Errorf("cannot read the settings: %w; check the path, or pass -settings=none", err)
	case len(source) > maxSettings:
		return settingsFile{}, fmt.Errorf("%s is larger than %d KiB, which is tfstage's limit; name modules in place of their resources", path, maxSettings>>10)
	}
	// A shell would take the carriage returns of a heredoc for part of the command.
	return parseSettings(path, bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")))
}

// parseSettings returns the parts that are right, and an error for each of the others.
func parseSettings(path string, source []byte) (settingsFile, error) {
	f := settingsFile{SettingsFile: record.SettingsFile{Name: path, Content: string(source)}, values: map[string][]string{}}
	// HCL ends no comment at a carriage return, so the settings after one would be lost without a word.
	if before, _, found := bytes.Cut(source, []byte("\r")); found {
		place := record.Place{File: path, Line: 1 + bytes.Count(before, []byte("\n"))}
		return settingsFile{}, &settingsError{place, "this line ends with CR alone; save the file with LF or CRLF line ends"}
	}
	if err := checkNesting(path, source); err != nil {
		return settingsFile{}, err
	}
	file, diags := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	// This comes first, since a file for a newer tfstage may have anything in it.
	if given := file.Body.(*hclsyntax.Body).Attributes[requiredVersion]; given != nil {
		if err := f.checkVersion(given.AsHCLAttribute()); err != nil {
			return settingsFile{}, err
		}
	}
	if diags.HasErrors() {
		return settingsFile{}, errorsOf(diags, "")[0] // the others tend to follow from it
	}
	schema := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: requiredVersion}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "stage", LabelNames: []string{"name"}}},
	}
	for _, flag := range ownFlags {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: flag.setting()})
	}
	content, diags := file.Body.Content(schema)
	errs := errorsOf(diags, `The file takes stage blocks, and the flags of "tfstage help apply" with _ for -.`)
	var err error
	for _, flag := range ownFlags {
		if given := content.Attributes[flag.setting()]; given != nil {
			f.values[flag.name], err = f.valuesOf(flag, given)
			errs = append(errs, err)
		}
	}
	if given := content.Attributes["first"]; given != nil {
		f.first = placeOf(given.Range)
	}
	f.stages, err = f.declaredStages(content.Blocks)
	return f, errors.Join(byLine(append(errs, err)...)...)
}

// byLine takes joined errors apart, and sorts them as the file has them.
func byLine(errs ...error) (single []error) {
	for _, err := range errs {
		if joined, is := err.(interface{ Unwrap() []error }); is {
			single = append(single, byLine(joined.Unwrap()...)...)
		} else if err != nil {
			single = append(single, err)
		}
	}
	slices.SortStableFunc(single, func(a, b error) int { return located(a).Line - located(b).Line })
	return single
}

// located gives an error about the whole file an empty place.
func located(err error) *settingsError {
	if at, is := errors.AsType[*settingsError](err); is {
		return at
	}
	return &settingsError{text: err.Error()}
}

// checkNesting keeps the parser from running out of stack. An operator can nest too, and no setting needs one.
func checkNesting(path string, source []byte) error {
	tokens, _ := hclsyntax.LexConfig(source, path, hcl.InitialPos) // the parser reports the same errors
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl,
			hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		}
		if depth > maxNesting {
			return errorAt(token.Range, "this is nested more than %d deep; a setting is a plain value or a list", maxNesting)
		}
	}
	return nil
}

// valuesOf returns a setting as its flag would give it.
func (f settingsFile) valuesOf(flag flag, given *hcl.Attribute) (values []string, err error) {
	if flag.notInFile != "" {
		return nil, errorAt(given.Range, "%s is no setting, since %s; pass -%s or set %s", given.Name, flag.notInFile, flag.name, flag.variable())
	}
	exprs := []hcl.Expression{given.Expr}
	if items, notList := hcl.ExprList(given.Expr); flag.addsUp() && !notList.HasErrors() {
		exprs = items
	}
	for _, e := range exprs {
		if value, malformed := f.textOf(given.Name, e, flag.kind); malformed != nil {
			err = errors.Join(err, malformed)
		} else if _, invalid := flag.parse(value); invalid != nil {
			err = errors.Join(err, errorAt(e.Range(), "%s %s", given.Name, invalid))
		} else {
			values = append(values, value)
		}
	}
	return values, err
}

// textOf returns a value as it would stand on the command line.
func (f settingsFile) textOf(name string, e hcl.Expression, want kind) (string, error) {
	if want == addresses {
		a, err := f.addressOf(e)
		return a.String(), err
	}
	value := plainValue(e)
	switch ty := value.Type(); {
	case want == toggle && ty == cty.Bool:
		return strconv.FormatBool(value.True()), nil
	case want == toggle:
		return "", errorAt(e.Range(), "%s has to be true or false, without quotes or operators", name)
	case want == number && ty == cty.Number && value.AsBigFloat().IsInt():
		n, _ := value.AsBigFloat().Int64() // one that is too large becomes the largest
		return strconv.FormatInt(n, 10), nil
	case want == number:
		return "", errorAt(e.Range(), "%s has to be a whole number, without quotes or operators", name)
	case want == filePath && ty == cty.String && value.AsString() != "":
		return runner.Resolve(f.dir(), value.AsString()), nil
	case ty == cty.String:
		return value.AsString(), nil
	}
	return "", errorAt(e.Range(), "%s has to be text in quotes, with no ${...}, %%{...} or other expression; "+
		"write the value out, and a shell's variable as $NAME or $${NAME}", name)
}

// plainValue returns a value that is written out, and null for any other expression.
// Nothing is computed, since a few bytes such as "x${1e99999999}" can take hours.
func plainValue(e hcl.Expression) cty.Value {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.Val
	case *hclsyntax.ParenthesesExpr:
		return plainValue(e.Expression)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			piece := plainValue(part)
			if piece.Type() != cty.String {
				return cty.NullVal(cty.DynamicPseudoType)
			}
			text.WriteString(piece.AsString())
		}
		return cty.StringVal(text.String())
	case *hclsyntax.UnaryOpExpr:
		if number := plainValue(e.Val); e.Op == hclsyntax.OpNegate && number.Type() == cty.Number {
			return number.Negate()
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// addressOf takes an address with or without quotes.
func (f settingsFile) addressOf(e hcl.Expression) (addr.Addr, error) {
	text := string(e.Range().SliceBytes([]byte(f.Content)))
	_, plain := e.(*hclsyntax.ScopeTraversalExpr) // not so if a key has to be computed
	if value := plainValue(e); value.Type() == cty.String {
		text, plain = value.AsString(), true
	}
	a, err := addr.Parse(text)
	kind, _, _ := strings.Cut(a.Name, ".")
	otherKind := a.Name != "" && !a.Managed() || slices.Contains([]string{"var", "local", "output"}, kind)
	if !plain || err != nil || otherKind {
		return a, errorAt(e.Range(), "%s is not the address of a managed resource or a module; "+
			"write it out, like aws_vpc.main or module.network", text)
	}
	return a, nil
}

func errorAt(r hcl.Range, format string, args ...any) error {
	return &settingsError{placeOf(r), fmt.Sprintf(format, args...)}
}

func placeOf(r hcl.Range) record.Place { return record.Place{File: r.Filename, Line: r.Start.Line} }

// errorsOf returns the parser's errors, with advice for each that has no suggestion of its own.
func errorsOf(diags hcl.Diagnostics, advice string) (errs []error) {
	// A misspelt argument is missing too, and the error about its spelling helps more.
	others := list.Filter(diags, func(d *hcl.Diagnostic) bool { return !strings.Contains(d.Summary, "Missing required") })
	if len(others) > 0 {
		diags = others
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int { return a.Subject.Start.Byte - b.Subject.Start.Byte })
	for _, d := range diags {
		text := d.Detail
		if !strings.Contains(text, "Did you mean") {
			text += " " + advice
		}
		errs = append(errs, errorAt(*d.Subject, "%s", strings.TrimRight(text, " .")))
	}
	return errs
}

var stageSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "targets", Required: true}, {Name: "after"}}}

// declaredStages reads the stage blocks. What only the configuration can tell of them, the loop checks.
func (f settingsFile) declaredStages(blocks hcl.Blocks) (stages []record.DeclaredStage, err error) {
	for _, block := range blocks {
		name := block.Labels[0]
		stage, faults := f.declaredStage(block)
		switch i := slices.IndexFunc(stages, func(s record.DeclaredStage) bool { return s.Name == name }); {
		case strings.TrimSpace(name) == "":
			err = errors.Join(err, errorAt(block.DefRange, "this stage has no name; give it one"))
		case i >= 0:
			err = errors.Join(err, errorAt(block.DefRange,
				"stage %q is already declared on line %d; rename one, or join their targets", name, stages[i].Line))
		default:
			stages = append(stages, stage)
		}
		err = errors.Join(err, faults)
	}
	return stages, err
}

func (f settingsFile) declaredStage(block *hcl.Block) (stage record.DeclaredStage, err error) {
	stage.Declaration = record.Declaration{Name: block.Labels[0], Place: placeOf(block.DefRange)}
	content, diags := block.Body.Content(stageSchema)
	errs := errorsOf(diags, "A stage takes targets and after.")
	if targets := content.Attributes["targets"]; targets != nil {
		stage.Targets, err = f.declaredTargets(targets)
		errs = append(errs, err)
	}
	if after := content.Attributes["after"]; after != nil {
		stage.After, err = f.textOf(after.Name, after.Expr, anyText)
		errs = append(errs, err)
	}
	stage.After = strings.TrimSpace(stage.After)
	return stage, errors.Join(errs...)
}

func (f settingsFile) declaredTargets(given *hcl.Attribute) (targets []record.DeclaredTarget, err error) {
	exprs, notList := hcl.ExprList(given.Expr)
	if notList.HasErrors() || len(exprs) == 0 {
		return nil, errorAt(given.Range, "targets has to be a list of one or more addresses, such as [module.network]")
	}
	for _, e := range exprs {
		if a, malformed := f.addressOf(e); malformed != nil {
			err = errors.Join(err, malformed)
		} else {
			targets = append(targets, record.DeclaredTarget{Addr: a, Place: placeOf(e.Range())})
		}
	}
	return targets, err
}
