package task

import (
	"slices"

	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file says whether the recorded checks still vouch for the task's work.

// A CheckState says whether the recorded checks passed, and are still current.
type CheckState string

// The states of the checks.
const (
	NoChecks      CheckState = "none"
	ChecksMissing CheckState = "missing"
	ChecksFailed  CheckState = "failed"
	ChecksStale   CheckState = "stale"
	ChecksPassed  CheckState = "passed"
)

func (v *view) reviewChecks(s *snapshot.Survey, r *Review) {
	var record Checks
	if err := loadIfThere(v.file(layout.Checks), &record); err != nil {
		record = Checks{} // running them again replaces it
	}
	notRun := func(line string) bool {
		return !slices.ContainsFunc(record.Results, func(c Check) bool { return c.Command == line })
	}
	obstacle := ""
	switch verify := v.Contract.Verify; {
	case len(verify) == 0:
		r.Checks = NoChecks
	case slices.ContainsFunc(verify, notRun):
		r.Checks, obstacle = ChecksMissing, "the checks are missing: they have not been run; run"
	case record.failure() != "":
		r.Checks, obstacle = ChecksFailed, record.failure()+"; fix that and run"
	case record.Tree == r.tree || v.stillValid(s, &record, r):
		r.Checks = ChecksPassed
	case len(record.Touched) > 0:
		r.Checks, obstacle = ChecksStale, "the checks are stale: "+record.Staleness()+"; run"
	default:
		r.Checks = ChecksStale
		obstacle = "the checks are stale: files have changed since they ran; run"
	}
	if obstacle != "" {
		r.add("%s `%s`", obstacle, v.Contract.Command("check"))
	}
}

// stillValid reports whether all that has changed since the checks began is other people's work. If
// so, it lists that in the review.
func (v *view) stillValid(s *snapshot.Survey, record *Checks, r *Review) bool {
	var checked *snapshot.Snapshot
	if loadIfThere(v.file(layout.Checked), &checked) != nil || checked == nil ||
		checked.Tree != v.treeName(s.Tree) || !checked.Time.Equal(record.Time) {
		return false
	}
	b := v.boundsIn(s)
	all, err := s.Differences(checked, b.counts)
	if err != nil || len(all) > 0 && !v.ExcusesOthers(v.cfg) {
		return false
	}
	// What a merge or a switch of branch brings is nobody's edit, and changes what was checked.
	if edited, err := s.Since(checked, b.counts); err != nil || len(edited) < len(all) {
		return false
	}
	isOwn, everywhere := v.sameAgents(), v.Contract.Scope.Covers(".")
	for _, path := range all {
		at := checkpoint.At(checked.Tree, path)
		during := slices.Contains(record.Touched, path) ||
			slices.ContainsFunc(record.Others, func(o Other) bool { return o.Path == path })
		mayBeOwn := during || !everywhere && !b.outside(path)
		if len(v.journal.Shares(at, isOwn)) > 0 || mayBeOwn && v.lastAuthor(at) == "" {
			return false
		}
	}
	r.SinceChecks = all
	return true
}

// sameAgents returns a test for the calls of the task's own agents since it began, also those made
// under a narrower task.
func (v *view) sameAgents() func(*checkpoint.Call) bool {
	h, _ := v.history("") // a log that cannot be read names no session
	tasks := map[string]bool{v.ID: true}
	for _, other := range v.All() { // a parent comes before its children
		tasks[other.ID] = tasks[other.ID] || tasks[other.Contract.Parent]
	}
	return func(c *checkpoint.Call) bool {
		return tasks[c.Task] ||
			c.Session != "" && h.sessions[c.Session] && c.Time.After(v.Contract.Created)
	}
}
