package record

// Preview is all that is known of a blocked run before its next apply.
type Preview struct {
	// Stages is the early stages expected.
	Stages []Stage `json:"-"`
	// Unattended is why the run would be refused with nobody at a terminal, if it would.
	Unattended string `json:"unattended_refusal,omitempty"`
}
