package output

import (
	"slices"
	"strings"

	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/inputs"
	"tfstage/internal/model/printed"
)

// Style is how the user would have seen what the engine prints.
type Style struct {
	Flags   cmdline.Flags
	Names   *strings.Replacer // from private copies back to the files that the user named
	Product func() string
}

// Restore returns what the engine printed as the user asked for it, with the user's names for files.
func (s Style) Restore(text string) string {
	if s.Flags.Bool("no-color", false) {
		text = diag.Plain(text)
	}
	return inputs.WithRealFolders(s.Names.Replace(text))
}

// Restoring returns an emit that restores each line.
func (s Style) Restoring(emit func(printed.Line)) func(printed.Line) {
	return func(line printed.Line) {
		line.Text = s.Restore(line.Text)
		emit(line)
	}
}

// Sort sets apart the warnings that tfstage's own -target flags cause.
// uncompacted says that the engine did not act on -compact-warnings, which is then made up for.
func (s Style) Sort(all []diag.Diagnostic, targeted, uncompacted bool) (kept, caused []diag.Diagnostic) {
	compact := uncompacted && s.Flags.Bool("compact-warnings", false) && !s.Flags.Bool("json", false)
	for _, d := range all {
		// Nobody is asked, and the apply will tell the result.
		if d.Warning && d.Summary == "Check block assertion known after apply" && s.Flags.Bool("auto-approve", false) {
			continue
		}
		if s.Flags.Bool("no-color", false) {
			d.Raw = diag.Unframed(d.Raw)
		}
		d.Raw, d.File = s.Restore(d.Raw), s.Restore(d.File)
		if targeted && d.Warning && slices.Contains([]string{"Resource targeting is in effect", "Applied changes may be incomplete"}, d.Summary) {
			caused = append(caused, d)
			continue
		}
		kept = append(kept, d)
	}
	// Beside an error the engine prints warnings in full.
	if compact && len(diag.Errors(kept)) == 0 {
		kept = diag.Compacted(kept, s.Product())
	}
	return kept, caused
}
