package inputs

// Copy is a configuration with other content in some files.
type Copy struct {
	Files map[string][]byte // by a path from the root module, or an absolute one
	// Variables is values for the copy's own variables. They are secret, so they go only to a private file.
	Variables map[string]string
	// Unsaved asks for a trial plan that is not saved. Only then is UnsavedVariable set, which lets the plan succeed.
	Unsaved bool
}

// CopySuffix ends the name of the folder that holds a copy. Below it each file has its absolute path.
const CopySuffix = ".tfstage-copy"

// UnsavedVariable is a variable of a trial's copy.
const UnsavedVariable = "tfstage_unsaved"
