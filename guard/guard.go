// Package guard decides whether a tool call keeps to a contract.
//
// [Read] works out what a [Call] will do, and [Policy.Decide] decides on that, by a policy from
// [NewPolicy]. None of them changes anything. The caller logs the [Decision] and, if that asks
// for a sweep, looks after the call at which files changed.
package guard

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/plain"
)

// An Action is what a tool does, whatever its harness calls it.
type Action string

// The actions. Any other is treated as Unknown.
const (
	WriteFile  Action = "write"  // Input is a path
	DeleteFile Action = "delete" // Input is a path
	ReadFile   Action = "read"   // Input is the path of a file, or of a folder to list
	Search     Action = "search" // Input is the path of a file, or of a folder to search through
	Shell      Action = "bash"   // Input is a command line
	Patch      Action = "patch"  // Input is a patch
	Inert      Action = "inert"  // touches no file, or only by calls that are guarded in turn
	Indirect   Action = "indirect"
	Unknown    Action = "unknown"
)

// A Call is one use of a tool. Indirect and Unknown ones are both swept, but
// only an Unknown one counts as opaque: an Indirect tool is a harness's own,
// and may run commands that no hook sees.
type Call struct {
	Tool   string // the harness's name for it
	Action Action
	Input  string
	Dir    string // absolute; where relative paths start
	// Adrift is set for a shell that keeps its folder from call to call, and so may not be in
	// Dir. A call that writes is then swept.
	Adrift bool
	// Dialect is how a command line is to be read.
	Dialect shell.Dialect
}

// maxPath is the longest path that any system takes.
const maxPath = 4096

// Read works out what the call will read and write. An error means that it cannot, and that the
// call must be denied.
func Read(h shell.Host, c Call) (*shell.Reading, error) {
	if !filepath.IsAbs(c.Dir) {
		return nil, fmt.Errorf("the call's folder %q is not absolute; send the full path as cwd",
			plain.Clip(c.Dir, 60))
	}
	e := shell.Effect{Op: shell.Look, Path: c.Input, By: c.Tool}
	switch c.Action {
	case Shell:
		r, err := c.Dialect.Read(h, c.Dir, c.Input)
		if err == nil && c.Adrift {
			r.Unsure = r.Unsure || r.Writes()
		}
		if err == nil {
			forgetNamed(r, c.Input)
		}
		return r, err
	case Patch:
		return shell.ReadPatch(h, c.Dir, c.Input)
	case WriteFile:
		e.Op = shell.Write
	case DeleteFile:
		e.Op = shell.Remove
	case Search:
		e.Reach = shell.Existing
	case ReadFile:
	case Inert, Indirect:
		return &shell.Reading{Unsure: c.Action == Indirect}, nil
	default:
		return &shell.Reading{Opaque: []string{c.Tool}}, nil
	}
	switch {
	case strings.TrimSpace(c.Input) == "":
		return nil, fmt.Errorf("the %s call has no path; name the file", plain.Clip(c.Tool, 40))
	case len(c.Input) > maxPath || strings.ContainsRune(c.Input, 0):
		return nil, errors.New("the path is over 4096 bytes or holds a NUL; name a real file")
	}
	return shell.ReadPath(h, c.Dir, e)
}

// A Rule names the reason for a decision.
type Rule string

// The rules that allow.
const (
	Unguarded Rule = "unguarded" // the project does not use ratchet
	NoWrites  Rule = "no-writes"
	InScope   Rule = "in-scope"
	Scratch   Rule = "scratch"
	Undo      Rule = "undo" // see [Policy.Undoes]
	Swept     Rule = "swept"
	Approved  Rule = "approved" // a person has let it through
)

// The rules that deny in every mode.
const (
	Unreadable Rule = "unreadable"
	Protected  Rule = "protected"
	ForPeople  Rule = "for-people"
	GitHooks   Rule = "git-hooks"
	Secret     Rule = "secret" // the checkpoints, or a run's checks, keys or ledger
	Role       Rule = "role"   // the caller's role in a run forbids it
)

// The rules that deny, or in warn mode only warn.
const (
	NoContract Rule = "no-contract"
	ReadOnly   Rule = "read-only"
	OutOfScope Rule = "out-of-scope"
	Denied     Rule = "denied"
	Hidden     Rule = "hidden"
	Unresolved Rule = "unresolved"
	Opaque     Rule = "opaque"
	Budget     Rule = "budget"
	// Irreversible is for a command whose effect no checkpoint can put back.
	Irreversible Rule = "irreversible"
)

// A Decision is the answer to one call.
type Decision struct {
	Allow bool `json:"allow"`
	// Reason names the cause of a denial and the next step, in one line of at
	// most 256 bytes. An allowed call has one only if there is something to warn of.
	Reason string `json:"reason,omitempty"`
	// Paths holds what was refused or, for an allowed call, what counts against
	// a budget. Those in the project are relative to its root.
	Paths []string `json:"paths,omitempty"`
	Rule  Rule     `json:"rule"`
	// Sweep asks for a look at what the call changed, once it has run.
	Sweep bool `json:"sweep,omitempty"`
	// Ask is set on a denial that the config leaves to the user. Where nobody can answer, it
	// stands.
	Ask bool `json:"ask,omitempty"`
}

// maxReason is the length at which Grok Build truncates a reason.
const maxReason = 256

// Deny returns a denial whose reason is clipped to fit.
func Deny(rule Rule, reason string, paths ...string) Decision {
	return Decision{Rule: rule, Reason: plain.Clip(reason, maxReason), Paths: paths}
}
