package task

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
	"ratchet/internal/jsonx"
)

// A snapshot is enough of a work tree to tell later what changed in it: its
// commit, and a print of each file that differs from that. A list of the files
// would not do, as it misses a second edit of one that was already modified.
type snapshot struct {
	Version jsonx.V1 `json:"version"`
	Tree    string   `json:"tree,omitempty"` // if it is not the project's root
	Head    string   `json:"head"`
	Branch  string   `json:"branch"`
	Reflog  int64    `json:"reflog"`         // the length of HEAD's log
	Tips    []string `json:"tips,omitempty"` // of all refs; only in a task's base
	// Others, also only there, has the other work trees that there were, and for
	// those made since, the changes that a person has accepted.
	Others  map[string]otherTree `json:"others,omitempty"`
	Dirty   prints               `json:"dirty"`
	Guarded prints               `json:"guarded"` // see guarded.go
}

type otherTree struct {
	Older    bool   `json:"older,omitempty"` // than the task, and so someone else's
	Accepted prints `json:"accepted,omitempty"`
}

// A fingerprint, or print, identifies a file's content and kind. One with no ID was not taken.
type fingerprint struct {
	ID    string `json:"id,omitempty"`
	Stamp string `json:"stamp,omitempty"` // while this holds, the file need not be read again
}

const (
	noFile = "none"
	// maxHashed is the largest file that is read. A larger one is known by its size and time.
	maxHashed = 64 << 20
)

// prints maps paths to prints. JSON cannot hold a name that is not UTF-8, so
// such a name, or one that begins with a quote, is stored quoted.
type prints map[string]fingerprint

func (p prints) MarshalJSON() ([]byte, error) {
	stored := make(map[string]fingerprint, len(p))
	for path, v := range p {
		if !utf8.ValidString(path) || strings.HasPrefix(path, `"`) {
			path = strconv.Quote(path)
		}
		stored[path] = v
	}
	return json.Marshal(stored)
}

func (p *prints) UnmarshalJSON(data []byte) error {
	var stored map[string]fingerprint
	err := json.Unmarshal(data, &stored)
	*p = make(prints, len(stored))
	for path, v := range stored {
		if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
			path = unquoted
		}
		(*p)[path] = v
	}
	return err
}

// A survey is one look at a work tree.
type survey struct {
	git.Repo
	git.Status
	project *Project
	taken   prints
}

// survey looks at a work tree. A thorough look also takes in the files that git
// was told not to watch, which costs another pass over the index.
func (p *Project) survey(repo git.Repo, thorough bool) (*survey, error) {
	status, err := repo.Status()
	if err == nil && thorough {
		var unwatched []git.Change
		unwatched, err = repo.Unwatched(status)
		status.Changes = append(status.Changes, unwatched...)
	}
	trees := p.trees()
	status.Changes = slices.DeleteFunc(status.Changes, func(c git.Change) bool {
		// A linked worktree is surveyed by itself, and local settings are among the guarded files.
		return c.Inside && slices.Contains(trees, filepath.Join(repo.Tree, c.Path)) || c.Untracked && isLocalSettings(c.Path)
	})
	return &survey{Repo: repo, Status: status, project: p, taken: prints{}}, err
}

// snapshot records the survey, with prints of the files that matter. It reads
// none whose print in known still holds.
func (s *survey) snapshot(matters func(path string) bool, known prints) *snapshot {
	snap := &snapshot{Tree: s.project.nameOf(s.Tree), Head: s.Head, Branch: s.Branch, Dirty: prints{}, Guarded: s.guarded()}
	if info, err := os.Stat(s.reflog()); err == nil {
		snap.Reflog = info.Size()
	}
	for _, c := range s.Changes {
		switch {
		case c.Merging:
		case matters(c.Path):
			snap.Dirty[c.Path] = s.print(c.Path, known[c.Path])
		default:
			snap.Dirty[c.Path] = fingerprint{}
		}
	}
	return snap
}

func (s *survey) reflog() string { return filepath.Join(s.Dir, "logs", "HEAD") }

func (s *survey) print(path string, known fingerprint) fingerprint {
	p, ok := s.taken[path]
	if !ok {
		full := filepath.Join(s.Tree, path)
		if p.Stamp = stamp(full); p.Stamp != "" && p.Stamp == known.Stamp {
			p = known
		} else {
			p.ID = s.identify(full)
		}
		s.taken[path] = p
	}
	return p
}

// identify returns an ID for all that git would record of a path.
func (s *survey) identify(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return noFile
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
func (s *survey) identifyRepo(dir string) string {
	repo, ok := git.At(dir)
	if !ok {
		return noFile // the files in a plain folder are listed by themselves
	}
	inner, err := s.project.survey(repo, false)
	if err != nil {
		return "r"
	}
	parts := []string{inner.Head}
	for _, c := range inner.Changes {
		parts = append(parts, c.Path, inner.print(c.Path, fingerprint{}).ID)
	}
	return "r" + files.Key(parts...)
}
