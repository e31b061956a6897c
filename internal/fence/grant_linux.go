package fence

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file has what the hook, or a person, lets one call do beyond its contract.

// granted reports whether the hook has let the call change a path. A grant to remove a folder
// covers what is in it.
func (f *fence) granted(path string, removes bool) bool {
	return slices.ContainsFunc(f.handoff.Paths, func(p snapshot.Path) bool {
		grant := string(p)
		matches, _ := filepath.Match(grant, path) // a malformed pattern is a plain name
		return grant == path || matches && strings.Contains(grant, "*") ||
			removes && files.Within(grant, path)
	})
}

func (f *fence) inGrantedFolder(path string) bool { return anyHolds(f.handoff.Folders, path) }

func anyHolds(dirs []snapshot.Path, path string) bool {
	return slices.ContainsFunc(dirs, func(dir snapshot.Path) bool {
		return files.Within(string(dir), path)
	})
}

// wasShown reports whether a command is spelled out in a call that a person has approved.
func (f *fence) wasShown(line string) bool {
	return f.handoff.Approved && strings.Contains(f.handoff.Letters, checkpoint.Letters(line))
}

// dropGrants ends them, as the call or its task has ended.
func (f *fence) dropGrants() {
	h := &f.handoff
	h.Paths, h.Folders, h.Reads, h.Approved = nil, nil, nil, false
	clear(f.lifted)
}

// denial identifies a refusal for `ratchet allow`. What was refused is a path, or a git command.
func (f *fence) denial(what string) string {
	return files.Key("fence", f.Session, f.Agent, f.handoff.Call.Input, what)
}

// lift returns the command with which a person lifts that refusal, or "" if none can.
func (f *fence) lift(t *terms, what string) string {
	if what == "" || t.InRun || !t.Logs || t.Task.Fault != nil ||
		t.Policy.Config.Mode == contract.Warn {
		return ""
	}
	return command.Program + " allow " + f.denial(what)[:task.DenialID]
}

// takeGrant reports whether a person has done so.
func (f *fence) takeGrant(t *terms, what string) bool {
	if !f.lifted[what] && f.lift(t, what) != "" && t.Task.TakeGrant(f.denial(what), time.Now()) {
		f.lifted[what] = true
	}
	return f.lifted[what]
}
