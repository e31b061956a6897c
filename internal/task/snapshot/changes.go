package snapshot

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/git"
)

// Since returns the paths that matter and have changed since the snapshot. It leaves out what
// came with other people's commits, and what was staged or committed without being edited.
func (s *Survey) Since(before *Snapshot, matters func(path string) bool) ([]string, error) {
	return s.compare(before, matters, s.committed)
}

// Differences is [Survey.Since], with what came with other people's commits.
func (s *Survey) Differences(before *Snapshot, matters func(path string) bool) ([]string, error) {
	return s.compare(before, matters, s.betweenHeads)
}

func (s *Survey) compare(before *Snapshot, matters func(path string) bool,
	inCommits func(*Snapshot) ([]string, error)) ([]string, error) {
	s.Reuse(before)
	mayMatter := func(path string) bool { return matters(path) || s.holdsRepo(path) }
	var changed []string
	for path, was := range before.Dirty {
		if was.ID != "" && mayMatter(path) && s.Print(path).ID != was.ID {
			changed = append(changed, path)
		}
	}
	if len(before.Guarded) > 0 {
		now := s.Guarded()
		for path, was := range before.Guarded {
			if is, watched := now[path]; watched && is != was && !s.onlyGainedManager(path, was) {
				changed = append(changed, path)
			}
		}
	}
	wasDirty := func(path string) bool {
		_, dirty := before.Dirty[path]
		return dirty
	}
	dirtied, err := s.dirtied(before, func(p string) bool { return !wasDirty(p) && mayMatter(p) })
	if err != nil {
		return nil, err
	}
	committed, err := inCommits(before)
	changed = slices.Concat(changed, dirtied, slices.DeleteFunc(slices.Clone(committed), wasDirty))
	slices.Sort(changed)

	var all []string
	for _, path := range slices.Compact(changed) {
		if !s.holdsRepo(path) {
			all = append(all, path)
			continue
		}
		followed := func(commit string) bool {
			return !slices.Contains(committed, path) && s.submoduleCommit(s.Head, path) == commit
		}
		unlisted := func(name string) bool { return matters(name) && !wasDirty(name) }
		all = append(all, s.changesInside(before, path, unlisted, followed)...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(all, func(path string) bool { return !matters(path) }), err
}

// dirtied returns the files that were clean, are not now, and have new content. After
// `git reset HEAD~`, for example, a file is dirty and has the content that it had.
func (s *Survey) dirtied(before *Snapshot, wasClean func(string) bool) ([]string, error) {
	var changed []string
	var suspects []git.Change
	suspect := map[string]bool{}
	for _, c := range s.Changes {
		switch {
		case c.Merging || !wasClean(c.Path):
		case c.Untracked && before.Ignores(c.Path): // an edit of .gitignore brought it to light
			if was := before.Aside[c.Path]; was.WasRead() && was.ID != s.Print(c.Path).ID {
				changed = append(changed, c.Path)
			}
		case c.Inside:
			changed = append(changed, c.Path)
		default:
			suspects, suspect[c.Path] = append(suspects, c), true
		}
	}
	if len(suspects) == 0 {
		return changed, nil
	}
	base, err := s.OrEmpty(before.Head)
	if err != nil {
		return nil, err
	}
	err = s.Staged(suspects, func(staged git.Repo) error {
		names, err := staged.Names("diff-index", "--cached", "--name-only", "--no-renames", "-z",
			base, "--")
		names = slices.DeleteFunc(names, func(path string) bool { return !suspect[path] })
		changed = append(changed, names...)
		return err
	})
	return changed, err
}

func (s *Survey) betweenHeads(before *Snapshot) ([]string, error) {
	if s.Head == before.Head || s.Head == "" {
		return nil, nil
	}
	base, err := s.OrEmpty(before.Head)
	if err != nil {
		return nil, err
	}
	return s.Differing(base, s.Head)
}

// committed returns the files that differ between the two heads because of this work tree: in
// commits that were made here, or dropped from its branch.
func (s *Survey) committed(before *Snapshot) ([]string, error) {
	differ, err := s.betweenHeads(before)
	if err != nil || len(differ) == 0 {
		return nil, err
	}
	sameBranch := s.Branch != "" && s.Branch == before.Branch
	if sameBranch && before.Head != "" && s.Descends(before.Head, s.Head) {
		return differ, nil
	}
	commits, err := s.madeHere(before)
	if err != nil {
		return nil, err
	}
	touched, err := s.touchedBy(commits)
	return slices.DeleteFunc(differ, func(path string) bool { return !touched[path] }), err
}

// touchedBy returns the files that the commits change. For a merge, those are only the ones that
// differ from the merge that git would have made.
func (s *Survey) touchedBy(commits []string) (map[string]bool, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := s.Feed(strings.Join(commits, "\n")+"\n", "log", "--no-walk", "--stdin", "--format=",
		"--no-show-signature", "--root", "--diff-merges=remerge", "--name-only", "--no-renames",
		"-z")
	touched := map[string]bool{}
	for path := range strings.SplitSeq(out, "\x00") {
		touched[path] = true
	}
	delete(touched, "")
	return touched, err
}

// madeHere returns the commits that HEAD has gained. It leaves out copies of commits that it had,
// and those that came from a remote or from an older branch. A commit that the reflog shows being
// made here is kept, even once it is pushed.
func (s *Survey) madeHere(before *Snapshot) ([]string, error) {
	gained := []string{"rev-list", s.Head}
	if before.Head != "" {
		gained = []string{"rev-list", "--cherry-pick", "--right-only", before.Head + "..." + s.Head}
	}
	all, err := s.Run(gained...)
	if err != nil {
		return nil, err
	}
	tips, err := s.otherTips(before)
	if err != nil {
		return nil, err
	}
	elsewhere := []string{"--ignore-missing", "--stdin", "--not", "--remotes", "FETCH_HEAD"}
	if before.Tips == nil {
		elsewhere = append(elsewhere, "--tags")
	}
	var list strings.Builder
	for _, tip := range append(tips, before.Tips...) {
		list.WriteString("^" + tip + "\n")
	}
	local, err := s.Feed(list.String(), slices.Concat(gained, elsewhere)...)
	ours := s.loggedCommits(before.Reflog)
	for commit := range strings.FieldsSeq(local) {
		ours[commit] = true
	}
	return slices.DeleteFunc(strings.Fields(all), func(id string) bool { return !ours[id] }), err
}

// otherTips returns the commits of the branches that are other people's. Those are the ones that
// the task found, wherever they have moved since. For a call, so are any that have not moved during
// it.
func (s *Survey) otherTips(before *Snapshot) (tips []string, err error) {
	branches, err := s.Branches()
	for name, commit := range branches {
		theirs := slices.Contains(before.Branches, name)
		if !theirs && before.Tips == nil {
			info, err := os.Stat(filepath.Join(s.Common, "refs", "heads", name))
			theirs = err != nil || before.Time.IsZero() || info.ModTime().Before(before.Time)
		}
		if theirs && name != before.Branch {
			tips = append(tips, commit)
		}
	}
	return tips, err
}

// CommittedSince reports whether a commit has been made in this work tree since a snapshot.
func (s *Survey) CommittedSince(before *Snapshot) bool {
	return len(s.loggedCommits(before.Reflog)) > 0
}

// CommittedAway returns the files in the commits that have been made here since a snapshot, on
// branches that HEAD does not have.
func (s *Survey) CommittedAway(before *Snapshot) ([]string, error) {
	made := s.loggedCommits(before.Reflog)
	if delete(made, s.Head); len(made) == 0 || s.Head == "" {
		return nil, nil
	}
	away, err := s.Run("rev-list", "--branches", "^"+s.Head)
	commits := slices.DeleteFunc(strings.Fields(away), func(id string) bool { return !made[id] })
	if err != nil {
		return nil, err
	}
	touched, err := s.touchedBy(commits)
	return slices.Collect(maps.Keys(touched)), err
}

// Reapplied returns the files that were uncommitted and still are, and that other people's commits
// have changed underneath, as in a rebase with --autostash.
func (s *Survey) Reapplied(before *Snapshot) ([]string, error) {
	all, err := s.betweenHeads(before)
	all = slices.DeleteFunc(all, func(path string) bool {
		_, uncommitted := s.Change(path)
		return !uncommitted || !before.Dirty[path].WasRead()
	})
	if err != nil || len(all) == 0 {
		return nil, err
	}
	own, err := s.committed(before)
	return slices.DeleteFunc(all, func(path string) bool { return slices.Contains(own, path) }), err
}

func (s *Survey) loggedCommits(offset int64) map[string]bool {
	log, _ := os.ReadFile(s.reflog()) // a repository may keep none
	if offset <= int64(len(log)) {    // otherwise it was pruned
		log = log[offset:]
	}
	made := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		ids, message, _ := strings.Cut(line, "\t")
		verb, _, _ := strings.Cut(message, ":")
		commits := strings.HasPrefix(verb, "commit") ||
			verb == "cherry-pick" || verb == "revert" || verb == "am" ||
			strings.HasSuffix(verb, "(pick)") || strings.HasSuffix(verb, "(continue)")
		if fields := strings.Fields(ids); len(fields) > 1 && commits {
			made[fields[1]] = true
		}
	}
	return made
}
