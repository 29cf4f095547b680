// Package durations tells how long a change is expected to take, from how long earlier ones took.
package durations

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

// Table is the durations of earlier changes. The zero value has none.
type Table struct {
	// Asked is set when the user has named the source of the durations, and so expects to see times.
	Asked bool

	entries []Entry                 // newest first
	byGroup map[key][]time.Duration // shortest first
}

type key struct {
	action plan.Action
	name   string
}

// Entry is how long one change took.
type Entry struct {
	Addr    addr.Addr   `json:"address"`
	Action  plan.Action `json:"action"`
	Seconds float64     `json:"seconds,omitempty"`
}

// New returns a table. Of two entries for one change, the later counts. One with no duration is left out.
func New(entries []Entry) Table {
	t := Table{byGroup: map[key][]time.Duration{}}
	for _, entry := range slices.Backward(entries) {
		if later := t.byGroup[key{entry.Action, entry.Addr.String()}]; later != nil || entry.Seconds <= 0 {
			continue
		}
		t.entries = append(t.entries, entry)
		for _, group := range groupsOf(entry.Addr) {
			k := key{entry.Action, group}
			t.byGroup[k] = append(t.byGroup[k], time.Duration(entry.Seconds*float64(time.Second)))
		}
	}
	for _, durations := range t.byGroup {
		slices.Sort(durations)
	}
	return t
}

// groupsOf returns what an instance belongs to, narrowest first: itself, its block in any module instance, its type.
func groupsOf(a addr.Addr) []string {
	resourceType, _, _ := strings.Cut(a.Name, ".")
	return []string{a.String(), a.Module.Path() + " " + a.Name, resourceType}
}

// Passed returns the durations that the user has given, for the next report to keep. Past a limit, the oldest go.
func (t Table) Passed() []Entry {
	const most = 20_000
	if !t.Asked {
		return nil
	}
	oldestFirst := slices.Clone(t.entries[:min(len(t.entries), most)])
	slices.Reverse(oldestFirst)
	return oldestFirst
}

// Empty reports whether there is no duration at all.
func (t Table) Empty() bool { return len(t.entries) == 0 }

// Of returns how long a change is expected to take, and whether that rests on an earlier one.
func (t Table) Of(a addr.Addr, action plan.Action) (expected time.Duration, measured bool) {
	// Most of a replacement is its creation, so each can stand in for the other.
	standIn := map[plan.Action]plan.Action{plan.Create: plan.Replace, plan.Replace: plan.Create}
	actions := []plan.Action{action, standIn[action]}
	for _, group := range groupsOf(a) {
		for _, action := range actions {
			if durations := t.byGroup[key{action, group}]; len(durations) > 0 {
				return durations[len(durations)/2], true
			}
		}
	}
	if resourceType, _, _ := strings.Cut(a.Name, "."); slowTypes.MatchString(resourceType) {
		return 5 * time.Minute, false
	}
	return 2 * time.Second, false
}

// slowTypes are the endings that the large clouds use for what takes minutes.
var slowTypes = regexp.MustCompile(`_(eks_cluster|(container|kubernetes|rds|msk|redshift|elasticache|docdb)_cluster|cluster_instance|` +
	`(db|database)_instance|flexible_server|node_group|node_pool|replication_group|search_domain|distribution|(nat|network|application)_gateway)$`)

const (
	maxReport = 64 << 20
	// maxSeconds is a month, which no change takes. It keeps sums from overflowing.
	maxSeconds = 31 * 24 * 60 * 60
)

// FromReport reads the durations in the file of an earlier -report.
func FromReport(r io.Reader) (Table, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxReport+1))
	if err != nil {
		return Table{}, err
	}
	if len(data) > maxReport {
		return Table{}, fmt.Errorf("it is larger than %d MiB, which is tfstage's limit", maxReport>>20)
	}
	if len(data) == 0 {
		return Table{Asked: true}, nil // its run was killed
	}
	var report struct {
		FormatVersion int `json:"format_version"`
		Outcome       string
		Earlier       []Entry `json:"earlier_durations"`
		Stages        []struct{ Changes []Entry }
	}
	switch err := json.Unmarshal(data, &report); {
	case err != nil:
		return Table{}, fmt.Errorf("it is damaged, or no report: %w", err)
	case report.FormatVersion > 1:
		return Table{}, errors.New("it was written by a newer tfstage")
	case report.FormatVersion < 1 || report.Outcome == "":
		return Table{}, errors.New("it is no report")
	}
	entries := report.Earlier
	for _, stage := range report.Stages {
		entries = append(entries, stage.Changes...)
	}
	for _, entry := range entries {
		if entry.Seconds < 0 || entry.Seconds > maxSeconds {
			return Table{}, fmt.Errorf("it is damaged: %s cannot have taken %g seconds", entry.Addr, entry.Seconds)
		}
	}
	table := New(entries)
	table.Asked = true
	return table, nil
}
