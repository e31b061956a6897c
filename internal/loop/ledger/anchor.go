package ledger

import (
	"fmt"
	"path/filepath"

	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// An Anchor is a ledger's last hash, kept outside the work tree. It reveals a rewrite of the
// ledger, unless the process that made it can reach both places.
type Anchor struct {
	Version jsonx.V1 `json:"version"`
	Ledger  string   `json:"ledger"` // for whoever finds the file
	Seq     int      `json:"seq"`
	Hash    string   `json:"hash"`
}

// anchorPath returns where the ledger at path has its anchor. A copy of the run gets its own, so
// that the two can diverge.
func anchorPath(path string) (string, error) {
	dir, err := layout.UserState()
	return filepath.Join(dir, "anchors", files.Key(path)+".json"), err
}

// Anchor saves the head of the log, which is that of the ledger at path.
func (l *Log) Anchor(path string) error {
	anchor, err := anchorPath(path)
	if err != nil {
		return err
	}
	return jsonx.Save(anchor, Anchor{Ledger: path, Seq: len(l.Lines), Hash: l.Head()})
}

// ReadAnchor returns the anchor of the ledger at path, or nil if there is none
// that can be read. Read it before the ledger, which may grow in the meantime.
func ReadAnchor(path string) *Anchor {
	var a Anchor
	if anchor, err := anchorPath(path); err != nil || jsonx.Load(anchor, &a) != nil || a.Seq < 1 {
		return nil
	}
	return &a
}

// Check compares the log with its anchor. An anchor that is missing or behind is a warning; only a
// contradiction is a fault.
func (l *Log) Check(a *Anchor) (warning string, err error) {
	switch n := len(l.Lines); {
	case a == nil:
		warning = "the ledger has no anchor on this machine, " +
			"so rewritten or removed lines would not be noticed"
	case a.Seq > n:
		err = fmt.Errorf("the ledger ends at line %d, and its anchor has seen line %d: "+
			"its tail was cut off", n, a.Seq)
	case l.Lines[a.Seq-1].Hash != a.Hash:
		err = fmt.Errorf("line %d of the ledger is not the one that its anchor saw: "+
			"it was rewritten", a.Seq)
	case a.Seq < n:
		warning = fmt.Sprintf("the ledger's anchor is at line %d of %d, "+
			"so a rewrite after that would not show", a.Seq, n)
	}
	if err != nil {
		anchor, _ := anchorPath(a.Ledger)
		err = integrity.Errorf("%w (if you put this copy of the run here yourself, delete %s)",
			err, anchor)
	}
	return warning, err
}
