// Package snapshot records a work tree, tells later what has changed in it, and keeps copies of
// files that git has none of. Start with [Look], then [Survey.Snapshot] and [Survey.Since].
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// A Snapshot is enough of a work tree to tell later what changed in it: its commit, and a
// fingerprint of each file that differs from that commit. A list of those files would miss a
// second edit of one that was already modified.
type Snapshot struct {
	Version jsonx.V1 `json:"version"`
	Tree    string   `json:"tree,omitempty"` // see [Name]
	Head    string   `json:"head"`
	Branch  string   `json:"branch"`
	Reflog  int64    `json:"reflog"` // the size of HEAD's log
	// Tips, the commits of all refs, and Others are only in the snapshot that starts a task.
	Tips    []string             `json:"tips,omitempty"`
	Others  map[string]OtherTree `json:"others,omitempty"`
	Dirty   Prints               `json:"dirty"`
	Guarded Prints               `json:"guarded"` // see [Survey.Guarded]
}

// An OtherTree is what a task knows of another work tree.
type OtherTree struct {
	Older    bool   `json:"older,omitempty"`    // than the task, and so someone else's
	Accepted Prints `json:"accepted,omitempty"` // changes that a person has said are theirs
}

// Name returns a work tree's name in a snapshot. The project's root has none, so that it can move.
func Name(root, tree string) string {
	if tree == root {
		return ""
	}
	return tree
}

// A Print is a fingerprint of a file's content and kind. One with no ID was not taken.
type Print struct {
	ID    string `json:"id,omitempty"`
	Stamp string `json:"stamp,omitempty"` // while this holds, the file need not be read again
}

const (
	// Absent is the ID of a file that does not exist.
	Absent = "none"
	// maxHashed is the largest file that is read. A larger one is known by its size and time.
	maxHashed = 64 << 20
)

// Prints maps paths to fingerprints. JSON cannot hold a name that is not UTF-8, so
// such a name, or one that begins with a quote, is stored quoted.
type Prints map[string]Print

// MarshalJSON implements [json.Marshaler].
func (p Prints) MarshalJSON() ([]byte, error) {
	stored := make(map[string]Print, len(p))
	for path, v := range p {
		if !utf8.ValidString(path) || strings.HasPrefix(path, `"`) {
			path = strconv.Quote(path)
		}
		stored[path] = v
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Prints) UnmarshalJSON(data []byte) error {
	var stored map[string]Print
	err := json.Unmarshal(data, &stored)
	*p = make(Prints, len(stored))
	for path, v := range stored {
		if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
			path = unquoted
		}
		(*p)[path] = v
	}
	return err
}

// A Survey is a work tree's status at one time. [Look] makes one; with only a Repo, it can still
// take fingerprints.
type Survey struct {
	git.Repo
	git.Status
	root  string // of the project
	taken Prints
}

// Look surveys a work tree of the project at root. If thorough, it includes the files that
// git was told not to watch, which costs another pass over the index.
func Look(repo git.Repo, root string, thorough bool) (*Survey, error) {
	status, err := repo.Status()
	if err == nil && thorough {
		var unwatched []git.Change
		unwatched, err = repo.Unwatched(status)
		status.Changes = append(status.Changes, unwatched...)
	}
	if err != nil {
		return nil, err
	}
	// A linked work tree is surveyed by itself, and local settings are among the guarded files.
	status.Changes = slices.DeleteFunc(status.Changes, func(c git.Change) bool {
		return c.Inside && slices.Contains(repo.Trees(root), filepath.Join(repo.Tree, c.Path)) ||
			c.Untracked && harness.IsLocal(c.Path)
	})
	return &Survey{Repo: repo, Status: status, root: root, taken: Prints{}}, nil
}

// Snapshot records the survey, with fingerprints of the files that matter. It reads no file whose
// fingerprint in known is still current.
func (s *Survey) Snapshot(matters func(path string) bool, known Prints) *Snapshot {
	snap := &Snapshot{Tree: Name(s.root, s.Tree), Head: s.Head, Branch: s.Branch}
	snap.Dirty, snap.Guarded = Prints{}, s.Guarded()
	if info, err := os.Stat(s.reflog()); err == nil {
		snap.Reflog = info.Size()
	}
	for _, c := range s.Changes {
		switch {
		case c.Merging:
		case matters(c.Path):
			snap.Dirty[c.Path] = s.Print(c.Path, known[c.Path])
		default:
			snap.Dirty[c.Path] = Print{}
		}
	}
	return snap
}

func (s *Survey) reflog() string { return filepath.Join(s.Dir, "logs", "HEAD") }

// Print takes a file's fingerprint, unless the known one is still current.
func (s *Survey) Print(path string, known Print) Print {
	p, ok := s.taken[path]
	if !ok {
		full := filepath.Join(s.Tree, path)
		if p.Stamp = stamp(full); p.Stamp != "" && p.Stamp == known.Stamp {
			p = known
		} else {
			p.ID = s.identify(full)
		}
		if s.taken != nil {
			s.taken[path] = p
		}
	}
	return p
}

// identify returns an ID for all that git would record of a path. Its first letter gives the kind:
// file, executable (x), link, repository, or known only by its size and time (s).
func (s *Survey) identify(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return Absent
	}
	kind, sum := "f", sha256.New()
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return "l" + files.Key(target)
	case mode.IsDir():
		return s.identifyRepo(path)
	case mode&0o100 != 0:
		kind = "x"
	}
	if !info.Mode().IsRegular() || info.Size() > maxHashed || copyFile(sum, path) != nil {
		return fmt.Sprintf("s%d-%d", info.Size(), info.ModTime().UnixNano())
	}
	return kind + hex.EncodeToString(sum.Sum(nil)[:16])
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(w, f)
	return err
}

// identifyRepo identifies a submodule or other repository inside the tree.
func (s *Survey) identifyRepo(dir string) string {
	repo, ok := git.At(dir)
	if !ok {
		return Absent // the files in a plain folder are listed by themselves
	}
	inner, err := Look(repo, s.root, false)
	if err != nil {
		return "r"
	}
	parts := []string{inner.Head}
	for _, c := range inner.Changes {
		parts = append(parts, c.Path, inner.Print(c.Path, Print{}).ID)
	}
	return "r" + files.Key(parts...)
}

// Hash identifies the content of the work tree, without ignored files and the untracked ones
// that do not matter. Staging or committing does not change it.
func (s *Survey) Hash(matters func(path string) bool) (string, error) {
	var parts []string
	var staged []git.Change
	for _, c := range s.Changes {
		switch {
		case c.Untracked && !matters(c.Path):
		case c.Inside:
			parts = append(parts, c.Path, s.Print(c.Path, Print{}).ID)
		default:
			staged = append(staged, c)
		}
	}
	err := s.Staged(staged, func(repo git.Repo) error {
		listing, err := repo.Run("ls-files", "--stage", "-z")
		parts = append(parts, listing)
		return err
	})
	return files.Key(parts...), err
}
