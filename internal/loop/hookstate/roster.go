// Package hookstate keeps what the hook knows of a run, so that no tool call has to read the
// ledger. The files are in [layout.Hook]:
//
//	roster.json   the tickets that are open or ready; made from the ledger
//	owner.json    the session that drives the run
//	agents/       for each child, the ticket that it holds
//	tickets/ID/   that ticket's holder, and the hook's marks on it
//	sessions/     marks on sessions
//
// The hook writes all but the first as it sees things happen, and the next step copies what
// matters into the ledger. `ratchet loop repair` goes the other way.
//
// Start with [Find] and [Dir.Identify].
package hookstate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/roles"
)

// A Dir is the work tree that has a run.
type Dir string

// Find returns the run that a call made in dir belongs to, or "". That is the run whose ticket
// folder holds dir, or else that of the first of the trees to have one.
func Find(dir string, trees ...string) Dir {
	if tree, _, ok := strings.Cut(dir, filepath.FromSlash("/"+layout.Tickets+"/")); ok {
		trees = append([]string{tree}, trees...)
	}
	for _, tree := range slices.Compact(trees) {
		if layout.Has(tree, layout.Ledger) {
			return Dir(tree)
		}
	}
	return ""
}

func (d Dir) path(parts ...string) string {
	return filepath.Join(string(d), layout.Hook, filepath.Join(parts...))
}

func (d Dir) damaged(path string) error {
	name, _ := files.Under(string(d), path)
	return fmt.Errorf("%s is missing or damaged, so the guard cannot tell who may write. "+
		"Run `ratchet loop repair`, which rebuilds it from the ledger", name)
}

const maxFile = 1 << 20

// Sources returns the files that change when a caller's role does.
func (d Dir) Sources() []string {
	return []string{d.path("roster.json"), d.path("owner.json"), d.path("agents")}
}

// roster reads the roster. It is empty for a run from a release without rosters.
func (d Dir) roster() (r roles.Roster, err error) {
	path := d.path("roster.json")
	data, err := files.ReadSmall(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) && !layout.Has(string(d), layout.HookUsed) {
		return r, nil
	}
	if err != nil || jsonx.Skim(data, &r) != nil || !jsonx.Intact(data, r.Digest) {
		return roles.Roster{}, d.damaged(path)
	}
	return r, nil
}

// Publish writes the roster, unless the file already has it.
func (d Dir) Publish(r roles.Roster) error {
	data, path := jsonx.Digested(&r, &r.Digest, jsonx.EncodeLine), d.path("roster.json")
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := files.Write(path, data, 0o600); err != nil {
		return err
	}
	return Mark(filepath.Join(string(d), layout.HookUsed)).Set()
}

// Identify works out a caller's place in the run. An error means that it cannot be known.
func (d Dir) Identify(who Note) (c roles.Caller, err error) {
	c = roles.Caller{Tree: string(d), Session: who.Session, Agent: who.Agent}
	c.Spawned = who.Ticket != ""
	known := who
	if c.Roster, err = d.roster(); err == nil && who.Agent != "" && who.Ticket == "" {
		known, err = d.note(d.agentFile(who.Agent))
	}
	if err != nil {
		return c, err
	} else if known.Ticket != "" {
		return c.Holding(known.Ticket), nil
	}
	owner, err := d.Owner()
	switch c.Owner = owner.Session; {
	case c.Owned && c.Owner == "":
		err = d.damaged(d.path("owner.json"))
	case !c.Running || c.Owner == "":
	case who.Agent == "" && who.Session == c.Owner:
		c.Role = roles.Orchestrator
	case who.Session == c.Owner || known.Session == c.Owner: // a child may have its own session
		c.Role = roles.Newcomer
	}
	return c, err
}
