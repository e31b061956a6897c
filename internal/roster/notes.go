package roster

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

// A Note says who somebody is: the run's owner, a child, or a ticket's holder.
type Note struct {
	Version jsonx.V1 `json:"version"`
	Harness string   `json:"harness,omitempty"`
	Session string   `json:"session,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Ticket  string   `json:"ticket,omitempty"`
}

// note returns an empty note for a file that is not there.
func (d Dir) note(path string) (n Note, err error) {
	data, err := files.ReadSmall(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	if err != nil || jsonx.Decode(data, &n) != nil || n.Session+n.Agent == "" {
		return Note{}, d.damaged(path)
	}
	return n, nil
}

// name makes a name for a file from ids that others chose.
func name(ids ...string) string { return files.Hash([]byte(strings.Join(ids, "\x00")))[:24] }

func (d Dir) agentFile(agent string) string { return d.path("agents", name(agent)+".json") }

// Owner returns the note of the session that drives the run, which is empty if none does.
func (d Dir) Owner() (Note, error) { return d.note(d.path("owner.json")) }

// SetOwner hands the run to a session or, if the note has none, to nobody.
func (d Dir) SetOwner(n Note) error {
	if n.Session == "" {
		return os.RemoveAll(d.path("owner.json"))
	}
	return jsonx.Save(d.path("owner.json"), n)
}

// Holder returns the note of the child that the hook saw take a ticket up.
func (d Dir) Holder(ticket string) (Note, error) {
	return d.note(d.path("tickets", ticket, "holder.json"))
}

// Adopt notes that a session has started a child, which has yet to take a ticket.
func (d Dir) Adopt(n Note) error {
	if files.Exists(d.agentFile(n.Agent)) { // it is being resumed, and stays who it was
		return nil
	}
	return jsonx.Save(d.agentFile(n.Agent), n)
}

// ErrTaken is returned by [Dir.Bind] for a ticket that another child holds.
var ErrTaken = errors.New("another child holds that ticket. End your turn")

// Bind makes a child the holder of a ticket, for good. It takes the place only of
// one that ended before it got its packet.
func (d Dir) Bind(n Note, t Ticket) error {
	n.Ticket = t.ID
	return files.Locked(d.path("lock"), func() error {
		holder, err := d.Holder(n.Ticket)
		switch {
		case err != nil:
			return err
		case holder == Note{} || holder.Agent == n.Agent:
		case t.taken() || !d.Ended(t.ID).Take():
			return ErrTaken
		}
		return d.Rebind(n, true)
	})
}

// Rebind writes a child's note and, if its ticket is open, the ticket's.
func (d Dir) Rebind(n Note, open bool) (err error) {
	if open {
		err = jsonx.Save(d.path("tickets", n.Ticket, "holder.json"), n)
	}
	if err == nil && n.Agent != "" {
		err = jsonx.Save(d.agentFile(n.Agent), n)
	}
	return err
}

// DropDamaged removes the notes that cannot be read.
func (d Dir) DropDamaged() (err error) {
	dir := os.DirFS(d.path())
	agents, _ := fs.Glob(dir, "agents/*.json") // the patterns are well formed
	holders, _ := fs.Glob(dir, "tickets/*/holder.json")
	for _, file := range slices.Concat(agents, holders, []string{"owner.json"}) {
		if _, damage := d.note(d.path(file)); damage != nil {
			err = errors.Join(err, os.RemoveAll(d.path(file)))
		}
	}
	return err
}

// Forget removes what is kept on a ticket whose round has closed. Its child's
// own note stays, so that it can never take another.
func (d Dir) Forget(ticket string) error { return os.RemoveAll(d.path("tickets", ticket)) }

// A Mark is something that the hook has seen. It is an empty file.
type Mark string

// Briefed marks that a ticket's child was started with its text and model.
func (d Dir) Briefed(ticket string) Mark { return Mark(d.path("tickets", ticket, "briefed")) }

// TurnedBack marks that it has once tried to end with its ticket open.
func (d Dir) TurnedBack(ticket string) Mark { return Mark(d.path("tickets", ticket, "turned-back")) }

// Ended marks that it has ended.
func (d Dir) Ended(ticket string) Mark { return Mark(d.path("tickets", ticket, "ended")) }

// Denied marks that the probe was refused a path.
func (d Dir) Denied(ticket, path string) Mark {
	return Mark(d.path("tickets", ticket, "denied-"+name(path)))
}

// Resuming marks that the next `loop resume` is the owner's.
func (d Dir) Resuming() Mark { return Mark(d.path("resuming")) }

// Restarted marks that the owner's harness has started again, and so has no children.
func (d Dir) Restarted() Mark { return Mark(d.path("restarted")) }

// Unbriefed marks a session that has yet to be given the handover, since it
// started or was compacted.
func (d Dir) Unbriefed(session string, compacted bool) Mark {
	if compacted {
		return Mark(d.path("sessions", name(session)+"-compacted"))
	}
	return Mark(d.path("sessions", name(session)))
}

// Attestation marks that one call of a ticket's holder is about to run `record`.
// The ids tell it from other calls.
func (d Dir) Attestation(ticket string, ids ...string) Mark {
	return Mark(d.path("tickets", ticket, "attested", name(ids...)))
}

// UseAttestation uses one up, and reports whether there was one.
func (d Dir) UseAttestation(ticket string) bool {
	dir := d.path("tickets", ticket, "attested")
	entries, _ := os.ReadDir(dir) // none yet
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return Mark(filepath.Join(dir, e.Name())).Take() })
}

// Set makes the mark.
func (m Mark) Set() error {
	if err := os.MkdirAll(filepath.Dir(string(m)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(string(m), nil, 0o600)
}

// IsSet reports whether the mark is there.
func (m Mark) IsSet() bool { return files.Exists(string(m)) }

// Take removes the mark. Of all who try, it reports true to one.
func (m Mark) Take() bool { return m.IsSet() && os.Remove(string(m)) == nil }

// Blocks is how often the owner has been turned back since the run last moved on.
type Blocks struct {
	Version  jsonx.V1 `json:"version"`
	Session  string   `json:"session"`
	Progress int      `json:"progress"` // the ledger's line
	Count    int      `json:"count"`
}

// CountBlock counts one more block, and returns the count. A count that is
// damaged, or is of another session or line, starts again.
func (d Dir) CountBlock(session string, progress int) (int, error) {
	var b Blocks
	if jsonx.Load(d.path("blocks.json"), &b) != nil || b.Session != session || b.Progress != progress || b.Count < 0 {
		b = Blocks{Session: session, Progress: progress}
	}
	b.Count++
	return b.Count, jsonx.Save(d.path("blocks.json"), b)
}
