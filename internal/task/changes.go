package task

import (
	"os"
	"slices"
	"strings"

	"ratchet/internal/git"
)

// since returns the paths that matter and have changed since the snapshot. It
// leaves out what only came with other people's commits, and what was only
// staged or committed as it already stood.
func (s *survey) since(before *snapshot, matters func(path string) bool) ([]string, error) {
	var changed []string
	for path, was := range before.Dirty {
		if was.ID != "" && matters(path) && s.print(path, was).ID != was.ID {
			changed = append(changed, path)
		}
	}
	now := s.guarded()
	for path, was := range before.Guarded {
		if is, watched := now[path]; watched && is != was && matters(path) {
			changed = append(changed, path)
		}
	}
	wasClean := func(path string) bool {
		_, dirty := before.Dirty[path]
		return !dirty && matters(path)
	}
	dirtied, err := s.dirtied(before, wasClean)
	if err != nil {
		return nil, err
	}
	committed, err := s.committed(before)
	changed = slices.Concat(changed, dirtied, slices.DeleteFunc(committed, func(path string) bool { return !wasClean(path) }))
	slices.Sort(changed)
	return slices.Compact(changed), err
}

// dirtied returns the files that were clean, are not now, and really differ
// from what they were: after `git reset HEAD~`, for one, they do not.
func (s *survey) dirtied(before *snapshot, wasClean func(string) bool) (changed []string, err error) {
	var suspects []git.Change
	suspect := map[string]bool{}
	for _, c := range s.Changes {
		switch {
		case c.Merging || !wasClean(c.Path):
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
		names, err := staged.Names("diff-index", "--cached", "--name-only", "--no-renames", "-z", base, "--")
		changed = append(changed, slices.DeleteFunc(names, func(path string) bool { return !suspect[path] })...)
		return err
	})
	return changed, err
}

// committed returns the files that differ between the two heads by the doing
// of this work tree: in commits made here, or dropped from its branch.
func (s *survey) committed(before *snapshot) ([]string, error) {
	if s.Head == before.Head || s.Head == "" {
		return nil, nil
	}
	base, err := s.OrEmpty(before.Head)
	if err != nil {
		return nil, err
	}
	differ, err := s.Differing(base, s.Head)
	if err != nil {
		return nil, err
	}
	if s.Branch != "" && s.Branch == before.Branch && before.Head != "" && s.Descends(before.Head, s.Head) {
		return differ, nil
	}
	commits, err := s.madeHere(before)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	// For a merge, this lists only what differs from the merge that git would have made.
	out, err := s.Feed(strings.Join(commits, "\n")+"\n", "log", "--no-walk", "--stdin", "--format=", "--no-show-signature",
		"--root", "--diff-merges=remerge", "--name-only", "--no-renames", "-z")
	touched := map[string]bool{}
	for path := range strings.SplitSeq(out, "\x00") {
		touched[path] = true
	}
	return slices.DeleteFunc(differ, func(path string) bool { return !touched[path] }), err
}

// madeHere returns the commits that HEAD has gained, less copies of ones that
// it had, and less those from elsewhere: from a remote, or from a branch that
// was there before. One that the reflog shows being made here is never from
// elsewhere, even once it is pushed.
func (s *survey) madeHere(before *snapshot) ([]string, error) {
	gained := []string{"rev-list", s.Head}
	if before.Head != "" {
		gained = []string{"rev-list", "--cherry-pick", "--right-only", before.Head + "..." + s.Head}
	}
	all, err := s.Run(gained...)
	if err != nil {
		return nil, err
	}
	elsewhere := []string{"--ignore-missing", "--stdin", "--not", "--remotes", "FETCH_HEAD"}
	if before.Tips == nil {
		elsewhere = append(elsewhere, "--exclude="+before.Branch, "--branches", "--tags")
	}
	var tips strings.Builder
	for _, tip := range before.Tips {
		tips.WriteString("^" + tip + "\n")
	}
	local, err := s.Feed(tips.String(), slices.Concat(gained, elsewhere)...)
	ours := s.loggedCommits(before.Reflog)
	for commit := range strings.FieldsSeq(local) {
		ours[commit] = true
	}
	return slices.DeleteFunc(strings.Fields(all), func(commit string) bool { return !ours[commit] }), err
}

func (s *survey) loggedCommits(offset int64) map[string]bool {
	log, _ := os.ReadFile(s.reflog()) // a repository may keep none
	if offset <= int64(len(log)) {    // else it was pruned
		log = log[offset:]
	}
	made := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		ids, message, _ := strings.Cut(line, "\t")
		verb, _, _ := strings.Cut(message, ":")
		if fields := strings.Fields(ids); len(fields) > 1 && (strings.HasPrefix(verb, "commit") || verb == "cherry-pick" || verb == "revert" || verb == "am") {
			made[fields[1]] = true
		}
	}
	return made
}
