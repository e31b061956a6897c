package task

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
)

// This file is `ratchet allow`. A grant is an empty file, named for the denial that it lifts.

// GrantAge is how long a denial can be lifted, and how long a grant then waits for its call.
const GrantAge = 24 * time.Hour

// DenialID is the length of the part of [Event.Denial] that people are shown.
const DenialID = 6

// Allow lets a denied call through the next time that its agent makes it. With no id, it takes the
// last call that was denied. It returns the denial.
func (p *Project) Allow(id string, now time.Time) (Event, error) {
	who := shellCaller()
	runsThis := func(r *checkpoint.Running) bool {
		return r.Call.Session == who.Session && r.Approval == nil
	}
	if who != nil && slices.ContainsFunc(p.Calling(), runsThis) {
		return Event{}, errors.New("one of the agent's commands is running this, and it is for " +
			"people; run it in a terminal of your own")
	}
	t, denial := p.lastDenial(strings.ToLower(strings.TrimSpace(id)), now.Add(-GrantAge))
	switch {
	case t == nil && id == "":
		return denial, errors.New("no call has been denied in the last 24 hours, " +
			"so there is nothing to allow")
	case t == nil:
		return denial, fmt.Errorf("no call with the id %q has been denied in the last 24 hours; "+
			"`ratchet log --denied` shows the ids", plain.Clip(id, 40))
	case !validID(denial.Denial):
		return denial, fmt.Errorf("the last denied call cannot be let through, so do it yourself "+
			"if it is needed; the guard said, by rule %s: %s",
			denial.Rule, plain.Line(denial.Reason))
	}
	p.dropOldGrants(now)
	// Logged first: a grant that is not in the log must not exist.
	e := denial
	e.Time, e.Kind, e.Allow, e.Ask, e.Reason = now, KindGrant, true, false, ""
	if err := t.Log(e); err != nil {
		return denial, err
	}
	return denial, files.Write(p.path(layout.Grants, denial.Denial), nil, 0o600)
}

// lastDenial finds the latest denial since a time, in any task's log. Id may be "".
func (p *Project) lastDenial(id string, since time.Time) (in *Task, last Event) {
	for _, t := range append(p.All(), &Task{Project: p}) {
		if info, err := os.Stat(t.file(layout.Events)); err != nil || info.ModTime().Before(since) {
			continue
		}
		var denials []Event
		_, _ = t.Events(func(e Event) { // a log that cannot be read has none
			n := len(denials)
			switch {
			case e.Time.Before(since):
			case e.Rule == guard.ForPeople && strings.Contains(e.Input, "allow"):
				// The agent has tried this command itself, for the denial before.
			case e.Decides() && !e.Allow && (id == "" || e.ID() == id):
				denials = append(denials, e)
			case e.Kind == KindApproved && id == "" && n > 0 && denials[n-1].Ask &&
				denials[n-1].Session == e.Session: // the user said yes
				denials = denials[:n-1]
			}
		})
		if n := len(denials); n > 0 && denials[n-1].Time.After(last.Time) {
			in, last = t, denials[n-1]
		}
	}
	return in, last
}

// ID returns the id by which `ratchet allow` knows a denial, or "".
func (e Event) ID() string { return e.Denial[:min(len(e.Denial), DenialID)] }

func (p *Project) dropOldGrants(now time.Time) {
	entries, _ := os.ReadDir(p.path(layout.Grants)) // none yet
	for _, e := range entries {
		if path := p.path(layout.Grants, e.Name()); !isFresh(path, now) {
			_ = os.Remove(path) // it grants nothing either way
		}
	}
}

func isFresh(grant string, now time.Time) bool {
	info, err := os.Stat(grant)
	return err == nil && now.Sub(info.ModTime()) < GrantAge
}

// TakeGrant uses up the grant for a denial, and reports whether there was one. The parts of call,
// if any, identify the call: it keeps the grant until [Project.EndGrant], since it may reach the
// hook twice.
func (p *Project) TakeGrant(denial string, now time.Time, call ...string) bool {
	grant, taken := p.path(layout.Grants, denial), p.takenGrant(call)
	if len(call) == 0 {
		return isFresh(grant, now) && os.Remove(grant) == nil
	}
	_ = os.Rename(grant, taken) // there is rarely one
	return isFresh(taken, now)
}

// EndGrant drops the grant that a call has taken, if any.
func (p *Project) EndGrant(call ...string) { _ = os.Remove(p.takenGrant(call)) }

func (p *Project) takenGrant(call []string) string {
	return p.path(layout.Grants, "taken-"+files.Key(call...))
}
