package hookstate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

// A Mark is something that the hook has seen. It is an empty file.
type Mark string

func (d Dir) mark(parts ...string) Mark { return Mark(d.path(parts...)) }

// Briefed marks that a ticket's child was started with the right prompt and model.
func (d Dir) Briefed(ticket string) Mark { return d.mark("tickets", ticket, "briefed") }

// TurnedBack marks that the child has once tried to end with its ticket open.
func (d Dir) TurnedBack(ticket string) Mark { return d.mark("tickets", ticket, "turned-back") }

// Ended marks that the child has ended.
func (d Dir) Ended(ticket string) Mark { return d.mark("tickets", ticket, "ended") }

// SetFailure notes the error with which a ticket's child has ended.
func (d Dir) SetFailure(ticket, text string) error {
	return errors.Join(files.Write(d.path("tickets", ticket, "failure"), []byte(text), 0o600),
		d.Ended(ticket).Set())
}

// Failure returns what [Dir.SetFailure] noted, or "".
func (d Dir) Failure(ticket string) string {
	data, _ := files.ReadSmall(d.path("tickets", ticket, "failure"), maxFile)
	return string(data)
}

// Denied marks that the probe was refused a path.
func (d Dir) Denied(ticket, path string) Mark {
	return d.mark("tickets", ticket, "denied-"+files.Key(path))
}

// Resuming marks that the next `loop resume` is the owner's.
func (d Dir) Resuming() Mark { return d.mark("resuming") }

// Restarted marks that the owner's harness has started again, and so has no children.
func (d Dir) Restarted() Mark { return d.mark("restarted") }

// NeedsHandover marks a session that has started or been compacted, and has yet to be given the
// handover.
func (d Dir) NeedsHandover(session string, compacted bool) Mark {
	if compacted {
		return d.mark("sessions", files.Key(session)+"-compacted")
	}
	return d.mark("sessions", files.Key(session))
}

// Attestation marks that one call of a ticket's holder is about to run `record`.
// The ids tell it from other calls.
func (d Dir) Attestation(ticket string, ids ...string) Mark {
	return d.mark("tickets", ticket, "attested", files.Key(ids...))
}

// UseAttestation removes one of a ticket's attestations, and reports whether there was one.
func (d Dir) UseAttestation(ticket string) bool {
	entries, _ := os.ReadDir(d.path("tickets", ticket, "attested")) // there may be none yet
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return d.mark("tickets", ticket, "attested", e.Name()).Take()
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

// Blocks is how often the owner has been turned back since the run last advanced.
type Blocks struct {
	Version  jsonx.V1 `json:"version"`
	Session  string   `json:"session"`
	Progress int      `json:"progress"` // the last ledger line that advanced it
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
