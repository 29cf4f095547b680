package inputs

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"tfstage/internal/model/addr"
)

// Overlay is the files that one plan is made with: by the path of calls to a module, and then by name.
// The root module has only added files. Any other has its own too, and is read from a private folder.
type Overlay map[string]map[string][]byte

// The files that an overlay adds. They sort after the user's, since the last override file wins,
// and they are JSON, so that a fileset() of *.tf does not see them.
const (
	OverlayPrefix    = "zzzz_tfstage"
	OverlayBlocks    = OverlayPrefix + ".tf.json"
	OverlayOverrides = OverlayPrefix + "_override.tf.json"
	OverlayMarkers   = OverlayPrefix + "_pending.tf.json"
	OverlayGuard     = OverlayPrefix + "_guard.tf.json"
)

const privateSuffix = ".tfstage-module"

var privateFolder = regexp.MustCompile(`[^\s"]*[/\\]([^\s"/\\]+)` + regexp.QuoteMeta(privateSuffix))

// PrivateName returns the name of the private folder for a module. A plan keeps it, so any later run can restore it.
func PrivateName(dir string) string { return url.QueryEscape(filepath.ToSlash(dir)) + privateSuffix }

// WithRealFolders returns what the engine printed with the real folder of each module in place of its private one.
func WithRealFolders(text string) string {
	if !strings.Contains(text, privateSuffix) {
		return text
	}
	return privateFolder.ReplaceAllStringFunc(text, func(path string) string {
		dir, err := url.QueryUnescape(privateFolder.FindStringSubmatch(path)[1])
		if err != nil {
			return path
		}
		return dir
	})
}

// Copy is the configuration of a trial plan, with other content in some files.
type Copy struct {
	Files map[string][]byte // by a path from the root module, or an absolute one
	// Variables is values for the copy's own variables. They are secret, so they go only to a private file.
	Variables map[string]string
	Start     Start
	// Within is all that its plan has to read.
	Within []addr.Addr
	// Unsaved asks for a trial plan that is not saved. Only then is UnsavedVariable set, which lets the plan succeed.
	Unsaved bool
}

// Start is what the plan of a Copy starts from.
type Start uint8

// The starts.
const (
	AsTheRun    Start = iota // the user's state, with all of the user's flags
	FromScratch              // an empty state, whatever the backend is
	FromState                // the user's state, and all of it
)

// CopySuffix ends the name of the folder that holds a copy. Below it each file has its absolute path.
const CopySuffix = ".tfstage-copy"

// UnsavedVariable is a variable of a trial's copy.
const UnsavedVariable = "tfstage_unsaved"
