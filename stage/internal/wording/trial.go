package wording

import (
	"fmt"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/record"
	"tfstage/internal/model/stop"
)

// Why a trial plan lacks a part, or is not made.
const (
	NothingToFill   = "it fills in only count, for_each and enabled, and these changes wait for something else"
	RunsRemotely    = "the plans run remotely, where no copy of the configuration is sent"
	ProviderFirst   = "a provider's settings have to be known first"
	SettingsUnknown = "the provider would start with settings that are not known"
	MayNeverExist   = "it would open an ephemeral resource or run a check for an instance that may never exist"
	ShowsTheCopy    = "one of its values would come from the copy"
)

// TrialFailed is an error as such a reason. Files keep it, so it has no detail.
func TrialFailed(d diag.Diagnostic) string {
	summary := d.Summary
	if d.Unsure {
		summary = "an error"
	}
	if d.File == "" {
		return fmt.Sprintf("it fails with %q", summary)
	}
	return fmt.Sprintf("it fails with %q at %s", summary, d.Place())
}

// MayFail is an error of the trial plan that the real run may not meet.
func MayFail(d diag.Diagnostic) string {
	return fmt.Sprintf("a later stage may fail. In the trial plan %s, but that may not hold once the keys and values are known. %s", TrialFailed(d), d.Detail)
}

// WillFailLater is errors of the trial plan that are sure to come.
func WillFailLater(errs []diag.Diagnostic) error {
	return stop.Failf("a later stage would fail as above, so this one was not applied; fix the cause and run again. " +
		"A trial plan found that; if it is wrong, pass -trial-plan=false").With(errs)
}

// StopsAtUnplanned is why -continue will stop: it covers no change that a plan has not shown.
func StopsAtUnplanned(addrs []addr.Addr) string {
	return fmt.Sprintf("-continue will stop before the end: %s will change, but cannot be planned yet, so that needs a review of its own", list(addrs))
}

// StopsAtRepeat is the same for what every plan replaces.
func StopsAtRepeat(warning record.Warning) string {
	return fmt.Sprintf("-continue will stop before the end: every plan replaces %s (%s at %s:%d), and one review covers that once", warning.Addr, warning.Function, warning.File, warning.Line)
}

// DestroysInVain is an early deletion, with nobody there, in a run that is known to stop short.
func DestroysInVain(a addr.Addr, why string) error {
	return stop.Refusef("nothing was applied, since the run would delete or replace %s and then not finish. %s. Apply it at a terminal, or one stage at a time without -continue", a, why)
}
