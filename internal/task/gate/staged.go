package gate

import (
	"slices"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/task"
)

// Staged checks what is staged against a task or, if that has no contract, against the one just
// done. With neither it passes. In warn mode only a protected path fails.
//
// Unless an agent is known to be making the commit, a task that excuses people is asked only
// about its own strays, and only while one of its calls is running.
func Staged(t *task.Task, cfg *contract.Config, byAgent bool) (*Report, error) {
	if t.Fault != nil {
		return nil, t.Fault
	}
	r := Pass()
	head, _ := t.Repo.Commit("HEAD") // there is none before the first commit
	if t.Contract == nil {
		if t = t.JustDone(head); t == nil {
			return r, nil
		}
	}
	straysOnly := !byAgent && t.ExcusesPeople(cfg)
	if straysOnly && !slices.ContainsFunc(t.Calling(), t.AnswersFor) {
		return r, nil
	}
	entries, err := authored(t.Repo, head)
	if err != nil {
		return nil, err
	}
	if entries, err = byTask(t, cfg, entries, straysOnly); err != nil {
		return nil, err
	}
	all, err := t.Repo.Links(git.Index)
	if err != nil {
		return nil, err
	}
	r.Task, r.Files = t.ID, len(entries)
	r.Violations = newChecker(t.Contract.Limits, all).check(entries)
	r.Passed = passes(r.Violations, cfg)
	return r, nil
}

// StagedByAny is [Staged] for a commit that may be any of several tasks'. A file
// fails if it keeps to none of them.
func StagedByAny(tasks []*task.Task, cfg *contract.Config, byAgent bool) (r *Report, err error) {
	// A person's commit keeps to a task that excuses people, and fails for any such task's strays.
	holds := func(t *task.Task) bool { return byAgent || !t.ExcusesPeople(cfg) }
	lenient := slices.DeleteFunc(slices.Clone(tasks), holds)
	straysOnly := len(lenient) > 0
	if straysOnly {
		tasks = lenient
	}
	for _, t := range tasks {
		next, err := Staged(t, cfg, byAgent)
		if err != nil || next.Passed != straysOnly {
			return next, err
		}
		if r != nil {
			next.Violations = slices.DeleteFunc(next.Violations, func(v Violation) bool {
				samePath := func(earlier Violation) bool { return earlier.Path == v.Path }
				return !slices.ContainsFunc(r.Violations, samePath)
			})
		}
		r = next
	}
	r.Passed = passes(r.Violations, cfg)
	return r, nil
}

func passes(violations []Violation, cfg *contract.Config) bool {
	fails := func(v Violation) bool { return cfg.Mode != contract.Warn || v.Rule == Protected }
	return !slices.ContainsFunc(violations, fails)
}

// authored returns what is staged, less what a merge or rebase brought in as it is.
func authored(repo git.Repo, head string) ([]git.Entry, error) {
	from, err := repo.OrEmpty(head)
	if err != nil {
		return nil, err
	}
	entries, err := repo.Entries(from, git.Index)
	if err != nil {
		return nil, err
	}
	for _, id := range repo.Arriving() {
		others, err := repo.Entries(id, git.Index)
		if err != nil {
			return nil, err
		}
		differs := map[string]bool{}
		for _, e := range others {
			differs[e.Path] = true
		}
		entries = slices.DeleteFunc(entries, func(e git.Entry) bool { return !differs[e.Path] })
	}
	return entries, nil
}

// byTask leaves out the entries that are not the task's doing. Its records
// describe the disk, so they excuse only a file that is staged as it is there, or
// that has been approved.
func byTask(t *task.Task, cfg *contract.Config, entries []git.Entry,
	straysOnly bool) ([]git.Entry, error) {
	blame, err := t.Blame(cfg)
	if err != nil || straysOnly {
		notStray := func(e git.Entry) bool { return !blame.Strays[e.Path] }
		return slices.DeleteFunc(entries, notStray), err
	}
	status, err := t.Repo.Names("status", "--porcelain", "-z", "--no-renames", "-uall")
	unstaged := map[string]bool{}
	for _, record := range status {
		if record[1] != ' ' {
			unstaged[record[3:]] = true
		}
	}
	byOthers := func(e git.Entry) bool {
		return (!unstaged[e.Path] || slices.Contains(blame.Approved, e.Path)) &&
			blame.Excused(e.Path)
	}
	return slices.DeleteFunc(entries, byOthers), err
}
