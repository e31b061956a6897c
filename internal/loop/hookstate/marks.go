package hookstate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

// A Mark is something that the hook has seen. It is an empty file.
type Mark string

// Briefed marks that a ticket's child was started with the right prompt and model.
func (d Dir) Briefed(ticket string) Mark { return Mark(d.path("tickets", ticket, "briefed")) }

// TurnedBack marks that the child has once tried to end with its ticket open.
func (d Dir) TurnedBack(ticket string) Mark { return Mark(d.path("tickets", ticket, "turned-back")) }

// Ended marks that the child has ended.
func (d Dir) Ended(ticket string) Mark { return Mark(d.path("tickets", ticket, "ended")) }

// Denied marks that the probe was refused a path.
func (d Dir) Denied(ticket, path string) Mark {
	return Mark(d.path("tickets", ticket, "denied-"+files.Key(path)))
}

// Resuming marks that the next `loop resume` is the owner's.
func (d Dir) Resuming() Mark { return Mark(d.path("resuming")) }

// Restarted marks that the owner's harness has started again, and so has no children.
func (d Dir) Restarted() Mark { return Mark(d.path("restarted")) }

// NeedsHandover marks a session that has started or been compacted, and has yet to be given the
// handover.
func (d Dir) NeedsHandover(session string, compacted bool) Mark {
	if compacted {
		return Mark(d.path("sessions", files.Key(session)+"-compacted"))
	}
	return Mark(d.path("sessions", files.Key(session)))
}

// Attestation marks that one call of a ticket's holder is about to run `record`.
// The ids tell it from other calls.
func (d Dir) Attestation(ticket string, ids ...string) Mark {
	return Mark(d.path("tickets", ticket, "attested", files.Key(ids...)))
}

// UseAttestation uses one up, and reports whether there was one.
func (d Dir) UseAttestation(ticket string) bool {
	dir := d.path("tickets", ticket, "attested")
	entries, _ := os.ReadDir(dir) // none yet
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return Mark(filepath.Join(dir, e.Name())).Take()
	})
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

// Take removes the mark. If several processes try at once, only one gets true.
func (m Mark) Take() bool { return m.IsSet() && os.Remove(string(m)) == nil }

// Blocks is how often the owner has been turned back since the run last moved on.
type Blocks struct {
	Version  jsonx.V1 `json:"version"`
	Session  string   `json:"session"`
	Progress int      `json:"progress"` // the last ledger line that moved it on
	Count    int      `json:"count"`
}

// CountBlock counts one more block, and returns the count. A count that is
// damaged, or is of another session or line, starts again.
func (d Dir) CountBlock(session string, progress int) (int, error) {
	var b Blocks
	err := jsonx.Load(d.path("blocks.json"), &b)
	if err != nil || b.Session != session || b.Progress != progress || b.Count < 0 {
		b = Blocks{Session: session, Progress: progress}
	}
	b.Count++
	return b.Count, jsonx.Save(d.path("blocks.json"), b)
}
