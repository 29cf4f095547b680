package cli

// "git archive" fills these in, as .gitattributes asks it to.
const (
	archivedTag    = "$Format:%(describe:tags,match=v[0-9]*.*.*)$"
	archivedCommit = "$Format:%h$"
)
