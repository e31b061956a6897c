// Package roster is what the hook knows of a run of the loop, so that no tool
// call has to fold the ledger. It is kept in gauntlet/hook/:
//
//	roster.json   the tickets that are open or on offer; a view of the ledger
//	owner.json    the session that drives the run
//	agents/       for each child, the ticket that it holds
//	tickets/ID/   that ticket's holder, and the hook's marks on it
//	sessions/     marks on sessions
//
// The hook writes all but the first as it sees things happen, and the next step
// copies what matters into the ledger. `ratchet loop repair` goes the other way.
//
// Start with [Find] and [Dir.Post]. The rules, which are pure, are in rules.go.
package roster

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
)

// A Roster is how a run stands, as far as the hook needs to know.
type Roster struct {
	Version jsonx.V1 `json:"version"`
	Running bool     `json:"running"` // `next` has work for an orchestrator
	Paused  bool     `json:"paused"`  // or will be, once the open round closes
	Owned   bool     `json:"owned"`   // the ledger names a session that drives it
	Hooked  bool     `json:"hooked"`
	Fresh   bool     `json:"fresh"`  // nothing has happened since `loop init`
	Sealed  []string `json:"sealed"` // the user's own copies of the checks
	Tickets []Ticket `json:"tickets"`
	Digest  string   `json:"digest"` // of the file, with this left empty
}

// A Ticket is one that is open or on offer.
type Ticket struct {
	ID    string `json:"ticket"`
	Role  Role   `json:"role"`
	Model string `json:"model"` // "" if only one is on offer
	Text  string `json:"text"`  // that its child is started with; "" once it has one
	Probe bool   `json:"probe"`
}

func (t Ticket) taken() bool { return t.Text == "" }

func (r *Roster) ticket(id string) (Ticket, bool) {
	if i := slices.IndexFunc(r.Tickets, func(t Ticket) bool { return t.ID == id }); i >= 0 {
		return r.Tickets[i], true
	}
	return Ticket{ID: id}, false
}

// Unfinished reports whether the run has rounds to come.
func (r *Roster) Unfinished() bool { return r.Running || r.Paused }

// A Dir is the work tree that has a run.
type Dir string

// Find returns the run that a call made in dir belongs to, or "": the one whose
// ticket's folder that is, or else that of the first of the trees to have one.
func Find(dir string, trees ...string) Dir {
	if tree, _, ok := strings.Cut(dir, filepath.FromSlash("/"+ticketFolders+"/")); ok {
		trees = append([]string{tree}, trees...)
	}
	for _, tree := range slices.Compact(trees) {
		if files.Exists(filepath.Join(tree, "gauntlet", "log.jsonl")) {
			return Dir(tree)
		}
	}
	return ""
}

// ticketFolders holds the folder of each ticket, below the work tree.
const ticketFolders = ".ratchet/tickets"

// Folder returns the one place where a ticket's holder may write.
func (d Dir) Folder(ticket string) string { return filepath.Join(string(d), ticketFolders, ticket) }

func (d Dir) path(parts ...string) string {
	return filepath.Join(string(d), "gauntlet", "hook", filepath.Join(parts...))
}

func (d Dir) damaged(path string) error {
	name, _ := files.Under(string(d), path)
	return fmt.Errorf("%s is missing or damaged, so the guard cannot tell who may write. Run `ratchet loop repair`, which rebuilds it from the ledger", name)
}

const maxFile = 1 << 20

// Read returns the roster. That of a run which no step of this release has
// touched is empty.
func (d Dir) Read() (*Roster, error) {
	r, path := new(Roster), d.path("roster.json")
	data, err := files.ReadSmall(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) && !d.published().IsSet() {
		return r, nil
	}
	if err != nil || jsonx.Skim(data, r) != nil || !jsonx.Intact(data, r.Digest) {
		return new(Roster), d.damaged(path)
	}
	return r, nil
}

// Publish writes the roster, unless the file already has it.
func (d Dir) Publish(r Roster) error {
	data, path := jsonx.Digested(&r, &r.Digest, jsonx.EncodeLine), d.path("roster.json")
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := files.Write(path, data, 0o600); err != nil {
		return err
	}
	return d.published().Set()
}

// published tells a run that has lost all the hook's files from one that never had any.
func (d Dir) published() Mark { return Mark(d.path("..", ".hook")) }
