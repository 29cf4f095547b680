package plan

import "tfstage/internal/model/addr"

// Mode is what a run's plans are to do, and to what.
type Mode struct {
	Destroy, RefreshOnly, NoRefresh bool
	Targets, Excludes, Replace      []addr.Addr
	Generates                       string // the file that the first plan writes configuration to, if any
	Parallelism                     int
}

// Targeted reports whether the user has limited the run to a part of the configuration.
func (m Mode) Targeted() bool { return len(m.Targets)+len(m.Excludes) > 0 }

// Converges reports whether the run is to make the objects match the configuration.
func (m Mode) Converges() bool { return !m.Destroy && !m.RefreshOnly }
