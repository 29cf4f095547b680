package runner

import (
	"regexp"
	"strings"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
)

// hostedReader reads a command that may turn out to run on a service. The engine then
// prints text for people, even with -json.
type hostedReader struct {
	local  reader
	remote *humanReader

	isRemote   bool
	sawObject  bool // from here on, an id may have written any line
	runAddress string
}

var (
	remoteBanner = regexp.MustCompile(`^Running (plan|apply) in `)
	runAddress   = regexp.MustCompile(`^https://\S+/runs/run-[\w-]+$`)
	runNotice    = regexp.MustCompile(`^(Running (plan|apply) in |will stop streaming|Preparing the remote |To view this run|Waiting for |` +
		`(Terraform|OpenTofu) v\d|on [a-z]+_[a-z\d]+$|Initializing plugins)`)
)

func (r *hostedReader) line(text string) {
	plain := strings.TrimRight(diag.Plain(text), "\r\n")
	_, _, addressed := addr.Cut(plain)
	r.sawObject = r.sawObject || addressed || planOpening.MatchString(plain)
	r.isRemote = r.isRemote || !r.sawObject && remoteBanner.MatchString(plain)
	namesRun := r.isRemote && r.runAddress == "" && runAddress.MatchString(plain)
	if namesRun {
		r.runAddress = plain
	}
	switch {
	case !r.isRemote:
		r.local.line(text)
	case namesRun, runNotice.MatchString(plain) && r.remote.summary == "":
		r.remote.emit(Line{Text: text, Notice: true})
	default:
		r.remote.line(text)
	}
}

func (r *hostedReader) finish(only diag.Only) transcript {
	if !r.isRemote {
		return r.local.finish(only)
	}
	t := r.remote.finish(only)
	t.remote, t.runAddress = true, r.runAddress
	return t
}

// orHosted returns a reader that is local until the engine says that it runs remotely, and then is text.
func orHosted(local reader, text *humanReader, events bool) reader {
	text.remote = true
	if events {
		text.emit = asEvents(text.emit)
	}
	return &hostedReader{local: local, remote: text}
}
