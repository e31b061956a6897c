package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// This file passes what the hook knows of a shell call to the fence that runs it. No harness gives
// its wrapper a call's id, so the two meet by the command's text.

// A Handoff is the hook's word on one call that it has allowed.
type Handoff struct {
	Version jsonx.V1      `json:"version"`
	Call    Call          `json:"call"`
	Letters string        `json:"letters"`        // see [Letters]
	Home    snapshot.Path `json:"home,omitempty"` // where the session started
	Sweep   Sweep         `json:"sweep,omitempty"`

	// These are absolute, and the contract alone would refuse them. A "*" stands for any name.
	Paths   []snapshot.Path `json:"paths,omitempty"`
	Folders []snapshot.Path `json:"folders,omitempty"` // with all below that is only out of scope
	Reads   []snapshot.Path `json:"reads,omitempty"`
	// Approved is set if a person has let the call through.
	Approved bool `json:"approved,omitempty"`
}

// A Sweep is what the hook has done about a call's sweep.
type Sweep string

// The choices.
const (
	NoSweep      Sweep = ""
	SweepSkipped Sweep = "skipped" // it counts on the fence
	SweepSpare   Sweep = "spare"   // it has taken snapshots, which the fence makes needless
	SweepNeeded  Sweep = "needed"  // it will sweep, fence or no fence
)

// Letters returns what is left of a command however a harness quotes it, or wherever it redirects
// the input from /dev/null.
func Letters(command string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.ReplaceAll(command, "/dev/null", ""))
}

func (s *Store) handoffFile(key string) string { return s.path(layout.Handoffs, key+".json") }

// HandOff stores a handoff.
func (s *Store) HandOff(h *Handoff) error {
	return put(s.handoffFile(h.Call.Key), jsonx.EncodeLine(h))
}

// Unclaimed returns the handoff of the call with that key, if no fence has taken it.
func (s *Store) Unclaimed(key string) *Handoff {
	h := new(Handoff)
	if data, err := os.ReadFile(s.handoffFile(key)); err != nil || jsonx.Decode(data, h) != nil {
		return nil
	}
	return h
}

// Handoffs returns those that no fence has taken, of one session or subagent, or with "" of all.
func (s *Store) Handoffs(id string) (all []*Handoff) {
	entries, _ := os.ReadDir(s.path(layout.Handoffs)) // none yet
	for _, e := range entries {
		key, _ := strings.CutSuffix(e.Name(), ".json")
		h := s.Unclaimed(key)
		if h != nil && (id == "" || id == h.Call.Session || id == h.Call.Agent) {
			all = append(all, h)
		}
	}
	return all
}

// Drop removes a handoff. It fails if another process was first, or if the store is read-only.
func (s *Store) Drop(h *Handoff) error { return os.Remove(s.handoffFile(h.Call.Key)) }

// FenceUsed reports whether a fence has ever taken a handoff.
func (s *Store) FenceUsed() bool { return files.Exists(s.path(layout.Fenced)) }

// IsFenced reports whether a session's last command ran under the fence.
func (s *Store) IsFenced(session string) bool {
	return files.Exists(s.path(layout.Fenced, files.Key(session)))
}

// SetFenced notes whether it did. If that fails, the session's calls are swept.
func (s *Store) SetFenced(session string, fenced bool) {
	if mark := s.path(layout.Fenced, files.Key(session)); !fenced {
		_ = os.Remove(mark)
	} else if !files.Exists(mark) {
		_ = put(mark, nil)
	}
}

// ForgetFences has every session's calls swept again.
func (s *Store) ForgetFences() error { return os.RemoveAll(s.path(layout.Fenced)) }

// EmptyFolder returns a folder with nothing in it, or "".
func (s *Store) EmptyFolder() string {
	inSandbox := filepath.Join(os.TempDir(), "ratchet-empty")
	for _, dir := range []string{s.path(layout.Empty), inSandbox} {
		if os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return ""
}

// DropSnapshots makes a running call one that is not swept.
func (s *Store) DropSnapshots(c *Call) error {
	return s.Lock(c.Session, c.Agent, func() error {
		r, err := s.Find(c)
		if r == nil {
			return err
		}
		r.Before = nil
		return s.Save(r)
	})
}
