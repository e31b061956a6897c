package hookstate

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/roles"
)

// A Note says who somebody is: the run's owner, a child, or a ticket's holder.
type Note struct {
	Version jsonx.V1 `json:"version"`
	Harness string   `json:"harness,omitempty"`
	Session string   `json:"session,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Ticket  string   `json:"ticket,omitempty"`
}

// TicketVar names the ticket of a child that `ratchet spawn` started, in its environment.
const TicketVar = "RATCHET_TICKET"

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

func (d Dir) agentFile(id string) string { return d.path("agents", files.Key(id)+".json") }

// IsChild reports whether an agent is known to be one of the run's children.
func (d Dir) IsChild(agent string) bool { return files.Exists(d.agentFile(agent)) }

// Owner returns the note of the session that drives the run, which is empty if none does.
func (d Dir) Owner() (Note, error) { return d.note(d.path("owner.json")) }

// SetOwner hands the run to a session or, if the note has none, to nobody.
func (d Dir) SetOwner(n Note) error {
	if n.Session == "" {
		return os.RemoveAll(d.path("owner.json"))
	}
	return jsonx.Save(d.path("owner.json"), n)
}

// Holder returns the note of the child that the hook saw claim a ticket.
func (d Dir) Holder(ticket string) (Note, error) {
	return d.note(d.path("tickets", ticket, "holder.json"))
}

// Adopt notes that a session has started a child, which has yet to take a ticket.
func (d Dir) Adopt(n Note) error {
	if d.IsChild(n.Agent) { // a resumed child keeps its note
		return nil
	}
	return jsonx.Save(d.agentFile(n.Agent), n)
}

// ErrTaken is the error for a ticket that another child holds.
var ErrTaken = errors.New("another child holds that ticket. End your turn")

// CanBind returns an error unless a child may become a ticket's holder. It may replace only a
// holder that ended before it got its packet.
func (d Dir) CanBind(n Note, t roles.Ticket) error {
	holder, err := d.Holder(t.ID)
	if holder != (Note{}) && holder.Agent != n.Agent && (t.Taken() || !d.Ended(t.ID).IsSet()) {
		return ErrTaken
	}
	return err
}

// Bind makes a child the holder of a ticket, permanently.
func (d Dir) Bind(n Note, t roles.Ticket) error {
	n.Ticket = t.ID
	return files.Locked(d.path("lock"), func() error {
		if err := d.CanBind(n, t); err != nil {
			return err
		}
		if holder, _ := d.Holder(t.ID); holder.Agent != n.Agent {
			d.Ended(t.ID).Take() // the mark was the previous holder's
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
