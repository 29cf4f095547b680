package remote

import (
	"regexp"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/printed"
	"tfstage/runner/internal/output"
)

// reader reads a command that may turn out to run on a service. The engine then
// prints text for people, even with -json.
type reader struct {
	local output.Reader
	text  *output.Human

	started    bool
	sawObject  bool // from here on, an id may have written any line
	runAddress string
}

var (
	remoteBanner = regexp.MustCompile(`^Running (plan|apply) in `)
	runAddress   = regexp.MustCompile(`^https://\S+/runs/run-[\w-]+$`)
	runNotice    = regexp.MustCompile(`^(Running (plan|apply) in |will stop streaming|Preparing the remote |To view this run|Waiting for |` +
		`(Terraform|OpenTofu) v\d|on [a-z]+_[a-z\d]+$|Initializing plugins)`)
)

func (r *reader) Line(text string) {
	plain := diag.Bare(text)
	_, _, addressed := addr.Cut(plain)
	r.sawObject = r.sawObject || addressed || output.PlanOpening.MatchString(plain)
	r.started = r.started || !r.sawObject && remoteBanner.MatchString(plain)
	namesRun := r.started && r.runAddress == "" && runAddress.MatchString(plain)
	if namesRun {
		r.runAddress = plain
	}
	switch {
	case !r.started:
		r.local.Line(text)
	case namesRun, runNotice.MatchString(plain) && r.text.Summary == "":
		r.text.Emit(printed.Line{Text: text, Notice: true})
	default:
		r.text.Line(text)
	}
}

func (r *reader) Finish(only diag.Only) output.Transcript {
	if !r.started {
		return r.local.Finish(only)
	}
	t := r.text.Finish(only)
	t.Remote, t.RunAddress = true, r.runAddress
	return t
}

// OrRemote returns a reader that is local until the engine says that it runs remotely, and then is text.
func OrRemote(local output.Reader, text *output.Human, events bool) output.Reader {
	text.Remote = true
	if events {
		text.Emit = output.AsEvents(text.Emit)
	}
	return &reader{local: local, text: text}
}
