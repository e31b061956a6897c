package loop

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
)

// This file is what the progress page is given, and when it is drawn.

// PageFile is where the progress page is kept, from the top of the repository.
const PageFile = runDir + "/progress.html"

// A Glance is a run at one moment, for reading only. It gives no way to a key.
// Its state does have the ballots, which must stay unshown until their verdict.
type Glance struct {
	*state.State
	Answer    state.Answer
	Fault     error
	Last, Now time.Time // of the ledger's last line, and of the glance
	// Capture returns what a closed round captured of a commit, or nil if there is
	// no such thing that agrees with its hash.
	Capture func(round *state.Round, commit string) files.Tree
}

// Glance returns the run as it stands.
func (r *Run) Glance() Glance {
	return Glance{
		State: r.State, Answer: r.Next(), Fault: r.Fault, Last: r.log.Now(time.Time{}), Now: r.now(),
		Capture: func(round *state.Round, commit string) files.Tree {
			if round.Closing == nil || round.Slate == nil {
				return nil
			}
			tree, _ := r.evidence(round, commit) // `verify` reports what is wrong with it
			return tree
		},
	}
}

// Stamp returns a text that changes whenever the ledger on disk does.
func (r *Run) Stamp() string {
	info, err := os.Stat(r.path(ledgerFile))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime())
}

// Redraw writes the progress page, if the run has a Draw. A failure is only a warning.
func (r *Run) Redraw() {
	if r.Draw == nil {
		return
	}
	if err := r.writePage(); err != nil {
		r.say("warning: %s could not be written: %v", PageFile, err)
	}
}

func (r *Run) writePage() (err error) {
	defer func() { // the run matters more than its picture
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	html, err := r.Draw(r.Glance())
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(r.Repo.Tree, PageFile), html, 0o600)
}

// newsworthy reports whether the lines from that one on call for a new page,
// though they change no other view. Nothing that a child does in a round is so.
func (r *Run) newsworthy(from int) bool {
	for _, line := range r.log.Lines[from:] {
		if line.Kind == "open" || line.Kind == "stall" || len(r.Rounds) == 0 && r.Next().Status == state.Unguarded {
			return true
		}
	}
	return false
}

// DescribeNote words a note, with what it is about.
func DescribeNote(n state.Note) string { return noteText(n) }
