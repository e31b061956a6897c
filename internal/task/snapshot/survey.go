package snapshot

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
)

// A Survey is a work tree's status at one time. [Look] makes one; with only a Repo, it can still
// take fingerprints.
type Survey struct {
	git.Repo
	git.Status
	root   string // of the project
	time   time.Time
	byPath map[string]git.Change
	taken  Prints
	links  map[string]bool    // see [behindLink]
	known  Prints             // see [Survey.Reuse]
	inners map[string]*Survey // see [Survey.inner]
}

// Look surveys a work tree of the project at root. If thorough, it includes the files that
// git was told not to watch, which costs another pass over the index.
func Look(repo git.Repo, root string, thorough bool) (*Survey, error) {
	s := &Survey{Repo: repo, root: root, time: time.Now().UTC()}
	s.taken, s.known, s.inners = Prints{}, Prints{}, map[string]*Survey{}
	s.links = map[string]bool{}
	status, err := repo.Status()
	if err == nil && thorough {
		var unwatched []git.Change
		unwatched, err = repo.Unwatched(status)
		status.Changes = append(status.Changes, unwatched...)
	}
	if err != nil {
		return nil, err
	}
	s.Status, s.Changes = status, nil
	for _, c := range status.Changes {
		full := filepath.Join(repo.Tree, c.Path)
		info, err := os.Lstat(full)
		switch {
		case c.Inside && slices.Contains(repo.Trees(root), full): // it is surveyed by itself
		case err == nil && (isDevice(info) || c.Untracked && isPlaceholder(info)):
		case c.Untracked && harness.IsLocal(c.Path): // it is among the guarded files
			s.Ignored = append(s.Ignored, c.Path)
		default:
			// Git is not asked to hash a file that is too large for us to read.
			c.Inside = c.Inside || err == nil && info.Size() > MaxRead
			s.Changes = append(s.Changes, c)
		}
	}
	return s, nil
}

// Reuse spares the survey from reading the files whose fingerprints in an earlier snapshot are
// still current. The snapshot may be nil.
func (s *Survey) Reuse(earlier *Snapshot) {
	if earlier == nil || s.known == nil {
		return
	}
	for path, p := range earlier.Prints() {
		if p.Stamp != "" && p.Mode != 0 {
			s.known[filepath.Join(s.Tree, path)] = p
		}
	}
}

// Snapshot records the survey, with fingerprints of the uncommitted files that matter.
func (s *Survey) Snapshot(matters func(path string) bool) *Snapshot {
	snap := s.record(matters)
	snap.Tree, snap.Guarded = Name(s.root, s.Tree), s.Guarded()
	return snap
}

// Baseline is [Survey.Snapshot] for one that is kept for long, while branches move.
func (s *Survey) Baseline(matters func(path string) bool) (*Snapshot, error) {
	snap := s.Snapshot(matters)
	// Leave out the user's own settings, which may change for other reasons in that time.
	maps.DeleteFunc(snap.Guarded, func(path string, _ Print) bool { return filepath.IsAbs(path) })
	refs, err := s.Run("for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/tags", "refs/stash")
	for line := range strings.Lines(refs) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		snap.Tips = append(snap.Tips, commit)
		if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			snap.Branches = append(snap.Branches, name)
		}
	}
	snap.Tips = append(snap.Tips, cmp.Or(s.Head, "0"))
	return snap, err
}

func (s *Survey) record(matters func(path string) bool) *Snapshot {
	snap := &Snapshot{Time: s.time, Head: s.Head, Branch: s.Branch}
	snap.Dirty, snap.Guarded, snap.Aside = Prints{}, Prints{}, Prints{}
	if info, err := os.Stat(s.reflog()); err == nil {
		snap.Reflog = info.Size()
	}
	for _, name := range s.Ignored {
		snap.Aside[name] = Print{}
	}
	for _, c := range s.Changes {
		switch {
		case c.Merging:
			snap.Aside[c.Path] = s.Print(c.Path)
		case matters(c.Path):
			snap.Dirty[c.Path] = s.Print(c.Path)
		default:
			snap.Dirty[c.Path] = Print{}
		}
		if c.Unwatched {
			snap.Unwatched = append(snap.Unwatched, Path(c.Path))
		}
		if inner := s.inners[c.Path]; inner != nil {
			if snap.Inner == nil {
				snap.Inner = map[string]*Snapshot{}
			}
			snap.Inner[c.Path] = inner.record(below(c.Path, matters))
		}
	}
	return snap
}

// below returns a test for the names in a folder, from one for the paths of the work tree.
func below(dir string, test func(path string) bool) func(string) bool {
	return func(name string) bool { return test(dir + "/" + name) }
}

func (s *Survey) reflog() string { return filepath.Join(s.Dir, "logs", "HEAD") }

// Print takes a file's fingerprint.
func (s *Survey) Print(path string) Print { return s.print(path, MaxRead) }

func (s *Survey) print(path string, limit int64) Print {
	p, ok := s.taken[path]
	if ok && (p.WasRead() || p.Size > limit) {
		return p
	}
	if behindLink(s.Tree, path, s.links) {
		return Print{ID: Absent}
	}
	full := filepath.Join(s.Tree, path)
	now := stamp(full)
	if p = s.known[full]; now == "" || now != p.Stamp || !p.WasRead() {
		p = take(full, limit)
		p.Stamp = now
	}
	if p.ID == Absent && s.holdsRepo(path) {
		p.ID = s.inner(path).identify()
	}
	if s.taken != nil {
		s.taken[path] = p
	}
	return p
}

// Differs reports whether a file has changed since a fingerprint of it was taken.
func (s *Survey) Differs(path string, was Print) bool {
	if was.Exists() && !was.WasRead() && !was.IsRepo() { // it may be one that is read now
		return Retake(s.Tree, path, was).ID != was.ID
	}
	return s.Print(path).ID != was.ID
}

// Change returns the survey's entry for a path, and whether the path is uncommitted.
func (s *Survey) Change(path string) (git.Change, bool) {
	if s.byPath == nil {
		s.byPath = map[string]git.Change{}
		for _, c := range s.Changes {
			s.byPath[c.Path] = c
		}
	}
	c, ok := s.byPath[path]
	return c, ok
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
			parts = append(parts, c.Path, s.Print(c.Path).ID)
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
